//! Keeps YAML from taking Wire for something else.
//!
//! To YAML `!passed` is a tag, `*player` an alias, `&flag` an anchor and ` #12` a comment. So each
//! plain step is put in quotes before YAML sees it, and anywhere else such text is refused. That
//! also leaves no alias to expand. Every line keeps its number.

use super::Mistake;

/// A scenario needs three levels of brackets, and the YAML scanner is quadratic in their depth.
const DEEPEST: usize = 16;

pub struct Protected {
    pub text: String,
    /// The line of `steps:`, then that of each step that has a `-`.
    pub lines: Vec<usize>,
}

pub fn protect(text: &str) -> Result<Protected, Mistake> {
    let lines: Vec<_> = text.lines().map(without_tabs).collect();
    let lines: Vec<&str> = lines.iter().map(String::as_str).collect();
    let mut safe = Protected { text: String::new(), lines: vec![1] };
    let (mut scanner, mut in_steps, mut at) = (Scanner::default(), false, 0);
    let mut step_indent = None;
    while let Some(line) = lines.get(at) {
        let mistake = |message| Mistake { line: at + 1, message };
        if line.starts_with("```") {
            return Err(mistake(
                "this line is a Markdown fence, which is not YAML; delete it".into(),
            ));
        }
        let is_step = in_steps && scanner.is_idle() && after_dash(line).is_some();
        let length = if is_step { step_length(&lines[at..]) } else { 1 };
        let block = &lines[at..at + length];
        if is_step {
            if indent(line) < *step_indent.get_or_insert(indent(line)) {
                return Err(mistake("this step is indented less than the one above".into()));
            }
            safe.lines.push(at + 1);
            safe.text += &step(block, &mut scanner).map_err(mistake)?;
        } else {
            if scanner.is_idle() && line.starts_with(|c: char| !" #".contains(c)) {
                in_steps = line.trim_start_matches(['"', '\'']).starts_with("steps");
                if in_steps {
                    safe.lines[0] = at + 1;
                }
            }
            scanner.scan(line).map_err(mistake)?;
            safe.text += line;
        }
        safe.text.push('\n');
        at += length;
    }
    Ok(safe)
}

/// Whether this may stand before the colon of `verb: argument`.
pub fn is_verb(text: &str) -> bool {
    let is_word = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
    is_word || matches!(text, "expect fault" | "expect trace" | "expect broken")
}

/// The likely cause of a mistake: two lines at or before it that mix tabs and spaces.
pub fn mixed_margins(text: &str, mistake: &Mistake) -> Option<Mistake> {
    let has_content = |line: &str| !line.trim().is_empty() && !line.trim().starts_with('#');
    let lines = (1..).zip(text.lines()).filter(|(_, line)| has_content(line));
    let margins = lines.map(|(number, line)| (number, margin(line)));
    let mut pairs = margins.clone().zip(margins.skip(1));
    let (above, below) = pairs.find(|((_, a), (_, b))| {
        !a.starts_with(b) && !b.starts_with(a) && without_tabs(a) != without_tabs(b)
    })?;
    let kind = |margin: &str| if margin.contains('\t') { "a tab" } else { "spaces" };
    let (this, that) = (kind(below.1), kind(above.1));
    let message = format!(
        "this line is indented with {this}, and line {} with {that}; use one kind",
        above.0
    );
    (above.0 <= mistake.line).then_some(Mistake { line: below.0, message })
}

