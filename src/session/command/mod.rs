//! The command language: a line is a verb with its arguments, or else Wire.

mod script;
#[cfg(test)]
mod tests;
pub mod verbs;

use pest::Parser;
use pest::iterators::Pair;

pub use script::{Open, Script};

use crate::limits::Limits;
use crate::syntax::ast::ExprKind;
use crate::syntax::{Diagnostic, Span, parse_expr};
use crate::value::Text;
use crate::verify::Verdict;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/command.pest"]
struct Grammar;

/// A span in it covers Wire that has yet to be parsed.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Wire(Span),
    Tick(Option<Span>),
    Until { condition: Span, within: Option<Span> },
    Do(Option<Span>),
    Draw(Vec<Span>),
    Answer { question: Span, results: Span },
    Expect(Span),
    ExpectFault(Span),
    ExpectTrace(Span),
    ExpectBroken(Word),
    Verify(Verdict),
    Show(Word),
    List(Option<Word>),
    Flags,
    Pending(Option<Word>),
    Wires(Word),
    Break(Option<Span>),
    BreakAtLine { file: Option<Word>, line: usize },
    Watch(Span),
    Delete(usize),
    DeleteAll,
    Step(usize),
    Continue,
    Where,
    Locals,
    Back(Option<Span>),
    Seek(Span),
    Undo,
    Why(Span),
    WhyNot(Span),
    Solve(Option<Span>),
    Restart,
    Reload { force: bool },
    Save { file: Word, force: bool },
    Load { file: Word, force: bool },
    Record { file: Word, force: bool },
    Trace(Option<Word>),
    Help(Option<Word>),
    Quit,
    EntFire(Vec<Word>),
}

/// A name, a pattern or a path.
#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    pub text: String,
    pub is_quoted: bool,
    pub span: Span,
}

impl Word {
    /// As an entity's name. In quotes it means what it does to `fire`, if it is a Wire string.
    pub fn name(&self) -> Text {
        if self.is_quoted {
            let (literal, mut errors) = (format!("\"{}\"", self.text), vec![]);
            let whole = Span { start: 0, end: literal.len() as u32, ..self.span };
            let parsed = parse_expr(&literal, whole, &Limits::default(), &mut errors);
            if let ExprKind::Text(bytes) = parsed.kind
                && errors.is_empty()
            {
                return bytes.into();
            }
        }
        self.text.as_str().into()
    }
}

/// Reads the command that `line` holds; `span` is where that lies in its file. A verb's word
/// that `is_name` of something in the level is Wire wherever it cannot be the verb.
pub fn parse(
    line: &str,
    span: Span,
    is_name: &dyn Fn(&str) -> bool,
) -> Result<Command, Diagnostic> {
    let word = first_word(line);
    let Some(verb) = verbs::find(word) else { return Ok(Command::Wire(span)) };
    if Grammar::parse(Rule::used_as_name, &line[word.len()..]).is_ok() && is_name(word) {
        return Ok(Command::Wire(span));
    }
    let form = Grammar::parse(Rule::command, line).ok().and_then(|mut pairs| pairs.next());
    match form.and_then(|form| build(form, span)) {
        Some(command) => Ok(command),
        // The Wire parser is the one that can name a non-breaking space.
        None if is_name(word) || line.contains('\u{A0}') => Ok(Command::Wire(span)),
        None => Err(Diagnostic::error("usage", span, format!("this is not how `{word}` is used"))
            .hint(format!("write `{}`", verb.usage))),
    }
}

pub fn first_word(line: &str) -> &str {
    line.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or("")
}

fn build(form: Pair<Rule>, line: Span) -> Option<Command> {
    let rule = form.as_rule();
    let (forces, parts): (Vec<_>, Vec<_>) =
        form.into_inner().partition(|part| part.as_rule() == Rule::force);
    let force = !forces.is_empty();
    let words: Vec<_> = parts.iter().map(|part| word(part, line)).collect();
    let first = words.first().cloned();
    let span = first.as_ref().map(|word| word.span);
    // No count or line that is too large for this could be reached.
    let number = words.last().map(|word| word.text.parse().unwrap_or(usize::MAX));
    Some(match rule {
        Rule::tick => Command::Tick(span),
        Rule::until => Command::Until { condition: span?, within: words.get(1).map(|w| w.span) },
        Rule::act => Command::Do(span),
        Rule::draw => Command::Draw(words.iter().map(|word| word.span).collect()),
        Rule::answer => Command::Answer { question: span?, results: words.get(1)?.span },
        Rule::expect => Command::Expect(span?),
        Rule::expect_fault => Command::ExpectFault(span?),
        Rule::expect_trace => Command::ExpectTrace(span?),
        Rule::expect_broken => Command::ExpectBroken(first?),
        Rule::verify => Command::Verify(match parts.first()?.as_rule() {
            Rule::proved => Verdict::Proved,
            Rule::violated => Verdict::Violated,
            _ => Verdict::Inconclusive,
        }),
        Rule::show => Command::Show(first?),
        Rule::list => Command::List(first),
        Rule::flags => Command::Flags,
        Rule::pending => Command::Pending(first),
        Rule::wires => Command::Wires(first?),
        Rule::break_on => Command::Break(span),
        Rule::break_line => {
            Command::BreakAtLine { file: first.filter(|_| words.len() > 1), line: number? }
        }
        Rule::watch => Command::Watch(span?),
        Rule::delete => number.map_or(Command::DeleteAll, Command::Delete),
        Rule::step => Command::Step(number.unwrap_or(1)),
        Rule::go_on => Command::Continue,
        Rule::chain => Command::Where,
        Rule::locals => Command::Locals,
        Rule::back => Command::Back(span),
        Rule::seek => Command::Seek(span?),
        Rule::undo => Command::Undo,
        Rule::why => Command::Why(span?),
        Rule::whynot => Command::WhyNot(span?),
        Rule::solve => Command::Solve(span),
        Rule::restart => Command::Restart,
        Rule::reload => Command::Reload { force },
        Rule::save => Command::Save { file: first?, force },
        Rule::load => Command::Load { file: first?, force },
        Rule::record => Command::Record { file: first?, force },
        Rule::trace => Command::Trace(first),
        Rule::help => Command::Help(first),
        Rule::quit => Command::Quit,
        Rule::ent_fire => Command::EntFire(words),
        _ => return None,
    })
}

fn word(part: &Pair<Rule>, line: Span) -> Word {
    let is_quoted = matches!(part.as_rule(), Rule::quoted | Rule::escaped);
    let text = if is_quoted { part.as_str() } else { part.as_str().trim_end() };
    let start = line.start + part.as_span().start() as u32;
    let span = Span { start, end: start + text.len() as u32, ..line };
    Word { text: text.to_owned(), is_quoted, span }
}
