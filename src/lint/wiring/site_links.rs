//! The links that the flow of the code makes. A library's sites count only where they use a name
//! or a flag of the level's. On a game's library, attributes say what those do with a map's keys.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use tickwire_vm::sort::SharedSort;

use super::resolve::{Origin, Resolved, Resolver};
use super::{Cause, Delay, End, Guard, Link, LinkKind, Via};
use crate::check::tree::{Expr, ExprKind, Wire};
use crate::flow::{Effect, Flow, Object, Run, Site, ValueSet};
use crate::lint::Level;
use crate::program::{FnId, FnKind, Home, KeyId, KeyRole, PlacedId, Purpose};
use crate::value::Value;

/// What the code does with each name or entity in an entity's keys.
pub type KeyUses = FxHashMap<(PlacedId, KeyId, End), IndexSet<Link, FxBuildHasher>>;

pub struct SiteLinks {
    pub in_code: Vec<Link>,
    pub in_keys: KeyUses,
}

pub fn links(level: Level, flow: &Flow, resolver: &Resolver) -> SiteLinks {
    let mut builder = Builder {
        level,
        flow,
        resolver,
        heard: FxHashMap::default(),
        in_code: IndexMap::default(),
        in_keys: KeyUses::default(),
    };
    let is_of_interest = |site: &&Site| {
        let handler = level.schema.functions[site.handler.function].span;
        let is_a_games = level.is_game() && level.is_library(handler);
        !level.is_library(site.code.span) || !(site.is_dead || is_a_games)
    };
    for site in flow.sites().iter().filter(is_of_interest) {
        builder.note_listener(site);
    }
    builder.add_tests();
    for site in flow.sites().iter().filter(is_of_interest) {
        builder.add_site(site);
    }
    builder.finish()
}

struct Builder<'a, 'f> {
    level: Level<'a>,
    flow: &'a Flow<'f>,
    resolver: &'a Resolver<'a>,
    /// For each reaction that listens, whom it hears for each entity that has it.
    heard: FxHashMap<FnId, IndexMap<Object, Vec<End>, FxBuildHasher>>,
    /// A link whose source is a class has the entities that make it. Any other has none.
    in_code: IndexMap<Link, IndexSet<Object, FxBuildHasher>, FxBuildHasher>,
    in_keys: KeyUses,
}

impl Builder<'_, '_> {
    fn add(&mut self, link: Link) {
        self.in_code.entry(link).or_default();
    }

    fn note_listener(&mut self, site: &Site) {
        if let (Effect::Listen(_, reaction), ExprKind::Listen { source, .. }) =
            (site.effect, &site.code.kind)
        {
            let sources = self.sources(site, source);
            self.heard.entry(reaction).or_default().insert(site.run.this, sources);
        }
    }

    /// Those whose output a site attends to. A name among them must exist, whatever comes of it.
    fn sources(&mut self, site: &Site, source: &Expr) -> Vec<End> {
        let found = self.resolver.resolve(site, source, &site.aim);
        for Resolved { end, origin } in found.iter().filter(|aim| matches!(aim.end, End::Name(_))) {
            let span = origin.span(self.level, source.span);
            if !self.level.is_library(span) {
                let via = Via::Code(site.handler.function);
                self.add(Link::new(end.clone(), LinkKind::Mention, End::Itself, via, span));
            }
        }
        found.into_iter().map(|aim| aim.end).collect()
    }

    /// What the level's own `if`s and `when`s read, of the flags and of entities that they name.
    fn add_tests(&mut self) {
        let level = self.level;
        for (id, function, body) in level.own_functions() {
            if matches!(function.kind, FnKind::Setup(_) | FnKind::Wire) {
                continue;
            }
            let owner = level.schema.classes[function.class].only_for;
            let sources: IndexSet<_, FxBuildHasher> = match self.heard.get(&id) {
                Some(heard) => heard.values().flatten().cloned().collect(),
                None => {
                    IndexSet::from_iter([owner.map_or(End::Class(function.class), End::Entity)])
                }
            };
            let mut add = |read: &Expr| {
                let Some((target, key)) = tested(level, read) else { return };
                for source in sources.iter().cloned() {
                    let link =
                        Link::new(source, LinkKind::Test, target.clone(), Via::Code(id), read.span);
                    self.add(Link { key, cause: cause(function.kind), ..link });
                }
            };
            body.code.walk(&mut |expr| match &expr.kind {
                ExprKind::If { branches, .. } => {
                    for (test, _) in branches {
                        test.walk(&mut add);
                    }
                }
                ExprKind::When { condition, .. } => condition.walk(&mut add),
                _ => {}
            });
        }
    }

