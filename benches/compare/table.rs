//! A Markdown table under a sentence that says what it holds.

use std::io::{self, Write};

pub struct Table {
    caption: &'static str,
    head: Vec<&'static str>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(caption: &'static str, head: impl IntoIterator<Item = &'static str>) -> Self {
        Self { caption, head: head.into_iter().collect(), rows: vec![] }
    }

    pub fn row(&mut self, name: impl Into<String>, cells: impl IntoIterator<Item = String>) {
        self.rows.push([name.into()].into_iter().chain(cells).collect());
    }

    pub fn print(&self) -> io::Result<()> {
        let mut out = io::stdout().lock();
        writeln!(out, "{}\n\n| {} |", self.caption, self.head.join(" | "))?;
        writeln!(out, "|---|{}", "--:|".repeat(self.head.len() - 1))?;
        for row in &self.rows {
            writeln!(out, "| {} |", row.join(" | "))?;
        }
        writeln!(out)
    }
}

pub fn ratio(value: f64, base: f64) -> String {
    format!("{:.2}×", value / base)
}
