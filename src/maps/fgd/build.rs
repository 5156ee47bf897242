//! Turns an FGD's classes into declarations that build on a game's library.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::library::{KnownKey, Library};
use super::{Key, Keys};
use crate::program::Builtin;
use crate::syntax::Span;
use crate::syntax::ast::{
    self, Attribute, Block, Decl, DeclKind, Expr, ExprKind, Name, Quoted, Stmt, StmtKind, Type,
    TypeKind,
};

/// The types and classes that every level has, whose names a mod's class must not take.
const BUILT_IN_TYPES: [&str; 12] = [
    "bool", "int", "float", "vec3", "string", "time", "shape", "flag", "target", "list", "map",
    "Entity",
];

pub(super) struct Builder<'a> {
    library: &'a Library<'a>,
    unknown: &'a ast::Class,
    /// The library's keys that kill or lock. An FGD has no word for either.
    link_keys: Vec<KnownKey<'a>>,
}

impl<'a> Builder<'a> {
    pub fn new(library: &'a Library<'a>) -> Option<Self> {
        let link_keys = library.all_keys().filter(|key| key.has("kills") || key.has("master"));
        Some(Self { library, unknown: library.unknown()?, link_keys: link_keys.collect() })
    }

    /// A new class, or else one that adds the mod's keys to the library's class.
    pub fn class(&self, classname: &str, span: Span, keys: &Keys) -> Option<Decl> {
        let modelled = self.library.spelled(classname);
        let base = modelled.unwrap_or(self.unknown);
        let known = self.library.keys(base);
        let mut members = vec![];
        // By the library's key: the numbered ones that its code can follow.
        let mut series = IndexMap::<_, (_, Vec<_>), FxBuildHasher>::default();
        for key in keys.values().filter(|key| !matches!(key.spelling, "" | "*")) {
            if let Some(old) = known.iter().find(|known| known.is_spelled(key.spelling)) {
                members.extend(self.known_key(key, old, modelled.is_some()));
            } else if let Some(first) = self.first_of_series(key, base, &known) {
                series.entry(first.name).or_insert((first, vec![])).1.push(key);
            } else if !key.spelling.eq_ignore_ascii_case("origin") {
                members.push(self.new_key(key, keys, &known));
            }
        }
        for (first, keys) in series.into_values() {
            members.extend(self.follow(first, &keys, base));
        }
        // A key that a manager's class spelled would no longer be among its targets.
        let is_closed = base.base.is_none() || known.iter().any(|key| key.has("cues"));
        if modelled.is_some() && (members.is_empty() || is_closed) || classname.contains('*') {
            return None;
        }
        let is_taken = self.library.has_type(classname) || BUILT_IN_TYPES.contains(&classname);
        let suffix = if is_taken { " of the mod" } else { "" };
        let class = ast::Class {
            name: name(&format!("{classname}{suffix}"), span),
            base: Some(name(&base.name.text, span)),
            spellings: vec![Quoted { bytes: classname.into(), span }],
            members,
        };
        Some(Decl::new(DeclKind::Class(class), span))
    }

