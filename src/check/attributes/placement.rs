//! Visits every attribute in a level: each must be known, in its place, and there once.

use tickwire_vm::sort::SharedSort;

use super::arguments::Arguments;
use super::misplaced;
use super::table::{self, Entry, Rule, TABLE};
use crate::check::code::BodyChecker;
use crate::check::{Env, Resumed};
use crate::load::Loaded;
use crate::syntax::ast::{Attribute, Decl, DeclKind};
use crate::syntax::{Diagnostic, FileKind, Span, WARNING_CODES, deeper};
use crate::value::{ClassId, TypeId, Value};

/// What attributes say about the source, rather than about anything that it declares.
#[derive(Clone, Debug, Default)]
pub struct Remarks {
    /// By code and then by place. None lies within another of its code.
    allowances: Vec<Allowance>,
    /// Whether a file of the level's own says `@fragment`.
    pub is_fragment: bool,
}

/// The code of a warning, and a declaration in which an `@allow` silences it.
type Allowance = (&'static str, Span);

impl Remarks {
    /// Whether a declaration around a finding says `@allow` with its code.
    pub fn allows(&self, finding: &Diagnostic) -> bool {
        let at = finding.span;
        let is_before = |&(code, within): &Allowance| {
            (code, within.file, within.start) <= (finding.code, at.file, at.start)
        };
        let nearest = self.allowances[..self.allowances.partition_point(is_before)].last();
        nearest.is_some_and(|&allowance| covers(allowance, (finding.code, at)))
    }
}

fn covers((code, within): Allowance, (other, at): Allowance) -> bool {
    code == other && within.file == at.file && (within.start..within.end).contains(&at.start)
}

/// What some attributes stand before.
#[derive(Clone, Copy)]
struct Subject<'a> {
    /// `None` for a struct's field.
    kind: Option<&'a DeclKind>,
    span: Span,
    is_top_level: bool,
}

pub(in crate::check) fn check_placement(env: &mut Env, loaded: &Loaded) -> Remarks {
    let mut placement = Placement { env, remarks: Remarks::default() };
    for file in loaded.files.iter().filter(|file| file.kind != FileKind::Map) {
        placement.place_within(&file.tree.decls, true);
    }
    let mut remarks = placement.remarks;
    remarks.allowances.shared_sort();
    remarks.allowances.dedup_by(|inner, outer| covers(*outer, *inner));
    remarks
}

struct Placement<'a> {
    env: &'a mut Env,
    remarks: Remarks,
}

