//! `unknown-lint`: an `@allow` that silences nothing, since no warning has its code.
//!
//! This file also says which codes there are, and what an `@allow` covers.

use super::{Level, Wiring};
use crate::load::Loaded;
use crate::syntax::ast::{Attribute, Decl, Name};
use crate::syntax::{Diagnostic, FileKind, did_you_mean};

/// The code of every warning, which `@allow` and `--allow` can silence.
pub const CODES: &[&str] = &[
    "bad-changevalue",
    "button-fires-twice",
    "button-jams",
    "dangling-edit",
    "dangling-master",
    "dangling-path",
    "dangling-target",
    "door-stays-shut",
    "escaped-quote",
    "hidden-flag",
    "ignored-key",
    "junk-value",
    "killtarget-blocks-target",
    "manager-builtin-key",
    "manager-over-16",
    "manager-self-target",
    "manager-use-type",
    "master-not-multisource",
    "multisource-stranger",
    "never-fired",
    "skill-gap",
    "unknown-class",
    "unknown-key",
    "unknown-lint",
    "unreachable-state",
    "unused-fgd",
    "zero-delay-loop",
];

pub(super) fn check(level: Level, _: &Wiring) -> Vec<Diagnostic> {
    let files = level.loaded.files.iter().filter(|file| file.kind == FileKind::Wire);
    let mut pending = Vec::from_iter(files.flat_map(|file| &file.tree.decls));
    let mut found = vec![];
    while let Some(decl) = pending.pop() {
        pending.extend(decl.members());
        for allow in allows(decl) {
            found.extend(allow.args.is_empty().then(|| without_code(allow)));
            found.extend(
                allow.args.iter().filter(|code| !CODES.contains(&&*code.text)).map(unknown),
            );
        }
    }
    found
}

fn without_code(allow: &Attribute) -> Diagnostic {
    Diagnostic::warning("unknown-lint", allow.name.span, "this `@allow` names no warning")
        .hint("write it as `@allow(\"never-fired\")`")
}

fn unknown(code: &Name) -> Diagnostic {
    let message = format!("no warning has the code `{}`", code.text);
    let hint = did_you_mean(&code.text, CODES.iter().copied());
    Diagnostic::warning("unknown-lint", code.span, message)
        .hint(hint.unwrap_or("only warnings can be silenced, by the code in their brackets".into()))
}

fn allows(decl: &Decl) -> impl Iterator<Item = &Attribute> {
    decl.attributes.iter().filter(|attribute| attribute.name.text == "allow")
}

/// Whether a declaration around a finding says `@allow` with its code.
pub(super) fn covers(loaded: &Loaded, finding: &Diagnostic) -> bool {
    let at = finding.span;
    let file = loaded.files.iter().find(|file| file.id == at.file);
    let mut decls: &[Decl] = file.map_or(&[], |file| &file.tree.decls);
    while let Some(decl) = decls.get(decls.partition_point(|decl| decl.span.end <= at.start))
        && decl.span.start <= at.start
    {
        if allows(decl).flat_map(|allow| &allow.args).any(|code| code.text == finding.code) {
            return true;
        }
        decls = decl.members();
    }
    false
}

#[test]
fn the_manual_lists_every_code() {
    let manual = include_str!("../../docs/lints.md");
    let is_missing = |code: &&&str| !manual.contains(&format!("| `{code}` |"));
    assert_eq!(CODES.iter().find(is_missing), None);
}
