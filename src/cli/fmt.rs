//! `tickwire fmt`

use std::io::Write;
use std::path::{Path, PathBuf};

use similar::TextDiff;

use super::limits::LimitOptions;
use super::options::RootOptions;
use super::{Failure, Outcome, Output, Status, files};
use crate::load::text;
use crate::maps;
use crate::tools::session::Destination;
use crate::value::escape::{one_line, printable};
use crate::write::Kind;
use crate::{Error, Limits, tools};

#[derive(clap::Args)]
pub struct Args {
    /// Files, and folders to search for `.wire` files. `-` formats standard input
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Change nothing; show what would change, and fail if anything would
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    roots: RootOptions,
    #[command(flatten)]
    limits: LimitOptions,
}

pub fn run(Args { paths, check, roots, limits }: Args, out: &mut Output) -> Outcome {
    let (piped, paths): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| is_piped(path));
    let found = files::find(&paths, &roots.folders(), |name| name.ends_with(".wire"))?;
    if found.is_empty() && piped.is_empty() {
        out.warning("found no `.wire` files");
    }
    let mut worst = Status::Fine;
    for path in piped.iter().chain(&found) {
        let formatted = format_file(path, check, &limits.limits(), out);
        let status = out.go_on(formatted, &mut worst)?;
        worst = worst.max(status.unwrap_or(Status::Fine));
    }
    Ok(worst)
}

fn is_piped(path: &Path) -> bool {
    path == Path::new("-")
}

fn format_file(path: &Path, check: bool, limits: &Limits, out: &mut Output) -> Outcome {
    let name = files::name_of(path);
    if maps::is_map(path) {
        return Err(Failure::wrong_call(format_args!("{name} is a map, and `fmt` takes Wire")));
    }
    let bytes = files::read(path, limits.file_size)?;
    let old = &files::decode(&name, &bytes)?;
    let new = match tools::format_named(&name, old, limits) {
        Err(Error::Invalid(errors)) => {
            out.diagnostics(&errors);
            return Ok(Status::Failed);
        }
        new => new?,
    };
    if check && new != *old {
        show_changes(&one_line(&name), old, &new, out)?;
        return Ok(Status::Failed);
    }
    let encoded = text::encode_like(&bytes, &new);
    if !check && is_piped(path) {
        out.write_all(&encoded)?;
    } else if new != *old {
        out.write_to(Some(Destination::new(path)), Kind::Formatted, &encoded)?;
        writeln!(out, "Formatted {}", one_line(&name))?;
    }
    Ok(Status::Fine)
}

fn show_changes(name: &str, old: &str, new: &str, out: &mut Output) -> Outcome<()> {
    // The shortest diff of a huge file can take hours to find, and a longer one is as true.
    let diff =
        TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(old, new);
    let changes = diff.unified_diff().header(name, &format!("{name} (formatted)")).to_string();
    Ok(write!(out, "{}", printable(&changes))?)
}
