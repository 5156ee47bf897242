//! The typed tree becomes a [`Program`].

mod arithmetic;
mod assign;
mod branch;
mod builder;
mod calls;
#[cfg(feature = "tools")]
mod command;
mod conditions;
mod constant;
mod control;
mod events;
mod expr;
mod groups;
mod level;
mod link;
mod load;
mod reach;
#[cfg(test)]
pub mod tests;
mod vtables;
mod watch;

use builder::Builder;
#[cfg(feature = "tools")]
pub use command::append;
pub use level::Level;
use link::link;
use reach::Functions;

use crate::check::tree::Body;
use crate::id::enumerate;
use crate::program::{FnId, Op, Program, REGISTERS, Schema, Site};
use crate::syntax::Diagnostic;

/// Compiles a level in which the checker found no error.
pub fn compile(schema: Schema, bodies: &[Body]) -> Result<Program, Vec<Diagnostic>> {
    let (watched, tested) = watch::analyse(&schema, bodies);
    let mut program = Program {
        players: schema.players(),
        schema,
        watched,
        code: Op::PRELUDE.to_vec(),
        sites: vec![Site::default(); Op::PRELUDE.len()],
        ..Program::default()
    };
    let functions = Functions::new(&program.schema, bodies);
    let (mut errors, mut registers) = (vec![], vec![]);
    for (id, body) in enumerate::<FnId, _>(bodies) {
        let mut builder = Builder::new(&mut program, id, body);
        builder.tracks = tested[id.index()];
        builder.functions = Some(&functions);
        match builder.build() {
            Ok(count) => registers.push(count),
            Err(error) => errors.push(error),
        }
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    vtables::build(&mut program);
    link(&mut program, 0);
    groups::assign(&mut program, &functions, &registers);
    Ok(program)
}

fn too_many_values(span: crate::syntax::Span) -> Diagnostic {
    let message = format!("this needs more than {REGISTERS} slots for its variables and values");
    Diagnostic::error("too-large", span, message)
        .hint("move a part of it into a `fn`; a vec3 takes 3 slots, and most other values 1")
}
