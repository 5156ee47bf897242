//! The lines of the result, and the alignment of the comments at their ends.

const INDENT: &str = "    ";

/// A line longer than this does not push its neighbours' comments to the right.
const WIDEST_ALIGNED: usize = 80;

#[derive(Default)]
pub struct Page<'a> {
    lines: Vec<Line<'a>>,
}

#[derive(Default)]
struct Line<'a> {
    indent: usize,
    code: String,
    comment: &'a str,
}

impl<'a> Page<'a> {
    pub fn new_line(&mut self, indent: usize) {
        self.lines.push(Line { indent, ..Line::default() });
    }

    pub fn blank_line(&mut self) {
        if !self.lines.is_empty() {
            self.new_line(0);
        }
    }

    /// That of the last line.
    pub fn indent(&self) -> usize {
        self.lines.last().map_or(0, |line| line.indent)
    }

    /// The code of the last line.
    pub fn code(&self) -> &str {
        self.lines.last().map_or("", |line| &line.code)
    }

    pub fn write(&mut self, code: &str) {
        if let Some(line) = self.lines.last_mut() {
            line.code += code;
        }
    }

    pub fn comment(&mut self, comment: &'a str) {
        if let Some(line) = self.lines.last_mut() {
            line.comment = comment;
        }
    }

    pub fn finish(self) -> String {
        let mut text = String::new();
        let together = |a: &Line, b: &Line| a.indent == b.indent && a.aligns() && b.aligns();
        for run in self.lines.chunk_by(together) {
            let column = run.iter().map(Line::width).max().unwrap_or(0);
            for line in run {
                text.extend(std::iter::repeat_n(INDENT, line.indent));
                text += &line.code;
                if !line.code.is_empty() && !line.comment.is_empty() {
                    text.extend(std::iter::repeat_n(' ', column - line.width() + 1));
                }
                text += line.comment;
                text.push('\n');
            }
        }
        text
    }
}

impl Line<'_> {
    fn width(&self) -> usize {
        self.code.chars().count()
    }

    fn aligns(&self) -> bool {
        !self.comment.is_empty() && (1..=WIDEST_ALIGNED).contains(&self.width())
    }
}