    fn add_site(&mut self, site: &Site) {
        match (site.effect, &site.code.kind) {
            // What a run-time wire fires is told with the `wire`.
            _ if self.level.schema.functions[site.run.function].kind == FnKind::Wire => {}
            (Effect::Fire(input), ExprKind::Fire(fire)) => {
                let delay = delay(fire.delay.as_ref(), &site.value);
                let link = Link { input: Some(input), delay, ..self.link(site, LinkKind::Fire) };
                self.add_aimed(site, &fire.target, link);
            }
            (Effect::Remove, ExprKind::Remove(what)) => {
                self.add_aimed(site, what, self.link(site, LinkKind::Kill));
            }
            // A broadcast is told with its listeners.
            (Effect::Emit(output), ExprKind::Emit { source, .. })
                if !matches!(
                    source.bare().kind,
                    ExprKind::This | ExprKind::Placed(PlacedId::WORLD)
                ) =>
            {
                self.add_aimed(site, source, self.link(site, LinkKind::Emit(output)));
            }
            (Effect::Find, ExprKind::Intrinsic { args, .. }) => {
                self.add_aimed(site, &args[0], self.link(site, LinkKind::Edit));
            }
            (Effect::Wire(_), ExprKind::Wire(wire)) => self.add_wire(site, wire),
            (Effect::Unwire(_), ExprKind::Unwire(wire)) => _ = self.sources(site, &wire.source),
            (Effect::Write(home), _) => self.add_write(site, home),
            _ => {}
        }
    }

    /// One from the class of the site's handler, with all that the code around the site says.
    fn link(&self, site: &Site, kind: LinkKind) -> Link {
        let (level, id) = (self.level, site.handler.function);
        let handler = &level.schema.functions[id];
        let source = End::Class(handler.class);
        let mut link = Link::new(source, kind, End::Itself, Via::Code(id), site.code.span);
        link.cause = cause(handler.kind);
        let cause = match &level.code(id).kind {
            ExprKind::When { condition, .. } => Some(&**condition),
            _ => None,
        };
        let is_cause = |test| cause.is_some_and(|cause| std::ptr::eq(cause, test));
        for guard in site.guards().filter(|guard| !is_cause(guard.test)) {
            if let Some(times) = level.use_limit(guard.test) {
                link.limit_to(times);
                continue;
            }
            link.is_guarded = true;
            if !level.is_library(guard.test.span) {
                link.guard = Some(Guard { test: guard.test.span, wanted: guard.wanted });
                break;
            }
        }
        link
    }

    fn add_aimed(&mut self, site: &Site, operand: &Expr, link: Link) {
        let level = self.level;
        let this = self.resolver.of_object(site.run.this);
        let is_listener = self.heard_by(site.handler).is_some_and(|ends| *ends != [this]);
        let class = &level.schema.classes[level.schema.functions[site.handler.function].class];
        let is_inward = matches!(operand.bare().kind, ExprKind::This)
            && site.run.this == site.handler.this
            && class.is_named()
            && !is_listener;
        for Resolved { end, origin } in self.resolver.resolve(site, operand, &site.aim) {
            let link = Link { target: if is_inward { End::Itself } else { end }, ..link.clone() };
            match origin {
                Origin::Site if level.is_library(link.span) => {}
                Origin::Site => self.add_from_handler(site.handler, link),
                Origin::Literal(span) => self.add_from_handler(site.handler, Link { span, ..link }),
                Origin::Key(entity, key) if self.is_told_by_attribute(entity, key, &link) => {}
                Origin::Key(entity, key) => {
                    let span = level.span_of(entity, key);
                    let uses = self.in_keys.entry((entity, key, link.target.clone())).or_default();
                    if is_listener {
                        self.add_from_handler(site.handler, Link { span, ..link });
                    } else {
                        let (source, via) = (End::Entity(entity), Via::Key(key));
                        uses.insert(Link { source, via, span, guard: None, ..link });
                    }
                }
            }
        }
    }

    /// Code cannot say that a `find` is for a master, nor that a fire is how a game kills.
    fn is_told_by_attribute(&self, entity: PlacedId, key: KeyId, link: &Link) -> bool {
        let is_library = self.level.is_library(link.span);
        let attributes = &self.level.schema.keys[key].attributes;
        let tells = |purpose: &Purpose| match purpose {
            Purpose::Mentions | Purpose::Needs => link.kind == LinkKind::Edit,
            Purpose::Kills { .. } => true,
            Purpose::Fires { .. }
            | Purpose::Master
            | Purpose::Path
            | Purpose::Edits { .. }
            | Purpose::Retargets { .. } => is_library || link.kind == LinkKind::Edit,
        };
        attributes.purposes.iter().any(tells)
            || !attributes.conditions.iter().all(|it| self.level.holds(entity, it))
    }

    fn add_write(&mut self, site: &Site, home: Home) {
        let (level, code) = (self.level, self.flow.code);
        let &[subject] = site.subjects() else { return };
        let Some(entity) = code.placed_id(subject) else { return };
        if subject != Object::WORLD && subject == site.run.this
            || matches!(level.schema.functions[site.handler.function].kind, FnKind::Setup(_))
        {
            return;
        }
        let key = self.written_key(site, subject, home);
        let Some(target) = holder(level, entity, Some(key)) else { return };
        let mut link = Link { target, key: Some(key), ..self.link(site, LinkKind::Edit) };
        if level.is_library(link.span) {
            let is_own_flag = matches!(link.target, End::Flag(_))
                && level.schema.keys[key].about.span.is_some_and(|at| !level.is_library(at));
            let Some(writer) = code.placed_id(site.run.this).filter(|_| is_own_flag) else {
                return;
            };
            link.span = level.head_of(writer);
        }
        self.add_from_handler(site.handler, link);
    }

