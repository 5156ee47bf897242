//! Names and types: syntax trees become a schema and typed bodies. Each part of the checker can
//! reach only those above it.
//!
//! | Part | Holds | Does |
//! |---|---|---|
//! | `Reporter` | The diagnostics | Collects them, and takes them back |
//! | `Env` | The schema and the names so far | Looks names up, and relates types |
//! | `code::BodyChecker` | The locals of one function | Checks statements and expressions |
//! | `declare::Declarer` | The syntax behind each id | Fills the schema, a step at a time |

mod attributes;
mod by_name;
mod campaign;
mod code;
#[cfg(feature = "tools")]
mod command;
mod copies;
mod declare;
mod effects;
mod for_saves;
mod index;
mod layers;
mod lookup;
mod modules;
mod names;
mod report;
#[cfg(test)]
pub mod tests;
pub mod tree;
mod types;
mod values;

pub use by_name::ByName;
#[cfg(feature = "tools")]
pub use command::{CommandContext, check_command, declare_variable};
pub use declare::Written;

pub use for_saves::{Resumed, Subject};
#[cfg(feature = "cli")]
pub use index::{CURSOR, Entry, EntryKind, Index, Mention};
pub use modules::last_word;
pub use names::{Names, without_number};
pub use report::{counted, map_site};

use crate::load::Loaded;
use crate::program::{About, FnId, Home, Key, KeyId, KeyRole, LevelId, Schema};
use crate::syntax::{Diagnostic, Span};
use crate::value::{ClassId, TypeId};
use attributes::Remarks;
use copies::CopyBudget;
use declare::Pending;
use index::Recorder;
use report::Reporter;
use tree::Body;

/// What the caller changes about a level.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Other first values for flags: each a Wire constant, or bare text for a string.
    pub set: Vec<(String, String)>,
    pub tickrate: Option<u32>,
    /// One level of a campaign, to be checked as if there were no others.
    pub only_level: Option<LevelId>,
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
    options: Options,
}

pub fn check(loaded: &Loaded, options: &Options) -> Checked {
    run(loaded, options, None, |_| ()).0
}

/// Also records what each word stands for.
#[cfg(feature = "cli")]
pub fn check_for_editor(loaded: &Loaded) -> (Checked, Index) {
    let (checked, index) = run(loaded, &Options::default(), Some(Recorder::default()), |env| {
        env.finish_index(&loaded.sources)
    });
    (checked, index.unwrap_or_default())
}

/// `at_end` sees the whole environment before that is taken apart.
fn run<T>(
    loaded: &Loaded,
    options: &Options,
    recorder: Option<Recorder>,
    at_end: impl FnOnce(&mut Env) -> T,
) -> (Checked, T) {
    let mut env = Env { recorder, ..Env::default() };
    let (written, bad_settings) = declare::level(&mut env, loaded, options);
    let remarks = attributes::check_placement(&mut env, loaded);
    env.require_purity();
    let seen = at_end(&mut env);
    let Env { schema, names, bodies, report, copies, .. } = env;
    let diagnostics = match copies.error() {
        Some(error) => vec![error],
        None => report::in_source_order(report.finish(), loaded),
    };
    (
        Checked {
            schema,
            bodies,
            names,
            written,
            remarks,
            diagnostics,
            bad_settings,
            options: options.clone(),
        },
        seen,
    )
}

/// An entity that exists now, and a word for it: its name, or its id as in `#12`.
#[derive(Clone, Debug)]
pub struct Present {
    pub word: String,
    pub id: u32,
    pub class: ClassId,
}

/// The environment: all that is known of the level so far. It holds no syntax and no locals.
#[derive(Default)]
struct Env {
    schema: Schema,
    names: Names,
    report: Reporter,
    /// Of the functions from `first_function` on.
    bodies: Vec<Body>,
    /// Zero but for a command, which adds to a level that is checked already.
    first_function: usize,
    /// What the declaration in hand needs to know, and is not known yet.
    blocked: Vec<Pending>,
    copies: CopyBudget,
    guards: code::Guards,
    sorted_names: modules::SortedNames,
    /// Empty but for a command.
    present: Vec<Present>,
    /// Only for an editor.
    recorder: Option<Recorder>,
}

impl Env {
    fn is_command(&self) -> bool {
        self.first_function > 0
    }

    fn body_mut(&mut self, function: FnId) -> &mut Body {
        &mut self.bodies[function.index() - self.first_function]
    }

    fn add_key(&mut self, key: Key) -> KeyId {
        let class = key.class;
        let id = crate::id::push(&mut self.schema.keys, key);
        self.schema.classes[class].keys.push(id);
        id
    }

    /// Puts a key in the place of one that its class inherits.
    fn replace_key(&mut self, old: KeyId, key: Key) -> KeyId {
        let class = key.class;
        let id = crate::id::push(&mut self.schema.keys, key);
        self.names.originals.insert(id, self.names.original(old));
        if let Some(key) = self.schema.classes[class].keys.iter_mut().find(|key| **key == old) {
            *key = id;
        }
        id
    }
}

/// A key that no map spells. It gets its slot when all the keys of its class are known.
fn new_key(class: ClassId, name: String, ty: TypeId, role: KeyRole, span: Option<Span>) -> Key {
    let (about, attributes) = (About { span, ..About::default() }, Default::default());
    Key { name, spelling: None, ty, home: Home::ORIGIN, role, class, attributes, about }
}
