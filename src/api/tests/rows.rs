//! The members of a row, as a game finds them.

use super::{message, start};
use crate::{Fire, Value};

#[test]
fn a_game_finds_and_fires_at_members_by_name() {
    let mut game = start(
        "class Torch { fuel: int; output OnLit; action Light { emit OnLit } }
         entity torch[fuel in [5, 7]]: Torch { fuel = fuel * 2 }",
    );
    game.set_tracing(true);
    let second = game.entity("torch[1]").unwrap();
    assert_eq!(game.get(&second, "fuel").unwrap(), Value::Int(14));
    assert!(game.perform(&second, "Light", &[]).unwrap());
    game.fire(Fire::new("torch[*]", "Light")).unwrap();
    assert_eq!(*game.game(), ["torch[1] OnLit", "torch[0] OnLit", "torch[1] OnLit"]);
    assert_eq!(game.find("torch*").len(), 2);
    assert!(message(game.set_flag("torch", Value::List(vec![]))).contains("cannot be changed"));
}
