//! Paths such as `crypt.gate`. They parse as members, and become one name with dots in it.

use super::BodyChecker;
use super::call::Call;
use crate::check::index::Wanted;
use crate::check::tree::{Expr, ExprKind};
use crate::syntax::ast::{self, ExprKind as Written, Name};
use crate::value::{TypeId, Value};

fn joined(module: &Name, word: &Name) -> Name {
    Name { text: format!("{}.{}", module.text, word.text), span: module.span.to(word.span) }
}

impl BodyChecker<'_> {
    /// The word or the path that an expression is, if it is no more than that.
    pub(in crate::check) fn as_name(&self, expr: &ast::Expr) -> Option<Name> {
        match &expr.kind {
            Written::Name(text) => Some(Name { text: text.clone(), span: expr.span }),
            Written::Member { base, name, .. } => Some(joined(&self.as_module(base)?, name)),
            _ => None,
        }
    }

    pub(super) fn as_module(&self, expr: &ast::Expr) -> Option<Name> {
        if self.env.names.modules.is_empty() {
            return None;
        }
        self.as_name(expr).filter(|name| self.is_module(name))
    }

    /// A local hides a module, and so does a key that the level declares.
    pub(super) fn is_module(&self, name: &Name) -> bool {
        let names = &self.env.names;
        let is_hidden = || {
            let member = self.env.member_value(self.frame.class, name);
            let declared = member.and_then(|member| self.env.declared_at(member));
            self.frame.lookup(&name.text).is_some()
                || self.owners_value(name).is_some()
                || self.env.row_variable(self.frame.class, name).is_some()
                || names.variables.contains_key(&name.text)
                || declared.is_some_and(|at| names.is_level(at))
        };
        names.module_named(&name.text, names.layer(name.span)).is_some() && !is_hidden()
    }

    /// `crypt.gate`, `crypt.count()`, `&crypt.open` or `spawn crypt.Bat`.
    pub(super) fn path(&mut self, expr: &ast::Expr, hint: Option<TypeId>) -> Option<Expr> {
        let at = expr.span;
        if self.env.names.modules.is_empty() {
            return None;
        }
        if let Written::Method { base, name, args, .. } = &expr.kind {
            let name = &joined(&self.as_module(base)?, name);
            self.env.mention_modules(&name.text, name.span);
            return Some(self.call(Call { name, args, span: at }));
        }
        if let Some(name) = self.as_name(expr) {
            return Some(self.path_value(&name, hint));
        }
        Some(match self.prefixed_path(expr)? {
            (Written::FlagRef(_), name) => self.flag_ref(&name, at),
            (_, name) => self.spawn(&name, &[], at),
        })
    }

    /// A `&` or a `spawn`, which the parser gives only the first word after it, and the whole path.
    fn prefixed_path<'a>(&self, expr: &'a ast::Expr) -> Option<(&'a Written, Name)> {
        match &expr.kind {
            Written::FlagRef(name) => Some((&expr.kind, name.clone())),
            Written::Spawn { class, fields } if fields.is_empty() => {
                Some((&expr.kind, class.clone()))
            }
            Written::Member { base, name, .. } => {
                let (prefix, way) = self.prefixed_path(base)?;
                self.env.names.module_named(&way.text, self.env.names.layer(way.span))?;
                Some((prefix, joined(&way, name)))
            }
            _ => None,
        }
    }

    fn path_value(&mut self, name: &Name, hint: Option<TypeId>) -> Expr {
        let (at, wanted) = (name.span, hint.map(|hint| self.env.required(hint)));
        self.env.mention_modules(&name.text, at);
        self.env.offer(name, Wanted::Value(hint, &self.frame));
        match self.env.global(name) {
            Some(meaning) => self.value_named(meaning, self.world(at), at),
            None => self.any_variant(name, wanted).unwrap_or_else(|| self.unknown_name(name, None)),
        }
    }

    /// What a module stands for before an input or an output: its top level is part of `world`.
    pub(super) fn module_as_world(&self, expr: &ast::Expr) -> Option<Expr> {
        self.as_module(expr).map(|module| self.world(module.span))
    }

    /// The input or output in `gate.Open`, or the whole path in `crypt.Search`.
    pub(super) fn signal_name(&mut self, owner: Option<&ast::Expr>, name: &Name) -> Name {
        let Some(module) = owner.and_then(|owner| self.as_module(owner)) else {
            return name.clone();
        };
        let path = joined(&module, name);
        self.env.mention_modules(&path.text, path.span);
        path
    }

    /// A string that is about to serve as a name, or a list of them. What fills a hole in it may be any text.
    pub(super) fn as_entity_name(&mut self, mut text: Expr) -> Expr {
        let at = text.span;
        let parts = match &mut text.kind {
            ExprKind::Const(Value::Text(written)) => {
                if let Some(path) = self.env.name_in_module(written.as_bytes(), at) {
                    *written = path.into();
                }
                self.env.mention_name(at, written.as_bytes());
                return text;
            }
            ExprKind::Const(Value::List(items)) => {
                for item in items {
                    if let Value::Text(written) = item
                        && let Some(path) = self.env.name_in_module(written.as_bytes(), at)
                    {
                        *written = path.into();
                    }
                }
                return text;
            }
            ExprKind::Concat(parts) => parts,
            _ => return text,
        };
        let spelled = |part: &Expr| match part.as_constant() {
            Some(Value::Text(text)) => Some(text.as_bytes().to_vec()),
            _ => None,
        };
        // One that starts with a hole may start with a whole path.
        let Some(first) = parts.first().and_then(spelled) else { return text };
        let rest = parts[1..].iter().flat_map(|part| spelled(part).unwrap_or(b"*".into()));
        let rest: Vec<_> = rest.collect();
        let path = self.env.name_in_module(&[&*first, &rest].concat(), at);
        if let Some(start) = path.as_ref().and_then(|path| path.strip_suffix(&*rest)) {
            parts[0] = Expr::text(start, parts[0].span);
        }
        text
    }
}
