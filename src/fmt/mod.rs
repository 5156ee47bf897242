//! The one style of Wire source.
//!
//! The formatter decides spaces, indentation, blank lines and where braces stand. Where a line
//! breaks is otherwise the author's choice, so a block written on one line stays on one.

mod layout;
mod page;
mod spacing;
#[cfg(test)]
mod tests;

use crate::limits::Limits;
use crate::syntax::{Diagnostic, FileId, operand_starts, parse_file, tokenize};

/// The text in the one style, or its syntax errors, whose spans are in `file`.
pub fn format(text: &str, file: FileId, limits: &Limits) -> Result<String, Vec<Diagnostic>> {
    let mut errors = vec![];
    parse_file(text, file, limits, &mut errors);
    if !errors.is_empty() {
        return Err(errors);
    }
    let tokens = tokenize(text, 0..text.len());
    let spacing = spacing::Spacing { text, operand_starts: operand_starts(text, limits) };
    Ok(layout::lay_out(text, &tokens, &spacing).finish())
}