impl Placement<'_> {
    fn place_within(&mut self, decls: &[Decl], is_top_level: bool) {
        for decl in decls {
            let subject = Subject { kind: Some(&decl.kind), span: decl.span, is_top_level };
            self.place_before(&decl.attributes, subject);
            if let DeclKind::Struct { fields, .. } = &decl.kind {
                for field in fields {
                    let subject = Subject { kind: None, span: field.span, is_top_level: false };
                    self.place_before(&field.attributes, subject);
                }
            }
            deeper(|| self.place_within(decl.members(), false));
        }
    }

    fn place_before(&mut self, attributes: &[Attribute], subject: Subject) {
        let mut seen: Vec<(&str, Span)> = vec![];
        for attribute in attributes {
            let name = &attribute.name;
            let Some(entry) = table::find(name) else {
                let offered = offered(self.env.names.is_level(name.span));
                let hint = self
                    .env
                    .report
                    .did_you_mean(&name.text, offered.clone().map(|entry| entry.name));
                let hint = hint.unwrap_or_else(|| those_allowed(offered, subject));
                let message = format!("there is no attribute `@{}`", name.text);
                self.env
                    .report
                    .add(Diagnostic::error("unknown-attribute", name.span, message).hint(hint));
                continue;
            };
            if let Some(place) = proper_place(entry.rule, subject) {
                misplaced(self.env, attribute, place);
            } else if let Rule::Allow = entry.rule {
                let codes = self.allowed_codes(attribute).into_iter();
                self.remarks.allowances.extend(codes.map(|code| (code, subject.span)));
            } else if let Rule::Resumes = entry.rule {
                let arguments = Arguments::new(self.env, ClassId::WORLD, entry, attribute, None);
                let resumed = arguments.read(|arguments| {
                    let name = arguments.text()?.to_string();
                    let fingerprint = arguments.text()?.to_string();
                    let waits = arguments.one_or_more(Arguments::count)?;
                    Some(Resumed { name, fingerprint, waits, handler: subject.span })
                });
                self.env.names.resumed.extend(resumed);
            } else if let Some(&(_, first)) = seen.iter().find(|(word, _)| *word == entry.name) {
                let message = format!("`@{}` is given twice", entry.name);
                let error = Diagnostic::error("duplicate", attribute.name.span, message);
                self.env.report.add(error.note(first, "it is first given here"));
            } else {
                seen.push((entry.name, attribute.name.span));
                if let Rule::Since = entry.rule {
                    let arguments =
                        Arguments::new(self.env, ClassId::WORLD, entry, attribute, None);
                    if let Some(version) = arguments.read(Arguments::count) {
                        self.env.names.since.insert(subject.span, version);
                    }
                } else if let Rule::Fragment = entry.rule {
                    Arguments::new(self.env, ClassId::WORLD, entry, attribute, None)
                        .read(|_| Some(()));
                    self.remarks.is_fragment |= self.env.names.is_level(attribute.name.span);
                }
            }
        }
    }

    /// A code that is unknown is only a warning, since a later release may have it.
    fn allowed_codes(&mut self, allow: &Attribute) -> Vec<&'static str> {
        if allow.args.is_empty() {
            let message = "this `@allow` names no warning";
            let warning = Diagnostic::warning("unknown-lint", allow.name.span, message);
            self.env.report.add(warning.hint("write it as `@allow(\"never-fired\")`"));
        }
        let mut codes = vec![];
        for argument in &allow.args {
            let mut body = BodyChecker::constant(self.env, ClassId::WORLD, "attribute");
            let value = body.constant_value(argument, TypeId::TEXT);
            let Some(Value::Text(text)) = value else { continue };
            let written = text.to_str();
            if let Some(code) = WARNING_CODES.iter().find(|&&code| code == written) {
                codes.push(*code);
                continue;
            }
            let hint = self.env.report.did_you_mean(&written, WARNING_CODES.iter().copied());
            let otherwise = "only warnings can be silenced, by the code in their brackets";
            let hint = hint.as_deref().unwrap_or(otherwise);
            let message = format!("no warning has the code `{written}`");
            self.env
                .report
                .add(Diagnostic::warning("unknown-lint", argument.span, message).hint(hint));
        }
        codes
    }
}

/// What a hint may name. Only a built-in library has released saves to look after.
fn offered(is_level: bool) -> impl Iterator<Item = &'static Entry> + Clone {
    TABLE
        .iter()
        .filter(move |entry| !(is_level && matches!(entry.rule, Rule::Resumes | Rule::Since)))
}

fn those_allowed(offered: impl Iterator<Item = &'static Entry>, subject: Subject) -> String {
    let entries = offered.filter(|entry| proper_place(entry.rule, subject).is_none());
    let names: Vec<_> = entries.map(|entry| format!("`@{}`", entry.name)).collect();
    format!("what may stand here is {}", names.join(", "))
}

/// Where an attribute belongs, if not before this.
fn proper_place(rule: Rule, subject: Subject) -> Option<&'static str> {
    let (is_allowed, place) = match rule {
        Rule::Allow => return None,
        Rule::Fragment => (subject.is_top_level, "a declaration at the top level"),
        Rule::Tries => {
            let has_choices = match subject.kind {
                Some(DeclKind::Input(input)) => input.is_action && !input.params.is_empty(),
                Some(DeclKind::Fn(function)) => function.is_host && function.result.is_some(),
                _ => false,
            };
            (has_choices, "an action with parameters, or a `host fn` with a result")
        }
        Rule::Since => {
            let is_spawn = matches!(subject.kind, Some(DeclKind::Reaction { trigger, .. })
                if trigger.source.is_none() && trigger.output.text == "OnSpawn");
            (is_spawn, "an `OnSpawn`")
        }
        Rule::Resumes => {
            let is_handler = matches!(
                subject.kind,
                Some(
                    DeclKind::Input(_)
                        | DeclKind::Reaction { .. }
                        | DeclKind::When { .. }
                        | DeclKind::Every { .. }
                )
            );
            (is_handler, "a handler")
        }
        Rule::Link(_) | Rule::LinkCondition(_) | Rule::Cues(_) | Rule::Key(_) => {
            (matches!(subject.kind, Some(DeclKind::Key { .. })), "a key, where it is declared")
        }
        Rule::Plan => {
            let is_key = matches!(subject.kind, Some(DeclKind::Key { .. } | DeclKind::Flag { .. }));
            (is_key, "a key or a flag, where it is declared")
        }
        Rule::Trait(_) | Rule::Class(_) => {
            (matches!(subject.kind, Some(DeclKind::Class(_))), "a class")
        }
    };
    (!is_allowed).then_some(place)
}
