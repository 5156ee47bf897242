//! Parts and their owners. A placed one holds exactly its own in its keys, so instances stay apart.

use super::Object;
use super::analysis::{Analysis, Val};
use super::bound::Bound;
use super::dependence::{NOTHING, Resource};
use super::places::{Aspect, Pin, Port, Signal};
use super::sites::Effect;
use super::value_set::{Atom, ValueSet};
use crate::check::tree::Expr;
use crate::digraph::Node;
use crate::program::{FnId, KeyId, Part, Roles};

impl<'a> Analysis<'a> {
    /// Makes a part, if its owner is made and its `if` holds.
    fn make_part(&mut self, [owner, object]: [Object; 2], part: &Part, condition: Option<FnId>) {
        let mut held = Val::fixed(object);
        if let Some(row) = self.schema.row(self.code.class_of(object)) {
            // A placed owner's list has its members from the start.
            held.values = match self.code.placed(owner) {
                Some(_) => ValueSet::default(),
                None => held.values.with_length(Bound::of(row.members.len() as f64)),
            };
        }
        if let Some(condition) = condition {
            let holds = self.ask(owner, condition);
            self.mark(object.at(Aspect::Exists), holds);
            held = Val { node: holds, values: held.values.or(&Atom::None.into()) };
        }
        let [exists, owner_exists] = [object, owner].map(|it| self.node(it.at(Aspect::Exists)));
        self.need(exists, owner_exists);
        self.write(owner.at(Aspect::Key(self.schema.keys[part.key].home)), &held);
        self.write(object.at(Aspect::Key(self.schema.keys[part.outer].home)), &Val::fixed(owner));
    }

    /// What decides a part's `if`. It runs apart from the code that makes the owner.
    fn ask(&mut self, owner: Object, condition: FnId) -> Node {
        let port = Port::Function(condition);
        let roles = match self.code.placed(owner) {
            Some(_) => Roles::alone(Val::fixed(Object::WORLD)).passed_to(Val::fixed(owner)),
            None => self.walk.roles().sent_to(Val::fixed(owner)),
        };
        self.send(owner, port, &self.walk.signal(roles));
        self.node(owner.port(port, Pin::Result))
    }

    /// A placed part is missing whenever its owner may be.
    pub fn load_part(&mut self, object: Object, owner: Object) {
        let Some(part) = self.schema.part(self.code.class_of(object)) else { return };
        let condition = self.code.placed(object).and_then(|placed| placed.condition);
        self.make_part([owner, object], part, condition);
        if self.is_marked(owner.at(Aspect::Exists)) {
            self.mark(object.at(Aspect::Exists), NOTHING);
        }
    }

    /// `signal` is the one that starts the owner.
    pub fn spawn_parts(&mut self, code: &'a Expr, owner: Object, signal: &Signal) {
        let schema = self.schema;
        for &class in &schema.classes[self.code.class_of(owner)].parts {
            let Some(part) = schema.part(class) else { continue };
            let object = self.code.spawned(class);
            let (copies, pace) = (schema.copies(class), self.walk.pace);
            let mut conditions =
                Vec::from_iter((0..copies).map(|at| schema.part_condition(class, at)));
            conditions.dedup();
            for condition in conditions {
                self.make_part([owner, object], part, condition);
            }
            self.walk.pace = pace.times(copies.into());
            let exists = self.node(object.at(Aspect::Exists));
            self.backlog(Resource::Entities(object), self.walk.pace, f64::INFINITY, exists);
            self.site(code, Effect::Spawn, &object.into());
            self.add_spawned(object);
            let roles = signal.roles.clone().passed_to(Val::fixed(object));
            let signal = Signal { roles, pace: signal.pace.times(copies.into()), ..signal.clone() };
            if let Some(row) = schema.row(class) {
                self.give_variable(object, row, &signal);
            }
            self.start(object, &schema.classes[class].setup, &signal);
            self.spawn_parts(code, object, &signal);
            self.walk.pace = pace;
        }
    }

    /// A key that is left out of a search goes back to `none`, so code that follows a link to a part
    /// or an owner would fault.
    pub fn keep_links(&mut self, holders: &ValueSet, key: KeyId) {
        if !self.schema.keys[key].role.is_link() {
            return;
        }
        for &holder in holders.objects() {
            let link = self.read_key(holder, key).0;
            self.seed(link.node);
        }
    }

    /// The parts that go with an entity, each with what decides that: the key that holds it, which
    /// depends on whatever removes the entity.
    pub fn parts_of(&mut self, owner: Object) -> Vec<(Object, Node)> {
        let (schema, mut found) = (self.schema, vec![]);
        let classes = &schema.classes[self.code.class_of(owner)].parts;
        for part in classes.iter().filter_map(|&class| schema.part(class)) {
            let held = self.read_key(owner, part.key).0;
            found.extend(held.values.objects().iter().map(|&object| (object, held.node)));
        }
        found
    }
}