    /// The attribute that says what a key does with the name in it.
    fn role(&self, key: &Key) -> Option<&'static str> {
        match (self.link_keys.iter().find(|link| link.is_spelled(stem(key))), key.ty) {
            (Some(link), _) => Some(if link.has("kills") { "kills" } else { "master" }),
            (None, "target_destination") => Some("fires"),
            (None, "target_source") => Some("names"),
            (None, _) => None,
        }
    }

    /// A key that the class has already, if the FGD knows of a use for it that the library lacks.
    fn known_key(&self, key: &Key, old: &KnownKey, is_modelled: bool) -> Option<Decl> {
        let role = self.role(key).filter(|_| old.is_text() && old.name != "name")?;
        if !is_modelled {
            return Some(declare_again(old, role, vec![], key.span));
        }
        // It may still be no more than where a light points, so no lint takes it for a fire.
        (old.has("mentions") && old.attributes.len() == 1).then(|| {
            let mut again = declare_again(old, "mentions", vec![], key.span);
            again.attributes.push(attribute("from_mod", vec![], key.span));
            again
        })
    }

    fn new_key(&self, key: &Key, others: &Keys, known: &[KnownKey]) -> Decl {
        let role = self.role(key);
        let ty = match (role, key.ty) {
            (Some("names"), _) => "string",
            (Some(_), _) => "target",
            (None, "integer" | "flags") => "int",
            (None, "float") => "float",
            (None, "boolean") => "bool",
            (None, "vector" | "origin" | "angle") => "vec3",
            (None, _) => "string",
        };
        let mut own_name = key.spelling.to_owned();
        while Builtin::ALL.iter().any(|&(_, built_in, _)| built_in == own_name)
            || known.iter().any(|known| known.name == own_name)
            || own_name != key.spelling && others.contains_key(&own_name.to_ascii_lowercase())
        {
            own_name.push('_');
        }
        let mut attributes = Vec::from_iter(role.map(|role| attribute(role, vec![], key.span)));
        if matches!(ty, "string" | "target") {
            attributes.push(attribute("from_mod", vec![], key.span));
        }
        let ty = TypeKind::Named { name: name(ty, key.span), args: vec![] };
        Decl { attributes, ..declare(&own_name, Type { kind: ty, span: key.span }, key) }
    }

    /// For `target2`, the library's `target`, if the class has a function `more_target`.
    fn first_of_series<'k>(
        &self,
        key: &Key,
        class: &'a ast::Class,
        known: &'k [KnownKey<'a>],
    ) -> Option<&'k KnownKey<'a>> {
        let first = known.iter().find(|known| known.is_spelled(stem(key)))?;
        self.library.function(class, &format!("more_{}", first.name))?;
        let is_link = first.has("fires") || first.has("kills");
        (is_link && matches!(key.ty, "target_destination" | "string")).then_some(first)
    }

    /// Declares the keys of a series, and replaces the functions by which the library asks for them.
    fn follow(&self, first: &KnownKey, keys: &[&Key], class: &'a ast::Class) -> Vec<Decl> {
        let (role, span) = (if first.has("kills") { "kills" } else { "fires" }, keys[0].span);
        let said = first.attributes.iter().filter(|said| said.name.text == role);
        let delay = Vec::from_iter(said.filter_map(|said| said.args.first().cloned()));
        let word = |text: &str| Expr { kind: ExprKind::Name(text.into()), span };
        let followed = || attribute("from_mod", vec![word("followed")], span);
        let mut members = Vec::from_iter(keys.iter().map(|key| Decl {
            attributes: vec![attribute(role, delay.clone(), span), followed()],
            ..declare(key.spelling, first.ty.clone(), key)
        }));
        let all = ExprKind::List(keys.iter().map(|key| word(key.spelling)).collect());
        members.extend(self.replace(class, &format!("more_{}", first.name), all, span));
        let has_more = format!("has_more_{}", first.name);
        if let Some(function) = self.replace(class, &has_more, ExprKind::Bool(true), span) {
            // The class then treats the first key as one of the series too.
            let mut first = declare_again(first, role, delay, span);
            first.attributes.push(followed());
            members.extend([first, function]);
        }
        members
    }

    /// A function of the library's, with this as its result.
    fn replace(
        &self,
        class: &'a ast::Class,
        function: &str,
        result: ExprKind,
        span: Span,
    ) -> Option<Decl> {
        let kind = StmtKind::Return(Some(Expr { kind: result, span }));
        let function = ast::Function {
            name: name(function, span),
            body: Some(Block { stmts: vec![Stmt { kind, span }], span }),
            ..self.library.function(class, function)?.clone()
        };
        Some(Decl::new(DeclKind::Fn(function), span))
    }
}

/// A key's spelling without its number.
fn stem<'a>(key: &Key<'a>) -> &'a str {
    key.spelling.trim_end_matches(|letter: char| letter.is_ascii_digit())
}

fn name(text: &str, span: Span) -> Name {
    Name { text: text.into(), span }
}

fn attribute(word: &str, args: Vec<Expr>, span: Span) -> Attribute {
    Attribute { name: name(word, span), args }
}

fn declare(own_name: &str, ty: Type, &Key { spelling, span, .. }: &Key) -> Decl {
    let spelling = Some(Quoted { bytes: spelling.into(), span });
    Decl::new(DeclKind::Key { name: name(own_name, span), ty, spelling, value: None }, span)
}

/// One of the library's keys, in a new role.
fn declare_again(key: &KnownKey, role: &str, args: Vec<Expr>, span: Span) -> Decl {
    let (name, ty) = (name(key.name, span), key.ty.clone());
    let kind = DeclKind::Key { name, ty, spelling: None, value: None };
    Decl { attributes: vec![attribute(role, args, span)], ..Decl::new(kind, span) }
}
