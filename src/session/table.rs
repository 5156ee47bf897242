//! Rows of text with their columns aligned.

use crate::value::escape::one_line;

/// A longer cell does not widen the rest of its column.
const WIDEST: usize = 80;

pub fn table(rows: Vec<Vec<String>>) -> Vec<String> {
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for (column, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
        let length = cell.chars().count();
        if length <= WIDEST {
            widths[column] = length.max(widths[column]);
        }
    }
    let line = |row: Vec<String>| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}"));
        one_line(cells.collect::<Vec<_>>().join("  ").trim_end()).into_owned()
    };
    rows.into_iter().map(line).collect()
}
