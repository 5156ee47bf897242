//! Renaming. The result is checked before it is offered, so a rename cannot change what a level means.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use indexmap::IndexMap;
use lsp_types::{Position, TextEdit};
use rustc_hash::FxHashSet;
use tickwire_vm::sort::SharedSort;

use super::analysis::{Analysis, Overrides};
use super::workspace::Workspace;
use crate::check::{EntryKind, Mention};
use crate::syntax::{FileKind, Span, is_name, tokenize};

/// The word at a position and every other that must change with it, or why they cannot.
pub fn words(analysis: &Analysis, path: &Path, position: Position) -> Result<Vec<Span>, String> {
    let chosen = analysis.mention(path, position).ok_or("there is no name here to rename")?;
    let (index, sources) = (&analysis.index, &analysis.loaded.sources);
    let name = &index.entries[chosen.entry].name;
    let mut mentions: Vec<Mention> = index.mentions_of(chosen.entry).collect();
    // A fire at a name ties together the inputs of every class that it may reach.
    if let Some(loose) = mentions.iter().find(|m| index.entries[m.entry].declared.is_none()) {
        mentions = index.mentions_of(loose.entry).collect();
    }
    let is_implied = |mention: &Mention| !mention.is_spelled;
    if !mentions.iter().any(|mention| mention.declares) || name == "Use" || name == "world" {
        return Err(format!("`{name}` is built in"));
    }
    if mentions.iter().any(is_implied) {
        return Err(format!("`{name}` is a name that entities set as text; change it there"));
    }
    let mut files = mentions.iter().map(|mention| sources.file(mention.span.file));
    if let Some(file) = files.find(|file| file.kind != FileKind::Wire) {
        return Err(format!("`{name}` is also in {}, which a rename cannot change", file.name));
    }
    if analysis.loaded.has_gaps && index.entries[chosen.entry].kind != EntryKind::Local {
        return Err(format!("a file of the level cannot be read, and may use `{name}`"));
    }
    if let Some((file, line)) = unread_use(analysis, name) {
        return Err(format!("a syntax error hides what `{name}` means at {file}:{line}"));
    }
    Ok(mentions.iter().map(|mention| mention.span).collect())
}

/// A place in a file with syntax errors where the name stands, but was never looked up.
fn unread_use<'a>(analysis: &'a Analysis, name: &str) -> Option<(&'a str, usize)> {
    let Analysis { loaded, index, .. } = analysis;
    let has_errors = |file| loaded.diagnostics.iter().any(|error| error.span.file == file);
    let mut files = loaded.sources.files().filter(|&(id, _)| has_errors(id));
    files.find_map(|(id, file)| {
        let tokens = tokenize(&file.text, 0..file.text.len()).into_iter();
        let words = tokens.filter(|token| token.text(&file.text) == name);
        let mut spans = words.map(|token| Span { file: id, start: token.start, end: token.end });
        let unread =
            spans.find(|span| index.mentions.binary_search_by_key(span, |m| m.span).is_err());
        unread.map(|span| loaded.sources.place(span))
    })
}

/// The edits for each file, over all the levels that the word's file is part of.
pub fn rename(
    workspace: &Workspace,
    levels: &[(PathBuf, Rc<Analysis>)],
    (path, position): (&Path, Position),
    new_name: &str,
) -> Result<IndexMap<PathBuf, Vec<TextEdit>>, String> {
    if !is_name(new_name) || new_name == "_" {
        return Err(format!("`{new_name}` cannot be a name"));
    }
    let mut edits = IndexMap::<PathBuf, Vec<TextEdit>>::new();
    for (level, analysis) in levels {
        let spans = words(analysis, path, position)?;
        let after = Analysis::new(workspace, level, &renamed(analysis, &spans, new_name));
        compare(analysis, &after, new_name)?;
        for span in spans {
            let file = analysis.path(span.file).unwrap_or(path);
            let edit = TextEdit { range: analysis.range(span), new_text: new_name.into() };
            edits.entry(file.into()).or_default().push(edit);
        }
    }
    for list in edits.values_mut() {
        list.shared_sort_by_key(|edit| edit.range.start);
        list.dedup();
    }
    Ok(edits)
}

fn renamed(analysis: &Analysis, spans: &[Span], new_name: &str) -> Overrides {
    let edit_file = |spans: &[Span]| {
        let old = &analysis.loaded.sources.file(spans[0].file).text;
        let starts = [0].into_iter().chain(spans.iter().map(|span| span.end as usize));
        let ends = spans.iter().map(|span| span.start as usize).chain([old.len()]);
        let kept: Vec<_> =
            starts.zip(ends).map(|(start, end)| old.get(start..end).unwrap_or("")).collect();
        Some((analysis.path(spans[0].file)?.into(), kept.join(new_name)))
    };
    spans.chunk_by(|a, b| a.file == b.file).filter_map(edit_file).collect()
}

/// Refuses a rename after which there is a new problem, or a word stands for something else.
fn compare(before: &Analysis, after: &Analysis, new_name: &str) -> Result<(), String> {
    let problems = |analysis: &Analysis| {
        let errors = analysis.diagnostics.iter().filter(|problem| problem.is_error());
        (errors.count(), analysis.diagnostics.len())
    };
    if problems(after) > problems(before) {
        let mut messages = after.diagnostics.iter().map(|problem| &problem.message);
        let old: FxHashSet<_> = before.diagnostics.iter().map(|problem| &problem.message).collect();
        let new = messages.find(|new| !old.contains(new)).map_or("it has more errors", |new| new);
        return Err(format!("that would break the level: {new}"));
    }
    let meanings =
        |analysis: &Analysis| analysis.index.mentions.iter().map(|m| m.entry).collect::<Vec<_>>();
    if meanings(before) != meanings(after) {
        return Err(format!("`{new_name}` is taken: some word would change its meaning"));
    }
    Ok(())
}
