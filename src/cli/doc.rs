//! `tickwire doc`

use std::io::Write;
use std::path::Path;

use super::limits::LimitOptions;
use super::options::RootOptions;
use super::{Failure, Outcome, Output, Status};
use crate::load::{self, Disk, Loader, Options, library};
use crate::reference;

#[derive(clap::Args)]
pub struct Args {
    /// A library such as `std.logic`, or a `.wire` file. Without one, the libraries are listed
    #[arg(value_name = "LIBRARY|FILE")]
    subject: Option<String>,
    #[command(flatten)]
    roots: RootOptions,
    #[command(flatten)]
    limits: LimitOptions,
}

pub fn run(Args { subject, roots, limits }: Args, out: &mut Output) -> Outcome {
    let Some(subject) = subject else {
        for name in library::main_names() {
            writeln!(out, "{name}")?;
        }
        return Ok(Status::Fine);
    };
    let options = Options { limits: limits.limits(), roots: roots.folders(), ..Options::default() };
    let loaded = if library::find(&subject).is_some() {
        let mut loader = Loader::new(&options, &Disk);
        loader.add_command("doc", format!("use {subject}"));
        loader.finish()
    } else if subject.starts_with("std.") && !Path::new(&subject).exists() {
        let message = format!("there is no library `{subject}`; `tickwire doc` lists them");
        return Err(Failure::wrong_call(message));
    } else {
        load::load(Path::new(&subject), &options, &Disk).map_err(Failure::wrong_call)?
    };
    out.diagnostics(&loaded.sources, &loaded.diagnostics);
    if loaded.diagnostics.iter().any(|diagnostic| diagnostic.is_error()) {
        return Ok(Status::Failed);
    }
    // A library's page covers its parts, such as `std.goldsrc.doors`, but no other library.
    let is_covered = |name: &str| {
        name.strip_prefix(&subject).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let files = loaded.files.iter().filter(|file| is_covered(&loaded.sources.file(file.id).name));
    write!(out, "{}", reference::page(&subject, &files.collect::<Vec<_>>(), &loaded.sources))?;
    Ok(Status::Fine)
}