    /// Looking a key up by its place reads all the others, so an assignment is asked first.
    fn written_key(&self, site: &Site, subject: Object, home: Home) -> KeyId {
        if let ExprKind::Assign { place, .. } = &site.code.kind
            && let ExprKind::Key { key, .. } = place.root().kind
        {
            return key;
        }
        self.flow.code.key_at(subject, home)
    }

    fn add_wire(&mut self, site: &Site, wire: &Wire) {
        let is_its_fire = |other: &&Site| {
            matches!(other.effect, Effect::Fire(_))
                && (wire.closure.is_some() || std::ptr::eq(other.code, site.code))
        };
        let closure = wire.closure.as_ref().map(|&(function, _)| Run { function, ..site.run });
        // A wire whose source nothing can be fires nothing.
        let fire = self.flow.sites_of(closure.unwrap_or(site.handler)).iter().rfind(is_its_fire);
        let nothing = ValueSet::default();
        let (aim, ticks) = fire.map_or((&nothing, &nothing), |fire| (&fire.aim, &fire.value));
        let mut link = Link {
            cause: Cause::Output(wire.output),
            input: Some(wire.input),
            delay: delay(wire.delay.as_ref(), ticks),
            ..self.link(site, LinkKind::Fire)
        };
        if let Some(times) = &wire.times {
            link.limit_to(times);
        }
        let sources = self.sources(site, &wire.source);
        if self.level.is_library(link.span) {
            return;
        }
        for Resolved { end, origin } in self.resolver.resolve(site, &wire.target, aim) {
            let span = origin.span(self.level, link.span);
            for source in sources.iter().cloned() {
                self.add(Link { source, target: end.clone(), span, ..link.clone() });
            }
        }
    }

    fn heard_by(&self, handler: Run) -> Option<&Vec<End>> {
        self.heard.get(&handler.function)?.get(&handler.this)
    }

    /// A listener's links start at those whom it hears.
    fn add_from_handler(&mut self, handler: Run, link: Link) {
        let Some(sources) = self.heard_by(handler).cloned() else {
            self.in_code.entry(link).or_default().insert(handler.this);
            return;
        };
        for source in sources {
            self.add(Link { source, ..link.clone() });
        }
    }

    /// A link stays with its class only if every placed entity of the class makes it.
    fn finish(self) -> SiteLinks {
        let (mut in_code, code) = (vec![], self.flow.code);
        for (link, makers) in self.in_code {
            let placed = makers.iter().filter(|&&maker| code.placed(maker).is_some()).count();
            let is_shared = matches!(link.source, End::Class(class)
                if self.level.schema.classes[class].is_named()
                    && placed == self.resolver.wiring.instances(class).len());
            if is_shared || makers.is_empty() {
                in_code.push(link);
            } else {
                let of = |&maker: &Object| Link {
                    source: self.resolver.of_object(maker),
                    ..link.clone()
                };
                in_code.extend(makers.iter().map(of));
            }
        }
        in_code.shared_sort_by_key(|link| {
            if let Via::Code(function) = link.via { Some(function) } else { None }
        });
        SiteLinks { in_code, in_keys: self.in_keys }
    }
}

fn cause(kind: FnKind) -> Cause {
    match kind {
        FnKind::Reaction(output) => Cause::Output(output),
        FnKind::Input(input) => Cause::Input(input),
        FnKind::Every => Cause::Every,
        FnKind::When => Cause::When,
        FnKind::Plain | FnKind::Setup(_) | FnKind::Condition | FnKind::Wire | FnKind::Command => {
            Cause::Other
        }
    }
}

fn delay(written: Option<&Expr>, ticks: &ValueSet) -> Delay {
    let Some(written) = written else { return Delay::None };
    match (written.as_constant().and_then(Value::as_int), ticks.ints().as_deref()) {
        (Some(ticks), _) | (None, Some(&[ticks])) => Delay::of(ticks),
        (None, _) => Delay::Computed,
    }
}

/// The flag or the named entity whose key or state an expression reads, and that key.
fn tested(level: Level, read: &Expr) -> Option<(End, Option<KeyId>)> {
    let (entity, key) = match &read.kind {
        ExprKind::Key { entity, key } => (entity, Some(*key)),
        ExprKind::InState { entity, .. } => (entity, None),
        _ => return None,
    };
    let ExprKind::Placed(entity) = entity.bare().kind else { return None };
    Some((holder(level, entity, key)?, key))
}

/// A flag is an end of its own, and the count of a `once` is none.
fn holder(level: Level, entity: PlacedId, key: Option<KeyId>) -> Option<End> {
    match key.map(|key| (key, level.schema.keys[key].role)) {
        Some((key, KeyRole::Flag { .. })) => Some(End::Flag(key)),
        Some((_, KeyRole::Spent)) => None,
        _ => Some(End::Entity(entity)),
    }
}
