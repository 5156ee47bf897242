//! The links in code. Where a class fires a key of its own, each entity's value of it is a link.

use rustc_hash::FxHashMap;

use super::level::text_of;
use super::wiring::{Cause, Delay, End, Link, LinkKind, Via};
use super::{Level, Wiring};
use crate::check::tree::{Expr, ExprKind, Intrinsic};
use crate::program::{Builtin, FnId, FnKind, Function, Home, KeyId, KeyRole, PlacedId};
use crate::syntax::deeper;
use crate::value::{ClassId, Text, TypeId, Value};

/// What the code of each class does with each of its keys. Without a key: with what it computes.
type KeyUses = FxHashMap<(ClassId, Option<Home>), Vec<Link>>;

pub(super) fn add(level: Level, wiring: &mut Wiring) {
    let listened = listened_sources(level);
    let mut uses = KeyUses::default();
    for (id, function, body) in level.functions() {
        let is_library = level.is_library(function.span);
        if function.kind == FnKind::Wire || is_library && level.is_game() {
            continue;
        }
        let owner = level.schema.classes[function.class]
            .only_for
            .map_or(End::Class(function.class), End::Entity);
        let source = listened.get(&id).map_or(owner.clone(), |source| end(source, &owner));
        let pattern = Link {
            cause: cause(function),
            ..Link::new(source, LinkKind::Mention, End::Itself, Via::Code(id), function.span)
        };
        let mut walk = Walk { level, function, owner, is_library, wiring, uses: &mut uses };
        walk.visit(&body.code, &pattern);
    }
    for entity in level.entities().skip(1) {
        add_key_links(level, entity, &uses, wiring);
    }
}

fn cause(function: &Function) -> Cause {
    match function.kind {
        FnKind::Reaction(output) => Cause::Output(output),
        FnKind::Input(input) => Cause::Input(input),
        FnKind::Every => Cause::Every,
        FnKind::When => Cause::When,
        _ => Cause::Other,
    }
}

/// For each reaction that listens to an entity, that entity.
pub(super) fn listened_sources(level: Level<'_>) -> FxHashMap<FnId, &Expr> {
    let listens = level.checked.bodies.iter().filter_map(|body| match &body.code.kind {
        ExprKind::Listen { source, reaction } => {
            Some((level.schema.reactions[*reaction].function, &**source))
        }
        _ => None,
    });
    listens.collect()
}

/// The key of `self` that an expression reads, if that is all that it does.
pub(super) fn own_key(expr: &Expr) -> Option<KeyId> {
    match &expr.bare().kind {
        ExprKind::Key { entity, key } if matches!(entity.kind, ExprKind::This) => Some(*key),
        _ => None,
    }
}

/// What an entity or a name in code stands for. `owner` is `self`.
fn end(expr: &Expr, owner: &End) -> End {
    let special = |name: &str| End::Name(name.into());
    match &expr.bare().kind {
        ExprKind::Placed(entity) => End::Entity(*entity),
        ExprKind::This => owner.clone(),
        ExprKind::Activator => special("!activator"),
        ExprKind::Caller => special("!caller"),
        ExprKind::Const(Value::Target(name)) => End::Name(name.clone()),
        _ => End::Class(ClassId::ENTITY),
    }
}

pub(super) fn delay(written: Option<&Expr>) -> Delay {
    written.map_or(Delay::None, |delay| {
        delay.as_constant().and_then(Value::as_int).map_or(Delay::Computed, Delay::of)
    })
}

struct Walk<'a, 'w> {
    level: Level<'a>,
    function: &'a Function,
    owner: End,
    is_library: bool,
    wiring: &'w mut Wiring,
    uses: &'w mut KeyUses,
}

impl Walk<'_, '_> {
    /// `pattern` holds what is known of any link here from the code around it.
    fn visit(&mut self, expr: &Expr, pattern: &Link) {
        deeper(|| {
            self.note(expr, &Link { span: expr.span, ..pattern.clone() });
            match &expr.kind {
                ExprKind::If { branches, otherwise } => {
                    self.branches(branches, otherwise.as_deref(), pattern)
                }
                ExprKind::When { condition, body } => {
                    self.tests(condition, pattern);
                    self.visit(body, pattern);
                }
                _ => expr.each_child(&mut |child| self.visit(child, pattern)),
            }
        });
    }