fn margin(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// YAML cannot be indented with tabs, but editors do it.
fn without_tabs(line: &str) -> String {
    let (margin, rest) = line.split_at(margin(line).len());
    margin.replace('\t', "    ") + rest
}

fn after_dash(line: &str) -> Option<&str> {
    let rest = line.trim_start_matches(' ').strip_prefix('-')?;
    (rest.is_empty() || rest.starts_with([' ', '\t'])).then(|| rest.trim_start())
}

fn step_length(lines: &[&str]) -> usize {
    let is_inside = |line: &&&str| {
        indent(line) > indent(lines[0]) || line.trim().is_empty() || line.trim().starts_with('#')
    };
    1 + lines[1..].iter().take_while(is_inside).count()
}

/// The lines of one step, in quotes unless they are in one of YAML's own forms.
fn step(block: &[&str], scanner: &mut Scanner) -> Result<String, String> {
    let inner = block[1..].iter().filter(|line| indent(line) > indent(block[0]));
    let parts = after_dash(block[0]).into_iter().chain(inner.copied());
    let parts: Vec<_> = parts.map(without_comment).filter(|part| !part.is_empty()).collect();
    let whole = parts.join(" ");
    let (verb, argument) = split_verb(&whole);
    if argument.starts_with(['|', '>']) {
        return Ok(block.join("\n"));
    }
    if argument.starts_with('{') || is_quoted(argument) {
        block.iter().try_for_each(|line| scanner.scan(line))?;
        return Ok(block.join("\n"));
    }
    if let Some(next) = parts.iter().skip(1).find(|part| after_dash(part).is_some()) {
        return Err(format!(
            "`{next}` is indented more than the step above; align it, or quote it"
        ));
    }
    if let Some(next) = parts.iter().skip(1).find_map(|part| split_verb(part).0) {
        return Err(format!("`{next}` needs a `-` of its own"));
    }
    let key = verb.map_or(String::new(), |verb| format!("{verb}: "));
    let (margin, breaks) = (" ".repeat(indent(block[0])), "\n".repeat(block.len() - 1));
    Ok(format!("{margin}- {key}{}{breaks}", serde_json::Value::from(argument)))
}

fn split_verb(step: &str) -> (Option<&str>, &str) {
    match step.split_once(':') {
        Some((verb, rest)) if is_verb(verb.trim_end()) && !rest.starts_with(|c| c > ' ') => {
            (Some(verb.trim_end()), rest.trim_start())
        }
        _ => (None, step),
    }
}

/// Whether all of it is one of YAML's strings, or a key in quotes. `"lamp_*".Use` is neither.
fn is_quoted(text: &str) -> bool {
    let after = |rest: &str| rest.is_empty() || rest.starts_with(':');
    text.starts_with('\'')
        || text.strip_prefix('"').is_some_and(|inside| after_string(inside, '"').is_none_or(after))
}

/// What follows the quote that closes a string.
fn after_string(inside: &str, quote: char) -> Option<&str> {
    let mut chars = inside.chars();
    while let Some(c) = chars.next() {
        if c == '\\' && quote == '"' || c == '\'' && c == quote && chars.as_str().starts_with(c) {
            chars.next();
        } else if c == quote {
            return Some(chars.as_str());
        }
    }
    None
}

/// A `#` in a Wire string, or before a digit, starts no comment.
fn without_comment(line: &str) -> &str {
    let line = line.trim();
    let (mut rest, mut previous) = (line, ' ');
    while let Some(c) = rest.chars().next() {
        if c == '#' && previous.is_whitespace() && !is_id(rest) {
            break;
        }
        rest = &rest[c.len_utf8()..];
        if c == '"' {
            rest = after_string(rest, c).unwrap_or("");
        }
        previous = c;
    }
    line[..line.len() - rest.len()].trim_end()
}

fn is_id(text: &str) -> bool {
    text.strip_prefix('#').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// Follows YAML just far enough to know where a value starts.
#[derive(Default)]
struct Scanner {
    quote: Option<char>,
    depth: usize,
}

impl Scanner {
    fn is_idle(&self) -> bool {
        self.quote.is_none() && self.depth == 0
    }

    fn scan(&mut self, line: &str) -> Result<(), String> {
        let (mut rest, mut previous) = (line, ' ');
        let (mut at_start, mut parentheses, mut has_text) = (true, 0, false);
        while let Some(c) = rest.chars().next() {
            if let Some(quote) = self.quote {
                let Some(after) = after_string(rest, quote) else { break };
                self.quote = None;
                rest = after;
                previous = quote;
                continue;
            }
            let (here, in_flow) = (rest, self.depth > 0);
            rest = &rest[c.len_utf8()..];
            let before_space = !rest.starts_with(|c| c > ' ');
            let ends_key = before_space || "\"'".contains(previous);
            let was_at_start = std::mem::take(&mut at_start);
            match c {
                ' ' | '\t' => at_start = was_at_start,
                '#' if previous <= ' ' && has_text && is_id(here) => return Err(misread(here)),
                '#' if previous <= ' ' => break,
                '\u{A0}' => {
                    return Err("found a non-breaking space; type a plain one, or quote it".into());
                }
                '“' | '”' | '‘' | '’' if was_at_start => {
                    return Err("found a curly quote; type a straight one".into());
                }
                '!' | '&' | '*' if was_at_start => return Err(misread(here)),
                '"' | '\'' if was_at_start => self.quote = Some(c),
                '[' | '{' if was_at_start => {
                    self.depth += 1;
                    at_start = true;
                }
                ']' | '}' if in_flow => self.depth -= 1,
                '(' => parentheses += 1,
                ')' => parentheses -= 1,
                ',' if in_flow && parentheses > 0 => {
                    return Err("YAML would cut this value at its comma; quote it".into());
                }
                ',' => at_start = in_flow,
                ':' => at_start = ends_key || in_flow && was_at_start,
                '-' => {
                    at_start =
                        was_at_start && (before_space || previous == '-' || rest.starts_with("--"))
                }
                '?' => at_start = was_at_start && (before_space || in_flow),
                _ => {}
            }
            if self.depth > DEEPEST {
                return Err(format!("brackets are nested more than {DEEPEST} deep"));
            }
            previous = c;
            has_text |= c > ' ';
        }
        Ok(())
    }
}

fn misread(text: &str) -> String {
    let word: String = text.chars().take_while(|c| !" ,}]".contains(*c)).take(40).collect();
    let meaning = match word.chars().next() {
        Some('!') => "a tag",
        Some('&') => "an anchor",
        Some('*') => "an alias",
        _ => "a comment",
    };
    format!("YAML would take `{word}` for {meaning}, which a scenario does not use; quote it")
}
