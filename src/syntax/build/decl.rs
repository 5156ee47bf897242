//! Declarations and types.

use super::Expected::Other;
use super::{Builder, Built, Expected, Pair, Parts};
use crate::syntax::ast::{
    Attribute, Class, Decl, DeclKind, Entity, Expr, ExprKind, Field, Function, Input, Name, Param,
    Quoted, Response, Row, Stmt, StmtKind, Timeout, Trigger, Type, TypeKind, Variant,
};
use crate::syntax::stream::Rule;
use crate::syntax::suggest::suggest;
use crate::syntax::token::{DECLARATION_WORDS, TokenKind, is_reserved};

impl Builder<'_, '_> {
    pub fn declarations(&mut self, parts: Parts) -> Vec<Decl> {
        self.items(parts, Self::declaration, |this, pair| {
            let kind = DeclKind::Error(this.declared_name(pair.clone()));
            Some(Decl::new(kind, this.span(&pair)))
        })
    }

    fn declaration(&mut self, pair: Pair) -> Built<Decl> {
        if pair.as_rule() == Rule::junk {
            return Err(self.not_a_declaration(&pair));
        }
        let (mut docs, span) = (self.docs(&pair), self.span(&pair));
        let mut parts = Parts::from(pair);
        let attributes = self.repeated(&mut parts, Rule::attribute, Self::attribute)?;
        let Some(member) = parts.accept_any() else {
            return Err(self.missing(&parts, Other("a declaration")));
        };
        if docs.is_empty() && !attributes.is_empty() {
            docs = self.docs(&member);
        }
        Ok(Decl { docs, attributes, kind: self.member(member)?, span })
    }

    /// The name that a declaration with an error would most likely have declared.
    fn declared_name(&self, pair: Pair) -> Option<Name> {
        let first = self.index(&pair);
        let index = if pair.as_rule() == Rule::junk {
            // In `entiy gate: Door` and `let x` it is the second word, and in `speed float` the first.
            let (word, third) = (self.first_word(&pair), self.stream.tokens.get(first + 2));
            let introduces = matches!(word, "let" | "var" | "bool" | "int" | "float" | "string")
                || suggest(word, DECLARATION_WORDS.iter().copied()).is_some()
                || third.is_some_and(|token| matches!(token.text(self.text), ":" | "{" | "("));
            first + usize::from(introduces)
        } else {
            let member = Parts::from(pair).last().filter(|member| member.as_rule() != Rule::set)?;
            self.index(&Parts::from(member).accept(Rule::word)?)
        };
        (self.token(index).kind == TokenKind::Word).then(|| self.word_at(index))
    }

    fn member(&mut self, pair: Pair) -> Built<DeclKind> {
        let (rule, keyword) = (pair.as_rule(), self.first_word(&pair));
        let parts = &mut Parts::from(pair);
        Ok(match rule {
            Rule::key => self.key(parts)?,
            Rule::set => {
                DeclKind::Set { name: self.name(parts, Other("a key"))?, value: self.value(parts)? }
            }
            Rule::pair => DeclKind::Pair { key: self.quoted(parts)?, value: self.value(parts)? },
            Rule::use_item => self.use_item(parts)?,
            Rule::tickrate => DeclKind::Tickrate(self.value(parts)?),
            Rule::flag => DeclKind::Flag {
                name: self.new_name(parts, Other("a name for the flag"))?,
                regional: keyword == "regional",
                ty: self.optional_type(parts)?,
                value: self.initial(parts)?,
            },
            Rule::constant => self.constant(parts)?,
            Rule::function => DeclKind::Fn(self.function(parts, keyword == "host")?),
            Rule::enumeration => DeclKind::Enum {
                name: self.new_name(parts, Other("a name for the type"))?,
                is_bits: keyword == "bits",
                variants: self.variants(parts)?,
            },
            Rule::structure => DeclKind::Struct {
                name: self.new_name(parts, Other("a name for the struct"))?,
                fields: self.fields(parts)?,
            },
            Rule::class => DeclKind::Class(self.class(parts)?),
            Rule::entity => DeclKind::Entity(self.entity(parts)?),
            Rule::state => DeclKind::State {
                name: self.new_name(parts, Other("a name for the state"))?,
                is_history: keyword == "history",
                timeout: self.optional(parts, Rule::timeout, Self::timeout)?.map(Box::new),
                members: if parts.peek().is_some() { self.body(parts)? } else { vec![] },
            },
            Rule::input => DeclKind::Input(Input {
                name: self.name(parts, Expected::NameFor(keyword))?,
                is_action: keyword == "action",
                params: self.parameters(parts)?,
                guard: self.optional(parts, Rule::guard, Self::value)?,
                response: self.response(parts)?,
            }),
            Rule::output => DeclKind::Output {
                name: self.name(parts, Other("a name for the output"))?,
                params: self.parameters(parts)?,
            },
            Rule::every => {
                DeclKind::Every { period: self.value(parts)?, response: self.response(parts)? }
            }
            Rule::when => {
                DeclKind::When { condition: self.value(parts)?, response: self.response(parts)? }
            }
            Rule::goal => self.goal(parts, keyword)?,
            _ => DeclKind::Reaction {
                trigger: self.trigger(parts)?,
                response: self.response(parts)?,
            },
        })
    }

