//! The size of text. The font is monospaced, so no font file is needed to know it.

use unicode_width::UnicodeWidthStr;

use crate::value::escape::one_line;

pub const TITLE_SIZE: f64 = 13.0;
pub const SMALL_SIZE: f64 = 11.0;
pub const LINE_HEIGHT: f64 = 14.0;
/// The widest of the common monospaced fonts, as a share of the font's size.
const ADVANCE: f64 = 0.61;
pub const LONGEST_LINE: usize = 44;

/// A line as it is drawn: without control characters, and cut if it is very long.
pub fn fit(line: &str) -> String {
    let line = one_line(line);
    if line.chars().count() <= LONGEST_LINE {
        return line.into_owned();
    }
    line.chars().take(LONGEST_LINE - 1).chain(['…']).collect()
}

pub fn width(line: &str, size: f64) -> f64 {
    (fit(line).width() as f64 * size * ADVANCE).ceil()
}

pub fn widest(lines: &[String], size: f64) -> f64 {
    lines.iter().map(|line| width(line, size)).fold(0.0, f64::max)
}
