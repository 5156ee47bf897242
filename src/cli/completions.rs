//! `tickwire completions`

use std::io::Write;

use clap::CommandFactory;

use super::{Cli, Outcome, Output, Status};

#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = vec![];
    clap_complete::generate(args.shell, &mut Cli::command(), "tickwire", &mut script);
    out.write_all(&script)?;
    Ok(Status::Fine)
}
