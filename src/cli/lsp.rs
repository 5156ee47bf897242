//! `tickwire lsp`

use super::{Outcome, Status};

#[derive(clap::Args)]
pub struct Args {
    /// Talk over standard input and output, as the server always does. Some editors pass this
    #[arg(long)]
    stdio: bool,
}

pub fn run(_: Args) -> Outcome {
    let was_shut_down = crate::lsp::serve(std::io::stdin(), std::io::stdout());
    // The protocol asks for status 1 after an `exit` that no `shutdown` came before.
    Ok(Status::failed_if(!was_shut_down))
}
