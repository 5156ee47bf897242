//! Changes of which no event tells: a `reenter()`, a reference whose entity goes, a child's offset.

use super::{Latest, NodeKind, Origin, Tracker};
use crate::compile::Level;
use crate::program::{Builtin, Home, KeyId};
use crate::runtime::{EventKind, Handle, World};
use crate::session::subject::handle;
use crate::value::{EntityRef, Value};

#[derive(Default)]
pub struct Silent {
    /// The key that is asked about, by its entity's id and its name.
    pub watched: Option<(u32, String)>,
    /// Its value, if it is of a kind that can change without a write.
    value: Option<Value>,
    /// Whether that may have changed, and whether a write has told of it.
    is_in_doubt: bool,
    is_written: bool,
    /// The entities whose removal is under way, the innermost last.
    dying: Vec<(Handle, Origin)>,
    /// One that has just been spawned, or has just begun to go.
    newest: Option<(Handle, Origin)>,
    /// The code that has asked for a `reenter()`.
    request: Option<Origin>,
    pub reentry: Option<Reentry>,
    is_reentering: bool,
}

pub struct Reentry {
    pub origin: Origin,
    /// The flags that outlast it.
    kept: Vec<String>,
    pub is_loading: bool,
}

impl Reentry {
    /// Whether what came before it still counts. Ids start again, so little does.
    pub fn keeps(&self, kind: &Latest) -> bool {
        match kind {
            Latest::Write(0, name) | Latest::Part(0, name, _) => self.kept.contains(name),
            Latest::Timer(_) => true,
            _ => false,
        }
    }
}

impl Silent {
    pub fn watches(&self, entity: &EntityRef, key: &str) -> bool {
        self.watched.as_ref().is_some_and(|(id, name)| *id == entity.id() && name == key)
    }

    pub fn event(&mut self, event: &EventKind, origin: &Origin) {
        match event {
            EventKind::Set { entity, key, .. } => {
                let is_watched = self.watches(entity, key);
                self.is_written |= is_watched;
                self.is_in_doubt |= is_watched;
            }
            EventKind::Spawn { entity, .. } => {
                self.newest = Some((handle(entity), origin.clone()));
                self.is_in_doubt |= self.value.is_none();
            }
            EventKind::Remove { entity, .. } => {
                self.newest = Some((handle(entity), origin.clone()));
                self.dying.push((handle(entity), origin.clone()));
            }
            _ => {}
        }
    }

    fn read(&self, level: &Level, world: &World) -> Option<Value> {
        let (program, (id, name)) = (&level.program, self.watched.as_ref()?);
        let (entity, key) = find_key(level, world, *id, name)?;
        let about = &program.schema.keys[key];
        let is_offset = about.home == Home::Builtin(Builtin::Offset);
        (is_offset || program.schema.types.holds_entities(about.ty))
            .then(|| world.key_value(program, entity, key))
    }
}

pub fn find_key(level: &Level, world: &World, id: u32, name: &str) -> Option<(Handle, KeyId)> {
    let (schema, entity) = (&level.program.schema, world.by_id(id)?);
    let keys = &schema.classes[world.class_of(&level.program, entity)].keys;
    Some((
        entity,
        *keys.iter().find(|&&key| {
            schema.keys[key].name == name && schema.has_key(world.level(&level.program), key)
        })?,
    ))
}

impl Tracker {
    /// Looks for what the last instruction has changed in silence.
    pub(super) fn notice_silent_changes(&mut self, level: &Level, world: &World, is_new: bool) {
        let program = &level.program;
        if let Some((entity, origin)) = self.silent.newest.take()
            && world.is_readable(entity)
        {
            for class in program.schema.lineage(world.class_of(program, entity)) {
                let name = program.schema.classes[class].name.clone();
                self.latest.insert(Latest::Members(name), origin.clone());
            }
        }
        while let Some((_, removal)) = self.silent.dying.pop_if(|last| !world.exists(last.0)) {
            self.last_change = removal;
            self.silent.is_in_doubt = true;
        }
        self.notice_reentry(level, world);
        // First values are no changes.
        let is_first = is_new
            || world.is_loading() && self.stack.events.is_empty() && self.silent.reentry.is_none();
        let is_offset = matches!(self.silent.value, Some(Value::Vec3(_)));
        if std::mem::take(&mut self.silent.is_in_doubt) || is_first || is_offset {
            let value = self.silent.read(level, world);
            let is_told = std::mem::take(&mut self.silent.is_written) || is_first;
            if let (Some((id, name)), Some(old), Some(new)) =
                (&self.silent.watched, self.silent.value.take(), &value)
                && old != *new
                && !is_told
            {
                self.latest.insert(Latest::Write(*id, name.clone()), self.last_change.clone());
                self.note_part([&old, new], self.last_change.clone());
            }
            self.silent.value = value;
        }
    }

    fn notice_reentry(&mut self, level: &Level, world: &World) {
        if world.wants_reenter() && self.silent.request.is_none() {
            self.silent.request = Some(self.cause_at(self.depth));
        }
        let was_reentering =
            std::mem::replace(&mut self.silent.is_reentering, world.has_reentered());
        if world.has_reentered() && !was_reentering {
            self.tick = world.now();
            let request = self.silent.request.take().unwrap_or_default();
            let flags = level.program.schema.world_keys().map(|(_, key)| key);
            let kept = flags.filter(|key| key.role.carries_over());
            let reentry = Reentry {
                origin: self.node(NodeKind::Reentry, request),
                kept: kept.map(|key| key.name.clone()).collect(),
                is_loading: true,
            };
            self.latest.retain(|kind, _| reentry.keeps(kind));
            self.last_change = reentry.origin.clone();
            self.begin_chain(reentry.origin.clone());
            self.silent.reentry = Some(reentry);
        }
        if let Some(reentry) = self.silent.reentry.as_mut().filter(|reentry| reentry.is_loading) {
            reentry.is_loading = world.is_loading();
            self.silent.is_in_doubt = true;
        }
    }
}