    fn branches(&mut self, branches: &[(Expr, Expr)], otherwise: Option<&Expr>, pattern: &Link) {
        let mut inner = pattern.clone();
        for (condition, body) in branches {
            if self.level.counts_uses(condition) {
                inner.is_limited = true;
            } else {
                inner.is_guarded = true;
                self.tests(condition, pattern);
                self.visit(condition, pattern);
            }
            self.visit(body, &inner);
        }
        otherwise.into_iter().for_each(|body| self.visit(body, &inner));
    }

    fn tests(&mut self, condition: &Expr, pattern: &Link) {
        condition.walk(&mut |expr| {
            if let ExprKind::Key { entity, .. } | ExprKind::InState { entity, .. } = &expr.kind {
                self.touch(LinkKind::Test, entity, expr, pattern);
            }
        });
    }

    /// A link to a flag, or to a key or the state of another placed entity.
    fn touch(&mut self, kind: LinkKind, entity: &Expr, part: &Expr, pattern: &Link) {
        let ExprKind::Placed(entity) = entity.bare().kind else { return };
        let key = if let ExprKind::Key { key, .. } = part.kind { Some(key) } else { None };
        let target = match key.map(|key| (key, self.level.schema.keys[key].role)) {
            Some((key, KeyRole::Flag { .. })) => End::Flag(key),
            Some((_, KeyRole::Spent)) => return,
            _ => End::Entity(entity),
        };
        if !self.is_library && !matches!(self.function.kind, FnKind::Setup(_)) {
            self.wiring.links.push(Link { kind, target, key, span: part.span, ..pattern.clone() });
        }
    }

    fn note(&mut self, expr: &Expr, pattern: &Link) {
        match &expr.kind {
            ExprKind::Fire(fire) => {
                let link = Link {
                    input: Some(fire.input),
                    delay: delay(fire.delay.as_ref()),
                    ..pattern.clone()
                };
                self.link(LinkKind::Fire, &fire.target, link);
            }
            ExprKind::Wire(wire) => {
                let link = Link {
                    source: self.end(&wire.source),
                    cause: Cause::Output(wire.output),
                    input: Some(wire.input),
                    delay: delay(wire.delay.as_ref()),
                    is_limited: wire.times.is_some(),
                    ..pattern.clone()
                };
                self.link(LinkKind::Fire, &wire.target, link);
            }
            ExprKind::Remove(what) => self.link(LinkKind::Kill, what, pattern.clone()),
            ExprKind::Intrinsic { op: Intrinsic::Find, args } => {
                self.link(LinkKind::Edit, &args[0], pattern.clone())
            }
            ExprKind::Intrinsic { op: Intrinsic::Change, args } => {
                let key = args[1].as_constant().and_then(text_of);
                if key.is_some_and(|key| key.as_bytes().eq_ignore_ascii_case(b"name")) {
                    self.make_name(&args[3]);
                }
                if let ExprKind::Placed(_) = args[0].bare().kind {
                    self.link(LinkKind::Edit, &args[0], pattern.clone());
                }
            }
            ExprKind::Assign { place, op, value, .. } => {
                self.assignment(place, op.is_some(), value, pattern)
            }
            ExprKind::Spawn { class, keys } => {
                let inherited = self.level.schema.classes[*class]
                    .constants
                    .iter()
                    .filter(|set| self.is_name(set.0));
                let inherited: Vec<_> =
                    inherited.filter_map(|set| text_of(&set.1)).cloned().collect();
                self.wiring.made_names.extend(inherited);
                if let Some((_, name)) = keys.iter().find(|set| self.is_name(set.0)) {
                    self.make_name(name);
                }
            }
            _ => {}
        }
    }

    fn is_name(&self, key: KeyId) -> bool {
        self.level.schema.keys[key].home == Home::Builtin(Builtin::Name)
    }

    fn assignment(&mut self, place: &Expr, appends: bool, value: &Expr, pattern: &Link) {
        let place = place.root();
        let ExprKind::Key { entity, key } = &place.kind else { return };
        self.touch(LinkKind::Edit, entity, place, pattern);
        if self.is_name(*key) {
            let start = if appends { "*" } else { "" };
            self.wiring.made_names.push([start.as_bytes(), &name_pattern(value)].concat().into());
        }
    }