    /// A name that is being declared, and that has to be readable afterwards.
    pub(super) fn new_name(&mut self, parts: &mut Parts, what: Expected) -> Built<Name> {
        let name = self.name(parts, what)?;
        if is_reserved(&name.text) {
            let message = format!("expected {what}, found the keyword `{}`", name.text);
            return Err(self.errors.error(name.span, message));
        }
        Ok(name)
    }

    pub(super) fn initial(&mut self, parts: &mut Parts) -> Built<Option<Expr>> {
        self.optional(parts, Rule::initial, Self::value)
    }

    fn attribute(&mut self, parts: &mut Parts) -> Built<Attribute> {
        let name = self.name(parts, Other("an attribute's name"))?;
        let mut args = vec![];
        loop {
            if let Some(word) = parts.accept(Rule::word) {
                let Name { text, span } = self.word(&word);
                args.push(Expr { kind: ExprKind::Name(text), span });
            } else if parts.peek() == Some(Rule::expr) {
                args.push(self.value(parts)?);
            } else {
                break;
            }
        }
        self.finish(parts, Expected::in_arguments(args.is_empty()))?;
        Ok(Attribute { name, args })
    }

    fn key(&mut self, parts: &mut Parts) -> Built<DeclKind> {
        let name = self.name(parts, Other("a key"))?;
        let ty = self.ty(parts)?;
        let mut spelling = self.optional(parts, Rule::spelling, Self::quoted)?;
        let value = self.initial(parts)?;
        if spelling.is_none() {
            spelling = self.optional(parts, Rule::spelling, Self::quoted)?;
        }
        self.finish(parts, Expected::EndOfLine)?;
        Ok(DeclKind::Key { name, ty, spelling, value })
    }

    fn use_item(&mut self, parts: &mut Parts) -> Built<DeclKind> {
        let alias = |this: &mut Self, parts: &mut Parts| {
            this.new_name(parts, Other("a name for the module"))
        };
        if parts.peek() == Some(Rule::string) {
            let file = self.quoted(parts)?;
            return Ok(DeclKind::UseFile(file, self.optional(parts, Rule::alias, alias)?));
        }
        let what = Other("a library such as `std.logic`, or a file in quotes");
        let library = self.dotted(parts, what)?;
        if let Some(name) = self.optional(parts, Rule::alias, alias)? {
            let hint = "the level's own names hide a library's, so they never clash";
            self.errors.hinted(name.span, "a library takes no `as`", hint);
        }
        Ok(DeclKind::UseLibrary(library))
    }

    fn constant(&mut self, parts: &mut Parts) -> Built<DeclKind> {
        let name = self.new_name(parts, Other("a name for the constant"))?;
        let ty = if parts.peek() == Some(Rule::named_type) { Some(self.ty(parts)?) } else { None };
        let value =
            self.initial(parts)?.ok_or_else(|| self.missing_after(parts, "=", Expected::Type))?;
        Ok(DeclKind::Const { name, ty, value })
    }

    fn goal(&mut self, parts: &mut Parts, keyword: &str) -> Built<DeclKind> {
        let name = self.name(parts, Expected::NameFor(keyword))?;
        let condition = self.value_after(parts, ":")?;
        Ok(match keyword {
            "goal" => DeclKind::Goal { name, condition },
            _ => DeclKind::Invariant { name, condition },
        })
    }

