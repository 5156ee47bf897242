//! The `tickwire` command: the only code that prints.
//!
//! It is a client of the library's public interface. Beyond that it has only helpers for text,
//! paths and files, and the language server.

mod attach;
mod build;
mod check;
mod dap;
mod diagnostics;
mod doc;
mod editor;
mod export;
mod files;
mod fmt;
mod graph;
mod import;
mod interrupt;
mod junit;
mod level;
mod limits;
mod new;
mod options;
mod outcome;
mod output;
mod record;
mod repl;
mod route;
mod run;
mod scenario_run;
mod test;
mod verify;
mod view;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use outcome::{Failure, Outcome, Status};
use output::Output;

/// The passes over a syntax tree recurse, and a main thread's stack can be as small as 1 MB.
const STACK_SIZE: usize = 256 << 20;

/// Game level logic as text: run it, rewind it, and prove that it cannot softlock
#[derive(Parser)]
#[command(name = "tickwire", version, after_help = outcome::HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a level, and print what happens
    Run(run::Args),
    /// Poke a level at a prompt, stop it and rewind it
    Repl(repl::Args),
    /// Open the prompt on a running game
    Attach(attach::Args),
    /// Find type errors and wiring mistakes, without running
    Check(check::Args),
    /// Run scenarios, and compare their traces with the golden ones
    Test(test::Args),
    /// Try everything that a player can do, and prove that the level cannot softlock
    Verify(verify::Args),
    /// Find from its geometry whether a map can be finished, and where the player can get stuck
    Route(route::Args),
    /// Draw the wiring or a state machine, as SVG, DOT or Mermaid
    Graph(graph::Args),
    /// Write a map's entities as Wire source
    Import(import::Args),
    /// Write a level's entities as an `.ent`, or into a copy of a `.map`
    Export(export::Args),
    /// Compile a level's logic to stock entities, which the unmodified game runs
    Build(build::Args),
    /// Run a level, and write a page with its graph and a timeline
    View(view::Args),
    /// Rewrite Wire files in the one style
    Fmt(fmt::Args),
    /// Print a reference page for a library or a file, in Markdown
    Doc(doc::Args),
    /// Run the language server, for an editor
    Lsp {
        /// Talk over standard input and output, as the server always does. Some editors pass this
        #[arg(long)]
        stdio: bool,
    },
    /// Run the debug adapter, for an editor
    Dap,
    /// Start a level, with a scenario that passes
    New(new::Args),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    fn run(self, out: &mut Output) -> Outcome {
        match self {
            Self::Run(args) => run::run(args, out),
            Self::Repl(args) => repl::run(args, out),
            Self::Attach(args) => attach::run(args, out),
            Self::Dap => dap::run(),
            Self::Check(args) => check::run(args, out),
            Self::Test(args) => test::run(args, out),
            Self::Verify(args) => verify::run(args, out),
            Self::Route(args) => route::run(args, out),
            Self::Graph(args) => graph::run(args, out),
            Self::Import(args) => import::run(args, out),
            Self::Export(args) => export::run(args, out),
            Self::Build(args) => build::run(args, out),
            Self::View(args) => view::run(args, out),
            Self::Fmt(args) => fmt::run(args, out),
            Self::Doc(args) => doc::run(args, out),
            Self::Lsp { stdio: _ } => {
                let was_shut_down = crate::lsp::serve(std::io::stdin(), std::io::stdout());
                // The protocol asks for status 1 after an `exit` that no `shutdown` came before.
                Ok(Status::failed_if(!was_shut_down))
            }
            Self::New(args) => new::run(args, out),
            Self::Completions { shell } => {
                clap_complete::generate(shell, &mut Cli::command(), "tickwire", out);
                Ok(Status::Fine)
            }
        }
    }
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    let worker = std::thread::Builder::new().stack_size(STACK_SIZE).spawn(|| finish(command));
    match worker.map(|worker| worker.join()) {
        Ok(Ok(status)) => status.into(),
        Ok(Err(panic)) => std::panic::resume_unwind(panic),
        Err(error) => {
            Output::new().error(format_args!("cannot start a thread: {error}"));
            Status::WrongCall.into()
        }
    }
}

fn finish(command: Command) -> Status {
    let mut out = Output::new();
    let outcome = command.run(&mut out);
    match out.finish(outcome) {
        Ok(status) => status,
        Err(Failure::Source(status, errors)) => {
            out.diagnostics(&errors);
            status
        }
        Err(Failure::Message(status, message)) => {
            out.error(message);
            status
        }
    }
}

#[test]
fn the_arguments_are_consistent() {
    Cli::command().debug_assert();
}
