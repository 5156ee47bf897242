//! `tickwire lsp`

use lsp_server::Connection;

use super::{Failure, Outcome, Status};

#[derive(clap::Args)]
pub struct Args {
    /// Talk over standard input and output, as the server always does. Some editors pass this
    #[arg(long)]
    stdio: bool,
}

pub fn run(_: Args) -> Outcome {
    let (connection, threads) = Connection::stdio();
    let was_shut_down = crate::lsp::serve(&connection);
    drop(connection);
    threads
        .join()
        .map_err(|error| Failure::wrong_call(format_args!("lost the editor: {error}")))?;
    // The protocol asks for status 1 after an `exit` that no `shutdown` came before.
    Ok(Status::failed_if(!was_shut_down))
}
