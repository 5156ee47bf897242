//! What a bare word means: a local, a key of `self`, something at top level, or an enum's name.

use super::{BodyChecker, OUTER, Role};
use crate::check::copies::footprint;
use crate::check::declare::Pending;
use crate::check::index::{Symbol, Wanted};
use crate::check::names::{ConstId, ConstValue, TypeName, ValueName};
use crate::check::tree::{Expr, ExprKind, Intrinsic};
use crate::check::{Env, last_word};
use crate::program::{KeyId, PlacedId};
use crate::syntax::ast::Name;
use crate::syntax::{CONTEXT_WORDS, Diagnostic, Span};
use crate::value::{ClassId, Type, TypeId, Value};

impl BodyChecker<'_> {
    pub(super) fn name(&mut self, name: &Name, hint: Option<TypeId>) -> Expr {
        let at = name.span;
        self.env.offer(name, Wanted::Value(hint, &self.frame));
        if let Some(binding) = self.frame.lookup(&name.text) {
            self.env.mention(at, Symbol::Local(binding.span, self.frame.locals[binding.local].ty));
            return self.frame.local(binding.local, at);
        }
        if let Some(value) = self.row_variable(name) {
            return value;
        }
        if let Some(&(key, _)) = self.env.names.variables.get(&name.text) {
            return self.key_of(self.world(at), key, at);
        }
        let wanted = hint.map(|hint| self.env.required(hint));
        if let Some(variant) = wanted.and_then(|ty| self.variant(ty, name)) {
            return variant;
        }
        let (own, global) = (self.env.member_value(self.frame.class, name), self.env.global(name));
        if let Some((class, found)) = self.owners_value(name)
            && own.is_none_or(|own| self.yields_to(own, found, wanted))
            && !global.is_some_and(|global| self.hides(global, found))
        {
            let owner = match found {
                ValueName::Key(_) if self.frame.role != Role::Constant => self.enclosing(class, at),
                _ => Expr::error(at),
            };
            return self.value_named(found, owner, at);
        }
        match (own, global) {
            (Some(own), Some(global))
                if self.env.shadows(self.env.declared_at(global), self.env.declared_at(own))
                    || self.yields_to(own, global, wanted) =>
            {
                self.value_named(global, self.world(at), at)
            }
            (Some(own), global) => {
                self.warn_of_hidden_flag(name, own, global);
                self.value_named(own, self.this(at), at)
            }
            (None, Some(global)) => self.value_named(global, self.world(at), at),
            (None, None) => self.undeclared(name, wanted),
        }
    }

    /// Whether what is at top level wins over a member of an owner.
    fn hides(&self, global: ValueName, member: ValueName) -> bool {
        self.env.shadows(self.env.declared_at(global), self.env.declared_at(member))
            || self.frame.role == Role::Constant && matches!(member, ValueName::Key(_))
    }

    fn warn_of_hidden_flag(&mut self, name: &Name, own: ValueName, global: Option<ValueName>) {
        let Some(flag @ ValueName::Key(_)) = global.filter(|_| self.env.declared_at(own).is_none())
        else {
            return;
        };
        let (word, declared) = (&name.text, self.env.declared_at(flag).unwrap_or(name.span));
        let message = format!("`{word}` is this entity's own key here, not the flag");
        let warning = Diagnostic::warning("hidden-flag", name.span, message)
            .hint(format!("write `self.{word}` or `world.{word}`"));
        self.report(warning.note(declared, "the flag is declared here"));
    }

    /// Whether a word stands for a value without the help of a type.
    pub(super) fn is_value(&self, name: &Name) -> bool {
        self.frame.lookup(&name.text).is_some()
            || self.env.names.variables.contains_key(&name.text)
            || self.env.member_value(self.frame.class, name).or(self.env.global(name)).is_some()
            || self.owners_value(name).is_some()
            || self.env.row_variable(self.frame.class, name).is_some()
            || self
                .frame
                .row_item
                .as_ref()
                .is_some_and(|it| self.env.schema.keys[it.0].name == name.text)
            || CONTEXT_WORDS.contains(&name.text.as_str())
            || self.is_module(name)
    }

    /// A key hides what is at top level, but where only the latter makes sense: `door = door`, or
    /// `fire trigger` beside an entity of that name.
    fn yields_to(&self, own: ValueName, global: ValueName, wanted: Option<TypeId>) -> bool {
        let ValueName::Key(own) = own else { return false };
        let is_entity = matches!(global, ValueName::Entity(_)) || self.env.is_part(global);
        let names_entity =
            |ty| self.env.class_of(ty).is_some() || matches!(self.env.kind(ty), Type::Target(_));
        let is_scalar = matches!(
            self.env.kind(self.env.schema.keys[own].ty),
            Type::Bool | Type::Int | Type::Float | Type::Enum(_) | Type::Bits(_)
        );
        match self.frame.role {
            Role::Constant => true,
            _ if self.env.schema.keys[own].role.is_link() => false,
            Role::Setting { key, .. }
                if self.env.names.original(key) == self.env.names.original(own) =>
            {
                true
            }
            Role::Setting { is_placed: true, .. } if is_entity => true,
            _ => {
                is_entity
                    && (self.frame.class == ClassId::WORLD
                        || is_scalar && wanted.is_some_and(names_entity))
            }
        }
    }

    /// `owner` is the entity whose key this is, if it is a key.
    pub(super) fn value_named(&mut self, meaning: ValueName, owner: Expr, at: Span) -> Expr {
        self.env.mention(at, Symbol::Value(meaning));
        match meaning {
            ValueName::Key(key) => self.key_of(owner, key, at),
            ValueName::Const(id) => self.const_use(id, at),
            ValueName::Entity(id) => self.placed(id, at),
        }
    }

    pub fn this(&self, at: Span) -> Expr {
        let kind = self.frame.instance.map_or(ExprKind::This, ExprKind::Placed);
        Expr::new(kind, self.env.entity_type(self.frame.class), at)
    }

    pub fn world(&self, at: Span) -> Expr {
        self.placed(PlacedId::WORLD, at)
    }

    pub(super) fn placed(&self, id: PlacedId, at: Span) -> Expr {
        Expr::new(ExprKind::Placed(id), self.env.entity_type(self.env.schema.placed[id].class), at)
    }

    pub(super) fn key_type(&mut self, key: KeyId) -> TypeId {
        if !self.env.names.untyped_flags.contains(&key) {
            return self.env.schema.keys[key].ty;
        }
        self.env.blocked.push(Pending::FlagType(key));
        TypeId::ERROR
    }

    pub fn key_of(&mut self, mut entity: Expr, key: KeyId, at: Span) -> Expr {
        if let Some(known) = self.row_key(&entity, key, at) {
            return known;
        }
        if self.frame.role == Role::Constant {
            return self.not_constant(&self.env.schema.keys[key].name.clone(), at);
        }
        if matches!(entity.kind, ExprKind::This) && self.frame.class == ClassId::WORLD {
            entity.kind = ExprKind::Placed(PlacedId::WORLD);
        }
        if let ExprKind::Placed(placed) = entity.bare().kind
            && let Some(linked) = self.env.placed_link(placed, key)
        {
            return self.placed(linked, at);
        }
        Expr::new(ExprKind::Key { entity: entity.into(), key }, self.key_type(key), at)
    }

    pub(super) fn not_constant(&mut self, word: &str, at: Span) -> Expr {
        let message = format!("`{word}` is not a constant");
        self.fail_with_hint("bad-constant", at, message, "a `fn` can give what only the run knows")
    }

    fn const_use(&mut self, id: ConstId, at: Span) -> Expr {
        let size = |env: &Env| match &env.names.consts[id].meaning {
            Some((_, ConstValue::Folded(value))) => footprint(value),
            _ => 0,
        };
        if !self.env.may_copy(at, size) {
            return Expr::error(at);
        }
        match self.env.names.consts[id].meaning.clone() {
            Some((ty, ConstValue::Folded(value))) => Expr::constant(value, ty, at),
            Some((ty, ConstValue::Computed(function))) => {
                let receiver = self.world(at).into();
                Expr::new(ExprKind::Call { receiver, function, args: vec![] }, ty, at)
            }
            Some((_, ConstValue::Failed)) => Expr::error(at),
            None => {
                self.env.blocked.push(Pending::Const(id));
                Expr::error(at)
            }
        }
    }

    /// The value of this name in an enum or bits, if the type is one that has it.
    pub(super) fn variant(&mut self, ty: TypeId, name: &Name) -> Option<Expr> {
        let id = self.env.enum_id(ty)?;
        let place = *self.env.names.variant_places.get(&(ty, name.text.clone()))?;
        self.env.mention(name.span, Symbol::Variant(ty, place));
        let Some((word, number)) = self.env.schema.types.enums[id].variants.get(place).cloned()
        else {
            self.env.blocked.push(Pending::Numbers(id));
            return Some(Expr::error(name.span));
        };
        let value = match self.env.kind(ty) {
            Type::Bits(_) => Value::Bits { names: word, number },
            _ => Value::Enum { name: word, number },
        };
        Some(Expr::constant(value, ty, name.span))
    }

    pub(super) fn unknown_variant(&mut self, ty: TypeId, name: &Name) -> Expr {
        let hint =
            self.env.report.did_you_mean(&name.text, self.env.variants(ty).iter().map(|it| &*it.0));
        let message = format!("`{}` has no value `{}`", self.env.type_name(ty), name.text);
        self.env.unknown_here("unknown-name", name, message, hint)
    }

    /// A word that no declaration in scope has.
    fn undeclared(&mut self, name: &Name, wanted: Option<TypeId>) -> Expr {
        let (word, at) = (name.text.as_str(), name.span);
        match word {
            _ if self.frame.role == Role::Constant && CONTEXT_WORDS.contains(&word) => {
                self.not_constant(word, at)
            }
            "self" => self.this(at),
            "now" => Expr::new(ExprKind::Now, TypeId::TIME, at),
            "caller" => Expr::new(ExprKind::Caller, TypeId::ENTITY, at),
            "activator" => Expr::new(ExprKind::Activator, TypeId::ENTITY, at),
            "state" if self.frame.role != Role::Constant => {
                Expr::intrinsic(Intrinsic::StateName, vec![self.this(at)], TypeId::TEXT, at)
            }
            _ => (self.entity_by_name(name, wanted))
                .or_else(|| self.any_variant(name, wanted))
                .unwrap_or_else(|| self.unknown_name(name, wanted)),
        }
    }

    /// `#12`. Its class is known at the prompt, and for a placed entity whose id no `if` can shift.
    pub(super) fn by_id(&self, id: u32, at: Span) -> Expr {
        let present =
            self.env.present.iter().find(|entity| entity.id == id).map(|entity| entity.class);
        let is_fixed = self.env.names.conditional.first().is_none_or(|first| id < first.0);
        let placed = self.env.schema.placed.get(id as usize).filter(|_| is_fixed);
        let class = present.or(placed.map(|placed| placed.class)).unwrap_or(ClassId::ENTITY);
        Expr::new(ExprKind::ById(id), self.env.entity_type(class), at)
    }

    /// At the prompt, and beside a map, an entity's name serves as an identifier.
    fn entity_by_name(&mut self, name: &Name, wanted: Option<TypeId>) -> Option<Expr> {
        let at = name.span;
        let is_beside_map = self.env.names.is_game && self.env.names.is_level(at);
        if !self.env.is_command() && !is_beside_map {
            return None;
        }
        let named: Vec<_> =
            self.env.present.iter().filter(|entity| entity.word == name.text).collect();

        let sole = match named[..] {
            [] => self.env.sole_bearer(&name.text, at)?.map(|id| self.placed(id, at)),
            [entity] => Some(self.by_id(entity.id, at)),
            _ => None,
        };
        self.env.mention_name(at, name.text.as_bytes());
        let all = || Expr::constant(Value::Target(name.text.as_str().into()), TypeId::TARGET, at);
        Some(sole.filter(|_| wanted != Some(TypeId::TARGET)).unwrap_or_else(all))
    }

    /// A name from an enum other than the one that is wanted, if only one has it.
    pub(super) fn any_variant(&mut self, name: &Name, wanted: Option<TypeId>) -> Option<Expr> {
        let layer = self.env.names.layer(name.span);
        let owners = || self.env.names.variants.nearest(&name.text, layer);
        let word = &Name { text: last_word(&name.text).into(), span: name.span };
        let is_path = word.text != name.text;
        let fitting = owners().find(|owner| is_path && Some(owner.0) == wanted);
        let owners: Vec<_> = fitting.map_or_else(|| owners().take(2).collect(), |it| vec![it]);
        match owners[..] {
            [] => None,
            _ if wanted == Some(TypeId::ERROR) => Some(Expr::error(name.span)),
            _ if !is_path && wanted.is_some_and(|ty| self.env.enum_id(ty).is_some()) => None,
            [(ty, _)] => self.variant(ty, word),
            [(second, _), (first, _), ..] => {
                let [first, second] = [first, second].map(|ty| self.env.type_name(ty));
                let message = format!("both `{first}` and `{second}` have a value `{}`", word.text);
                let hint = format!("say which, as in `{first}.{}`", word.text);
                Some(self.fail_with_hint("ambiguous", name.span, message, hint))
            }
        }
    }

    pub(super) fn unknown_name(&mut self, name: &Name, wanted: Option<TypeId>) -> Expr {
        let (word, class) = (name.text.as_str(), self.frame.class);
        let is_capitalised = word.starts_with(char::is_uppercase);
        let is_broken = self.env.owners(class).chain([class]).any(|it| self.env.is_broken(it));
        if is_broken || is_capitalised && wanted == Some(TypeId::ERROR) {
            return Expr::error(name.span);
        }
        if let Some(ty) = wanted.filter(|&ty| is_capitalised && self.env.enum_id(ty).is_some()) {
            return self.unknown_variant(ty, name);
        }
        let (message, hint) = match self.env.find_type(name) {
            Some(TypeName::Class(_)) => {
                ("is a class, not a value", Some(format!("`all({word})` lists its entities")))
            }
            Some(_) => ("is a type, not a value", None),
            None if self.is_module(name) => (
                "is a module, not a value",
                Some(format!("name what is in it, as in `{word}.gate`")),
            ),
            None if self.function_named(name).is_some() => {
                ("is a `fn`", Some(format!("call it, as in `{word}()`")))
            }
            None if self.env.input_named(class, word).is_some() => (
                "is an input, not a value",
                Some(format!("to fire it, name its entity too: `self.{word}`")),
            ),
            None if self.env.states_named(class, word).next().is_some() => {
                ("is a state, not a value", Some(format!("to test it, write `self in {word}`")))
            }
            None if wanted.is_some_and(|ty| self.env.has_state(ty, word)) => {
                ("is a state, not a value", Some(format!("test it with `in {word}`")))
            }
            None if word == OUTER => (
                "is not declared",
                Some("only a part's own body has an `outer`; elsewhere, try `parent`".into()),
            ),
            None => ("is not declared", self.likely_name(name, wanted)),
        };
        self.env.unknown("unknown-name", name, format!("`{word}` {message}"), hint)
    }

    fn likely_name(&self, name: &Name, wanted: Option<TypeId>) -> Option<String> {
        let (word, layer) = (name.text.as_str(), self.env.names.layer(name.span));
        let in_wire = match word {
            "True" => Some("true"),
            "False" => Some("false"),
            "None" | "null" | "nil" => Some("none"),
            "this" => Some("self"),
            _ => None,
        };
        if let Some(word) = in_wire {
            return Some(format!("write `{word}`"));
        }
        let classes = self.env.owners(self.frame.class).chain([self.frame.class]);
        let own = classes.flat_map(|class| self.env.member_names(class, |all| &all.values));
        let of_rows = self.env.row_variables(self.frame.class);
        let of_rows = of_rows.map(|(_, key)| &self.env.schema.keys[key].name);
        let variables = self.env.names.variables.keys().chain(of_rows).map(String::as_str);
        let known =
            self.frame.visible_names().chain(own).chain(self.env.names.values.visible_names(layer));
        let known = known.chain(self.env.names.aliases_in(layer).map(|alias| alias.0));
        let is_name =
            wanted.is_some_and(|ty| matches!(self.env.kind(ty), Type::Target(_) | Type::Text));
        self.env.report.did_you_mean(word, known.chain(variables).chain(CONTEXT_WORDS)).or_else(
            || is_name.then(|| format!("a name or other text goes in quotes: `\"{word}\"`")),
        )
    }
}
