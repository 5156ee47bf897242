//! Joins the flow analysis, which knows placed entities and spawned classes, to the present world.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use tickwire_vm::sort::SharedSort;

use crate::check::tree::Wire;
use crate::compile::Level;
use crate::flow::{Effect, Flow, Object, Run, Site};
use crate::program::{Builtin, FnKind, Home, InputId};
use crate::runtime::{Handle, Pending, PendingKind, WireInfo, World};
use crate::value::{Text, Value, matches_wildcard};

/// The tick at which a fire is due, and its arguments.
pub type Delayed = (i64, Vec<Value>);

pub struct WorldIndex<'a> {
    pub flow: &'a Flow<'a>,
    objects: FxHashMap<Handle, Object>,
    instances: FxHashMap<Object, Vec<Handle>>,
    /// Filled for each entity when it is first asked about.
    sites: FxHashMap<Object, Rc<FxHashMap<Effect, Vec<&'a Site<'a>>>>>,
    pub spawns: Vec<&'a Site<'a>>,
    /// By the reaction or the closure that each attaches to an output.
    pub attachments: FxHashMap<Run, Vec<&'a Site<'a>>>,
    /// The run-time wires that there are, each with its source.
    pub wires: FxHashMap<InputId, Vec<(Handle, WireInfo)>>,
    /// The delayed fires that are on their way.
    pub fires: FxHashMap<InputId, ByTarget<Vec<Delayed>>>,
    pub waits: FxHashMap<Handle, Vec<Pending>>,
}

impl<'a> WorldIndex<'a> {
    pub fn new(flow: &'a Flow<'a>, level: &Level, world: &World) -> Self {
        let program = &level.program;
        let mut index = Self {
            flow,
            objects: world.all_placed().map(|(id, entity)| (entity, id.into())).collect(),
            instances: FxHashMap::default(),
            sites: FxHashMap::default(),
            spawns: vec![],
            attachments: FxHashMap::default(),
            wires: FxHashMap::default(),
            fires: FxHashMap::default(),
            waits: FxHashMap::default(),
        };
        for entity in world.handles() {
            let spawned = || flow.code.spawned(world.class_of(program, entity));
            let object = *index.objects.entry(entity).or_insert_with(spawned);
            index.instances.entry(object).or_default().push(entity);
            for wire in world.wires(program, entity) {
                index.wires.entry(wire.input).or_default().push((entity, wire));
            }
        }
        for pending in world.pending(program) {
            match pending.kind {
                PendingKind::Fire { target, input, args, .. } => {
                    let due = world.now().saturating_add(pending.left.unwrap_or(0));
                    index.fires.entry(input).or_default().entry(target).push((due, args));
                }
                PendingKind::Wait | PendingKind::Until => {
                    index.waits.entry(pending.owner).or_default().push(pending);
                }
                PendingKind::Every | PendingKind::When => {}
            }
        }
        for site in flow.sites() {
            index.add_site(site);
        }
        index
    }

    fn add_site(&mut self, site: &'a Site<'a>) {
        let function = match (site.effect, super::senders::wire_of(site)) {
            (Effect::Spawn, _) if can_run(self.flow, site) => return self.spawns.push(site),
            (Effect::Listen(_, function), _) => function,
            (Effect::Wire(_), Some(Wire { closure: Some((function, _)), .. })) => *function,
            _ => return,
        };
        self.attachments.entry(Run { this: site.run.this, function }).or_default().push(site);
    }

    /// Of an entity that exists.
    pub fn object(&self, entity: Handle) -> Object {
        self.objects[&entity]
    }

    pub fn instances(&self, object: Object) -> &[Handle] {
        self.instances.get(&object).map_or(&[], Vec::as_slice)
    }

    /// The entity, unless it may be one of several.
    pub fn only(&self, object: Object) -> Option<Handle> {
        if let [only] = *self.instances(object) { Some(only) } else { None }
    }

    /// For a placed entity that may be gone, or else its class.
    pub fn name(&self, object: Object) -> String {
        let code = self.flow.code;
        let identifier = code.placed(object).and_then(|placed| placed.identifier.clone());
        match (identifier, code.constant(object, Home::Builtin(Builtin::Name))) {
            (_, Value::Text(name)) if !name.as_bytes().is_empty() => name.to_string(),
            (Some(identifier), _) => identifier,
            _ => code.schema.classes[code.class_of(object)].name.clone(),
        }
    }

    /// The sites that may do something to an entity, the surest first.
    pub fn sites_on(&mut self, entity: Handle) -> Rc<FxHashMap<Effect, Vec<&'a Site<'a>>>> {
        let (flow, object) = (self.flow, self.object(entity));
        let group = || {
            let mut sites: Vec<_> =
                flow.sites_on(object).filter(|site| can_run(flow, site)).collect();
            sites.shared_sort_by_key(|site| site.is_wild());
            let mut groups = FxHashMap::<_, Vec<_>>::default();
            for site in sites {
                groups.entry(site.effect).or_default().push(site);
            }
            Rc::new(groups)
        };
        self.sites.entry(object).or_insert_with(group).clone()
    }

    pub fn sites(&mut self, entity: Handle, effect: Effect) -> Vec<&'a Site<'a>> {
        self.sites_on(entity).get(&effect).cloned().unwrap_or_default()
    }
}

/// A command or a first value has had its turn, and a library's unused features are no ways.
fn can_run(flow: &Flow, site: &Site) -> bool {
    let kind = flow.code.schema.functions[site.handler.function].kind;
    !(matches!(kind, FnKind::Command | FnKind::Setup(_))
        || site.is_dead && flow.code.is_library(site.code.span))
}

/// Something for each name, pattern or label at which fires are aimed.
#[derive(Clone, Default)]
pub struct ByTarget<T> {
    all: FxHashMap<Text, T>,
    patterns: Vec<Text>,
}

impl<T: Default> ByTarget<T> {
    pub fn entry(&mut self, target: Text) -> &mut T {
        if target.as_bytes().contains(&b'*') && !self.all.contains_key(&target) {
            self.patterns.push(target.clone());
        }
        self.all.entry(target).or_default()
    }

    /// Those that reach the entity with this label.
    pub fn of(&self, label: &str) -> impl Iterator<Item = &T> {
        let fits = |pattern: &&Text| matches_wildcard(pattern.as_bytes(), label.as_bytes());
        let patterns = self.patterns.iter().filter(fits).map(|pattern| &self.all[pattern]);
        self.all.get(&Text::from(label.as_bytes())).into_iter().chain(patterns)
    }
}