    fn function(&mut self, parts: &mut Parts, is_host: bool) -> Built<Function> {
        let name = self.new_name(parts, Other("a name for the function"))?;
        if parts.peek() != Some(Rule::parameters) {
            return Err(self.missing(parts, Other("`(`")));
        }
        let params = self.parameters(parts)?;
        let result = self.optional_type(parts)?;
        let body = if is_host && parts.peek().is_none() { None } else { Some(self.block(parts)?) };
        Ok(Function { name, is_host, params, result, body })
    }

    fn parameters(&mut self, parts: &mut Parts) -> Built<Vec<Param>> {
        let Some(list) = parts.accept(Rule::parameters) else { return Ok(vec![]) };
        let list = &mut Parts::from(list);
        let params = self.repeated(list, Rule::parameter, Self::parameter)?;
        self.finish(
            list,
            Other(if params.is_empty() { "a parameter's name" } else { "`,` or `)`" }),
        )?;
        Ok(params)
    }

    fn parameter(&mut self, parts: &mut Parts) -> Built<Param> {
        let name = self.new_name(parts, Other("a parameter's name"))?;
        if parts.peek() != Some(Rule::expr) {
            return Ok(Param { name, ty: self.optional_type(parts)? });
        }
        let Expr { kind, span } = self.value(parts)?;
        let ExprKind::Range { start, end, inclusive } = kind else {
            let message = "expected a type, or a range such as `0..8`";
            return Err(self.errors.error(span, message));
        };
        Ok(Param { name, ty: Some(Type { kind: TypeKind::Range { start, end, inclusive }, span }) })
    }

    fn variants(&mut self, parts: &mut Parts) -> Built<Vec<Variant>> {
        let list = self.need(parts, Rule::variants, Expected::Block)?;
        self.all_items(list.into(), (Rule::variant, Other("a name")), |this, pair| {
            let parts = &mut Parts::from(pair.clone());
            Ok(Variant {
                #[cfg(feature = "tools")]
                docs: this.docs(&pair),
                name: this.new_name(parts, Other("a name"))?,
                value: this.initial(parts)?,
            })
        })
    }

    fn fields(&mut self, parts: &mut Parts) -> Built<Vec<Field>> {
        let list = self.need(parts, Rule::fields, Expected::Block)?;
        self.all_items(list.into(), (Rule::field, Other("a field's name")), |this, pair| {
            let span = this.span(&pair);
            let parts = &mut Parts::from(pair.clone());
            let attributes = this.repeated(parts, Rule::attribute, Self::attribute)?;
            let name = this.name(parts, Other("a field's name"))?;
            if parts.peek() == Some(Rule::missing) {
                return Err(this.missing_after(parts, ":", Expected::Type));
            }
            let ty = this.ty(parts)?;
            Ok(Field {
                #[cfg(feature = "tools")]
                docs: this.docs(&pair),
                attributes,
                name,
                ty,
                value: this.initial(parts)?,
                span,
            })
        })
    }

    fn class(&mut self, parts: &mut Parts) -> Built<Class> {
        let name = self.new_name(parts, Other("a name for the class"))?;
        let base_name =
            |this: &mut Self, parts: &mut Parts| this.dotted(parts, Other("the base class"));
        let mut base = self.optional(parts, Rule::base, base_name)?;
        let mut spellings = vec![];
        if let Some(list) = parts.accept(Rule::spellings) {
            let list = &mut Parts::from(list);
            while list.peek().is_some() {
                spellings.push(self.quoted(list)?);
            }
        }
        if base.is_none() {
            base = self.optional(parts, Rule::base, base_name)?;
        }
        Ok(Class { name, base, spellings, members: self.body(parts)? })
    }

