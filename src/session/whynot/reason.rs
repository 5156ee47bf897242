//! The answer to `whynot` as a tree, and as indented lines.

const MOST_LINES: usize = 80;

pub struct Reason {
    pub text: String,
    pub under: Vec<Reason>,
    /// A dead end, or a library's feature that the entity does not use. It is told only where
    /// there is nothing better to tell.
    pub is_minor: bool,
}

impl Reason {
    pub fn new(text: String, under: Vec<Reason>) -> Self {
        Self { text, under, is_minor: false }
    }
}

pub fn lines(reasons: &[Reason]) -> Vec<String> {
    let (mut lines, mut open) = (vec![], Vec::from_iter(reasons.iter().rev().map(|one| (one, 0))));
    while let Some((reason, depth)) = open.pop() {
        if lines.len() == MOST_LINES {
            lines.push("... there is more; ask about one of the above".into());
            break;
        }
        lines.push(format!("{}{}", "  ".repeat(depth), reason.text));
        let are_all_minor = reason.under.iter().all(|one| one.is_minor);
        let told = reason.under.iter().filter(|one| are_all_minor || !one.is_minor);
        open.extend(told.rev().map(|one| (one, depth + 1)));
    }
    lines
}
