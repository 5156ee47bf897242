//! The slice that leaves nothing out. It rests on no analysis, so the others are tested against it.

use rustc_hash::FxHashMap;

use super::Slice;
use crate::check::tree::{Expr, ExprKind};
use crate::flow::Code;
use crate::id::enumerate;
use crate::limits::Limits;
use crate::program::{Builtin, FnId, Home, HostId, InputId, Intrinsic, KeyRole, PlacedId};
use crate::runtime::snapshot::{Clock, Origin, Part, Plan, Recipient, UsedRoles};
use crate::value::{ClassId, TypeId};

const BOTH: UsedRoles = UsedRoles { caller: true, activator: true };

/// What the code of the entities that can exist mentions anywhere.
#[derive(Default)]
struct Mentions {
    spawned: Vec<ClassId>,
    hosts: Vec<HostId>,
    now: bool,
    ids: bool,
}

impl Slice {
    /// Only the tick and the ids are left out, if no code could tell them.
    pub fn whole(code: Code, limits: &Limits) -> Self {
        let schema = code.schema;
        let mut functions: FxHashMap<ClassId, Vec<FnId>> = FxHashMap::default();
        for (id, function) in enumerate::<FnId, _>(&schema.functions) {
            functions.entry(function.class).or_default().push(id);
        }
        let mentions = Mentions::of(code, functions.clone());
        let placed =
            enumerate::<PlacedId, _>(&schema.placed).map(|(id, it)| (Origin::Placed(id), it.class));
        let spawned = mentions.spawned.iter().map(|&class| (Origin::Spawned, class));
        let (mut parts, mut actions) = (vec![], vec![]);
        for (origin, class) in placed.chain(spawned) {
            let own = schema.lineage(class).filter_map(|class| functions.get(&class)).flatten();
            let mut part = Part {
                has_state: true,
                cancels: true,
                overlaps: true,
                handlers: own.map(|&function| (function, BOTH)).collect(),
                ..Part::new(origin, class)
            };
            for &key in &schema.classes[class].keys {
                if key != Builtin::Id.key() && schema.keys[key].role != KeyRole::Variable {
                    part.keep(schema, key, false, true);
                }
            }
            parts.push(part);
            let mut tried = vec![];
            for handler in schema.all_handlers(class).filter(|handler| handler.action.is_some()) {
                if !tried.contains(&(handler.input, true)) {
                    tried.push((handler.input, true));
                }
            }
            actions.push(tried);
        }
        let recipients = enumerate::<InputId, _>(&schema.inputs).map(|(input, signature)| {
            let args = vec![true; schema.types.members(signature.params).len()];
            let recipient = |part| Recipient { part, needs: BOTH, args: args.clone() };
            (input, (0..parts.len()).map(recipient).collect())
        });
        let plan = Plan {
            recipients: recipients.collect(),
            parts,
            clock: if mentions.now { Clock::EXACT } else { Clock::default() },
            tick_marks: vec![],
            has_ids: mentions.ids,
            has_space: true,
            may_reenter: true,
        };
        Self {
            plan,
            actions,
            is_timed: true,
            hosts: mentions.hosts,
            footprints: FxHashMap::default(),
            polls_host: true,
            risks: FxHashMap::default(),
            limits: limits.clone(),
        }
    }
}

impl Mentions {
    fn of(code: Code, mut unread: FxHashMap<ClassId, Vec<FnId>>) -> Self {
        let mut mentions = Self::default();
        let mut pending = Vec::from_iter(code.schema.placed.iter().map(|placed| placed.class));
        while let Some(class) = pending.pop() {
            let known = mentions.spawned.len();
            for function in
                code.schema.lineage(class).filter_map(|class| unread.remove(&class)).flatten()
            {
                mentions.read(code, &code.bodies[function.index()].code);
            }
            pending.extend(&mentions.spawned[known..]);
        }
        mentions
    }

    fn add_spawned(&mut self, code: Code, class: ClassId) {
        if !self.spawned.contains(&class) {
            self.spawned.push(class);
            for &part in &code.schema.classes[class].parts {
                self.add_spawned(code, part);
            }
        }
    }

    fn read(&mut self, code: Code, body: &Expr) {
        let (schema, mut printed) = (code.schema, vec![]);
        body.walk(&mut |expr| match &expr.kind {
            ExprKind::Spawn { class, .. } => self.add_spawned(code, *class),
            ExprKind::Host { host, .. }
                if expr.ty != TypeId::VOID && !self.hosts.contains(host) =>
            {
                self.hosts.push(*host)
            }
            ExprKind::Now => self.now = true,
            ExprKind::ById(_) | ExprKind::Intrinsic { op: Intrinsic::GetKey, .. } => {
                self.ids = true
            }
            ExprKind::Key { key, .. } => {
                self.ids |= schema.keys[*key].home == Home::Builtin(Builtin::Id)
            }
            ExprKind::Intrinsic { op: Intrinsic::Print, args } => printed.push(args[0].span),
            // An entity without a name prints as its id.
            ExprKind::Concat(parts) if !printed.contains(&expr.span) => {
                self.ids |= parts.iter().any(|part| schema.types.holds_entities(part.ty));
            }
            _ => {}
        });
    }
}
