//! `tickwire completions`

use clap::CommandFactory;

use super::{Cli, Outcome, Output, Status};

#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    clap_complete::generate(args.shell, &mut Cli::command(), "tickwire", out);
    Ok(Status::Fine)
}
