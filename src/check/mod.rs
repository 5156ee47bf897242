//! Names and types: syntax trees become a schema and typed bodies.

mod attributes;
mod code;
mod command;
mod copies;
mod declare;
mod effects;
mod for_saves;
mod index;
mod names;
mod report;
#[cfg(test)]
mod tests;
pub mod tree;
mod types;

pub use command::{CommandContext, Present, check_command};
pub use declare::Written;
pub use for_saves::{Subject, declare_variable};
pub use index::{CURSOR, Entry, EntryKind, Index, Mention};
pub use names::Names;
pub use report::{counted, map_site};

use crate::load::Loaded;
use crate::program::Schema;
use crate::syntax::Diagnostic;
use attributes::Remarks;
use code::Frame;
use copies::Copies;
use declare::Pending;
use index::Recorder;
use tree::Body;

/// What the caller changes about a level.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Other first values for flags: each a Wire constant, or bare text for a string.
    pub set: Vec<(String, String)>,
    pub tickrate: Option<u32>,
}

/// A checked level. It may be compiled only if nothing in it is an error.
#[derive(Clone, Debug)]
pub struct Checked {
    pub schema: Schema,
    /// One for each of the schema's functions.
    pub bodies: Vec<Body>,
    pub names: Names,
    /// For each placed entity, the keys that its own body sets.
    pub written: Vec<Vec<Written>>,
    pub remarks: Remarks,
    /// In the order of the source. Those of loading are not among them.
    pub diagnostics: Vec<Diagnostic>,
    /// What is wrong with the [`Options`], which is no fault of the level.
    pub bad_settings: Vec<String>,
}

pub fn check(loaded: &Loaded, options: &Options) -> Checked {
    run(loaded, options, None).0
}

/// Also records what each word stands for.
pub fn check_for_editor(loaded: &Loaded) -> (Checked, Index) {
    let (checked, index) = run(loaded, &Options::default(), Some(Recorder::default()));
    (checked, index.unwrap_or_default())
}

fn run(loaded: &Loaded, options: &Options, recorder: Option<Recorder>) -> (Checked, Option<Index>) {
    let (mut schema, mut names) = (Schema::default(), Names::default());
    let mut checker = Checker { recorder, ..Checker::new(&mut schema, &mut names) };
    let (written, bad_settings) = checker.level(loaded, options);
    let remarks = checker.place_attributes(loaded);
    checker.require_purity();
    let index = checker.finish_index(&loaded.sources);
    let Checker { bodies, diagnostics, copies, .. } = checker;
    let diagnostics =
        copies.error().map_or_else(|| report::settle(diagnostics, loaded), |error| vec![error]);
    (Checked { schema, bodies, names, written, remarks, diagnostics, bad_settings }, index)
}

struct Checker<'a> {
    schema: &'a mut Schema,
    names: &'a mut Names,
    /// Of the functions from `first_function` on.
    bodies: Vec<Body>,
    first_function: usize,
    diagnostics: Vec<Diagnostic>,
    /// The function that is being checked.
    frame: Frame,
    /// What the declaration in hand needs to know, and is not known yet.
    blocked: Vec<Pending>,
    copies: Copies,
    /// Empty but for a command.
    present: &'a [Present],
    recorder: Option<Recorder>,
}

impl<'a> Checker<'a> {
    fn new(schema: &'a mut Schema, names: &'a mut Names) -> Self {
        Self {
            first_function: schema.functions.len(),
            schema,
            names,
            bodies: vec![],
            diagnostics: vec![],
            frame: Frame::default(),
            blocked: vec![],
            copies: Copies::default(),
            present: &[],
            recorder: None,
        }
    }
}
