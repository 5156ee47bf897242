//! Restoring into a level whose rows have been edited.

use super::edits::edit;

#[test]
fn a_longer_row_leaves_the_other_entities_as_they_were() {
    let source = "
        class Torch { lit: bool; output OnLit; input Light { lit = true; emit OnLit } }
        flag heard = 0
        entity torch[i in 0..<<2|4>>]: Torch { origin = (i * <<1|2>>, 0, 0) }
        entity chest { coins: int; OnSpawn { coins = 7; wait 3t; fire torch.Light } }
        torch.OnLit { heard += 1 }
        OnSpawn { fire torch[1].Light }";
    let lit = r#"print "{torch.map(|t| t.lit)} {torch[1].origin.x} {chest.id} {chest.coins}""#;
    assert_eq!(edit(source, 1, 0, lit), ["[false, true, false, false] 2 3 7"]);
    assert_eq!(edit(source, 1, 3, "print heard"), ["5"]);
}

#[test]
fn a_shorter_row_loses_only_its_last_members() {
    let source = "
        entity torch[<<i|k>> in 0..<<3|2>>] { fuel: int }
        OnSpawn { torch[1].fuel = 4; remove torch[0] }";
    assert_eq!(edit(source, 1, 0, r#"print "{torch} {torch[1].fuel}""#), ["[none, torch[1]] 4"]);
}

#[test]
fn a_row_that_is_a_part_grows_in_placed_and_spawned_owners() {
    let source = "
        class Hall { entity lamp[i in 0..<<1|2>>] { level: int = i + 10 } }
        entity north: Hall
        OnSpawn { spawn Hall { name = \"new\" }; for hall in all(Hall) { hall.lamp[0].level = 1 } }";
    let show = r#"for hall in all(Hall) { print "{hall.lamp} {hall.lamp.map(|it| it.level)}" }"#;
    assert_eq!(
        edit(source, 1, 0, show),
        ["[north.lamp[0], north.lamp[1]] [1, 11]; [new.lamp[0], new.lamp[1]] [1, 11]"]
    );
}

#[test]
fn a_member_takes_the_edited_line_of_its_table() {
    let source = "
        entity a { }
        entity b { }
        entity link[to in [<<a|b>>]] { }
        entity bell[pitch in [<<1|2>>]] { }";
    let show = r#"for it in link { print it.to }; for it in bell { print it.pitch }"#;
    assert_eq!(edit(source, 1, 0, show), ["b; 2"]);
}
