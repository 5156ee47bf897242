//! What the tools ask of a compiled level: its typed code, and room for commands.

use super::{Builder, Level, link};
use crate::check::tree::Body;
use crate::check::{self, CommandContext};
use crate::flow::Code;
use crate::program::{FnId, Program};
use crate::syntax::{Diagnostic, ast};

impl Level {
    pub fn code(&self) -> Code<'_> {
        Code { schema: &self.program.schema, bodies: &self.bodies, sources: &self.sources }
    }

    /// Compiles statements against the level, and gives the function that runs them.
    pub fn add_command(
        &mut self,
        block: &ast::Block,
        context: &CommandContext,
    ) -> Result<FnId, Vec<Diagnostic>> {
        let functions =
            check::check_command(&mut self.program.schema, &mut self.names, block, context)?;
        let command = functions.first().map_or_else(FnId::default, |first| first.0);
        let compiled = append(&mut self.program, &functions);
        self.bodies.extend(functions.into_iter().map(|function| function.1));
        compiled.map(|()| command)
    }
}

/// Adds the functions of a command, which the checker has added to the schema.
pub fn append(program: &mut Program, functions: &[(FnId, Body)]) -> Result<(), Vec<Diagnostic>> {
    let start = program.code.len();
    let build = |(id, body): &(FnId, Body)| Builder::new(program, *id, body).build().err();
    let errors: Vec<_> = functions.iter().filter_map(build).collect();
    link(program, start);
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}