    fn make_name(&mut self, name: &Expr) {
        self.wiring.made_names.push(name_pattern(name).into());
    }

    fn end(&self, expr: &Expr) -> End {
        let types = &self.level.schema.types;
        match end(expr, &self.owner) {
            End::Class(ClassId::ENTITY) => {
                End::Class(types.entity_class(expr.ty).unwrap_or(ClassId::ENTITY))
            }
            known => known,
        }
    }

    fn link(&mut self, kind: LinkKind, target: &Expr, link: Link) {
        let is_own_class = link.source == self.owner && matches!(self.owner, End::Class(_));
        let is_self = matches!(target.bare().kind, ExprKind::This);
        let link = Link {
            kind,
            target: if is_self && is_own_class { End::Itself } else { self.end(target) },
            ..link
        };
        let key = own_key(target);
        if matches!(link.target, End::Class(_)) && link.source == self.owner {
            let home = key.map(|key| self.level.schema.keys[key].home);
            self.uses.entry((self.function.class, home)).or_default().push(link.clone());
        }
        if !self.is_library && key.is_none() && target.as_constant() != Some(&Value::None) {
            self.wiring.links.push(link);
        }
    }
}

/// The names that an expression may give, with `*` for each part that is computed.
fn name_pattern(name: &Expr) -> Vec<u8> {
    let mut pattern = vec![];
    let mut pending = vec![name];
    while let Some(part) = pending.pop() {
        match &part.kind {
            ExprKind::Const(Value::Text(text)) => pattern.extend(text.as_bytes()),
            ExprKind::Concat(parts) => pending.extend(parts.iter().rev()),
            ExprKind::Binary { left, right, .. } if part.ty == TypeId::TEXT => {
                pending.extend([&**right, left])
            }
            _ => pattern.push(b'*'),
        }
    }
    pattern
}

/// The links in the keys for which no attribute has spoken.
fn add_key_links(level: Level, entity: PlacedId, uses: &KeyUses, wiring: &mut Wiring) {
    let mut held: Vec<(KeyId, End)> = vec![];
    for (key, value) in level.constants(entity) {
        each_target(value, &mut |name| held.push((key, End::Name(name.clone()))));
    }
    for (key, code) in level.computed(entity) {
        code.walk(&mut |expr| match &expr.kind {
            ExprKind::Placed(other) if *other != PlacedId::WORLD => {
                held.push((key, End::Entity(*other)))
            }
            ExprKind::Const(value) => {
                each_target(value, &mut |name| held.push((key, End::Name(name.clone()))))
            }
            _ => {}
        });
    }
    let uses_of = |home| {
        level
            .schema
            .lineage(level.class_of(entity))
            .filter_map(move |class| uses.get(&(class, home)))
            .flatten()
    };
    for (key, target) in held {
        let info = &level.schema.keys[key];
        let is_spoken_for = !info.attributes.purposes.is_empty() && matches!(target, End::Name(_));
        if is_spoken_for
            || level.is_game() && info.about.span.is_some_and(|at| level.is_library(at))
        {
            continue;
        }
        let mut found: Vec<_> = uses_of(Some(info.home)).collect();
        if found.is_empty() && info.about.span.is_some() {
            found.extend(uses_of(None).filter(|link| link.kind == LinkKind::Fire).take(1));
        }
        let (source, via, span) = (End::Entity(entity), Via::Key(key), level.span_of(entity, key));
        let plain = Link::new(source.clone(), LinkKind::Edit, target.clone(), via, span);
        let made = found.iter().map(|&link| Link {
            source: source.clone(),
            target: target.clone(),
            via,
            span,
            ..link.clone()
        });
        wiring.links.extend(made.chain(found.is_empty().then_some(plain)));
    }
}

fn each_target(value: &Value, visit: &mut dyn FnMut(&Text)) {
    match value {
        Value::Target(name) => visit(name),
        Value::List(items) => items.iter().for_each(|item| each_target(item, visit)),
        Value::Map(pairs) => pairs.iter().for_each(|pair| each_target(&pair.1, visit)),
        Value::Struct { fields, .. } => {
            fields.iter().for_each(|field| each_target(&field.1, visit))
        }
        _ => {}
    }
}
