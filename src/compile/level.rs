//! A compiled level, to which commands can be added while it runs.

use crate::check::tree::Body;
use crate::check::{Checked, Names};
use crate::program::{FnId, FnKind, Program};
use crate::syntax::{Diagnostic, Sources};

/// A level that is ready to run.
#[derive(Clone, Debug)]
pub struct Level {
    pub sources: Sources,
    pub program: Program,
    /// The typed code of each function, for the tools that reason about it.
    pub bodies: Vec<Body>,
    pub names: Names,
}

impl Level {
    /// The checker must have found no errors.
    pub fn compile(sources: Sources, checked: Checked) -> Result<Self, Vec<Diagnostic>> {
        let Checked { schema, bodies, names, .. } = checked;
        Ok(Self { sources, program: super::compile(schema, &bodies)?, bodies, names })
    }

    /// That of its own file, without the folder.
    pub fn name(&self) -> &str {
        self.sources.files().next().map_or("", |(_, file)| file.short_name())
    }

    /// The text of the command that a function is a part of, unless it is the level's own.
    pub fn command_of(&self, function: FnId) -> Option<&str> {
        let functions = &self.program.schema.functions[..=function.index()];
        let is_added = functions.last()?.span.file.index() >= self.names.declared_files();
        let mut earlier = functions.iter().rev().take_while(|_| is_added);
        Some(self.sources.text(earlier.find(|found| found.kind == FnKind::Command)?.span))
    }
}