    fn entity(&mut self, parts: &mut Parts) -> Built<Entity> {
        let name = self.new_name(parts, Other("a name for the entity, or `_`"))?;
        let row = self.optional(parts, Rule::row, Self::row)?.map(Box::new);
        let has_classname = parts.peek() == Some(Rule::string);
        let class = match parts.peek() {
            Some(Rule::string) => Some(self.quoted(parts)?),
            Some(Rule::path) => {
                let Name { text, span } = self.dotted(parts, Other("a class"))?;
                Some(Quoted { bytes: text.into_bytes(), span })
            }
            _ => None,
        };
        let next = self.token(self.stream.index_at(parts.offset()));
        if class.is_none() && parts.peek().is_none() && next.kind == TokenKind::Word {
            return Err(self.missing(parts, Other("`:` before the class")));
        }
        let condition = self.optional(parts, Rule::guard, Self::value)?;
        let members = if parts.peek().is_some() { self.body(parts)? } else { vec![] };
        Ok(Entity { name, row, class, has_classname, condition, members })
    }

    fn timeout(&mut self, parts: &mut Parts) -> Built<Timeout> {
        let pair = self.need(parts, Rule::duration, Other("`for`"))?;
        let span = self.span(&pair);
        let time = self.described_value(&mut pair.into(), Other("a time"))?;
        let wait = Stmt { kind: StmtKind::Wait(time), span };
        let pair = self.need(parts, Rule::successor, Other("`then` and the next state"))?;
        let span = self.span(&pair);
        let next = self.path(&mut pair.into(), Other("a state"))?;
        Ok(Timeout { wait, goto: Stmt { kind: StmtKind::Goto(next), span } })
    }

    fn row(&mut self, parts: &mut Parts) -> Built<Row> {
        let variable = self.new_name(parts, Other("a variable, as in `[i in 0..8]`"))?;
        let over = self.value_after(parts, "in")?;
        self.finish(parts, Other("`]`"))?;
        Ok(Row { variable, over })
    }

    fn body(&mut self, parts: &mut Parts) -> Built<Vec<Decl>> {
        let body = self.need(parts, Rule::body, Expected::Block)?;
        self.nested(1, self.span(&body), |this| Ok(this.declarations(body.into())))
    }

    pub(super) fn trigger(&mut self, parts: &mut Parts) -> Built<Trigger> {
        let what = Other("an output, such as `gate.OnOpened`");
        let parts = &mut Parts::from(self.need(parts, Rule::trigger, what)?);
        Ok(Trigger {
            source: parts.accept(Rule::source).map(|source| self.expr(source)).transpose()?,
            output: self.name(parts, what)?,
            params: self.parameters(parts)?,
            guard: self.optional(parts, Rule::guard, Self::value)?,
        })
    }

    fn response(&mut self, parts: &mut Parts) -> Built<Response> {
        match parts.peek() {
            Some(Rule::fire) => Ok(Response::Wire(self.fire(parts)?)),
            Some(Rule::block) => Ok(Response::Block(self.block(parts)?)),
            _ => Err(self.missing(parts, Expected::Response)),
        }
    }

    pub(super) fn optional_type(&mut self, parts: &mut Parts) -> Built<Option<Type>> {
        let wanted = matches!(parts.peek(), Some(Rule::named_type | Rule::missing));
        wanted.then(|| self.ty(parts)).transpose()
    }

    pub(super) fn ty(&mut self, parts: &mut Parts) -> Built<Type> {
        let pair = self.need(parts, Rule::named_type, Expected::Type)?;
        let (span, parts) = (self.span(&pair), &mut Parts::from(pair));
        let name = match parts.accept(Rule::word) {
            Some(generic) => self.word(&generic),
            None => self.dotted(parts, Expected::Type)?,
        };
        let (mut named, mut args) = (name.span, vec![]);
        if let Some(list) = parts.accept(Rule::type_arguments) {
            named = named.to(self.span(&list));
            args = self.nested(1, span, |this| this.type_arguments(&mut list.into()))?;
        }
        let mut ty = Type { kind: TypeKind::Named { name, args }, span: named };
        if parts.accept(Rule::optional).is_some() {
            ty = Type { kind: TypeKind::Optional(Box::new(ty)), span };
        }
        Ok(ty)
    }

    fn type_arguments(&mut self, parts: &mut Parts) -> Built<Vec<Type>> {
        let mut args = vec![self.ty(parts)?];
        while parts.peek() == Some(Rule::named_type) {
            args.push(self.ty(parts)?);
        }
        self.finish(parts, Other("`>`"))?;
        Ok(args)
    }
}
