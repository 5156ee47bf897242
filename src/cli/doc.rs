//! `tickwire doc`

use std::io::Write;

use super::limits::LimitOptions;
use super::options::RootOptions;
use super::{Failure, Outcome, Output, Status};
use crate::write::Kind;
use crate::{Disk, Error, Options, tools};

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
        for name in tools::libraries() {
            writeln!(out, "{name}")?;
        }
        return Ok(Status::Fine);
    };
    let mut options = Options::default();
    (options.limits, options.roots) = (limits.limits(), roots.folders());
    match tools::reference(&subject, &options, &Disk) {
        Err(Error::Unreadable { path, .. }) if subject.starts_with("std.") && !path.exists() => {
            Err(Failure::wrong_call(format!(
                "there is no library `{subject}`; `tickwire doc` lists them"
            )))
        }
        page => out.write_converted(None, Kind::Page, &page?),
    }
}
