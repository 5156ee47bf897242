//! Lays out each class, and builds its dispatch tables for each of its states.

use std::num::NonZero;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use tickwire_vm::sort::SharedSort;

use crate::id::enumerate;
use crate::program::{
    Class, ClassLayout, FnId, Home, OutputId, Pc, Program, Schema, StateId, Table, Tick, Vtable,
    VtableId,
};
use crate::value::ClassId;

type Ordered<V> = IndexMap<u32, V, FxBuildHasher>;

pub fn build(program: &mut Program) {
    let schema = &program.schema;

    program.layouts = schema.classes.iter().map(|class| layout(schema, class)).collect();
    program.state_vtables = vec![0; schema.states.len()];
    for class in &schema.classes {
        for (position, state) in (1..).zip(&class.states) {
            program.state_vtables[state.index()] = position;
        }
    }
    let order = bases_first(schema);
    for (rank, class) in (0..).zip(&order) {
        program.layouts[class.index()].family = rank..rank + 1;
    }
    for class in order.iter().rev() {
        if let Some(base) = schema.classes[*class].base {
            let end = program.layouts[class.index()].family.end;
            let family = &mut program.layouts[base.index()].family;
            family.end = family.end.max(end);
        }
    }
    for class in order {
        add_vtables(program, class);
    }
}

fn layout(schema: &Schema, class: &Class) -> ClassLayout {
    let mut references = vec![];
    for key in class.keys.iter().map(|&key| &schema.keys[key]) {
        if let Home::Slot(at) = key.home {
            let inside = &schema.types.layout(key.ty).references;
            references.extend(inside.iter().map(|&offset| at + u32::from(offset)));
        }
    }
    ClassLayout { references, ..ClassLayout::default() }
}

/// Each class is followed by all of its subclasses.
fn bases_first(schema: &Schema) -> Vec<ClassId> {
    let mut subclasses = vec![vec![]; schema.classes.len()];
    for (id, class) in enumerate::<ClassId, _>(&schema.classes) {
        if let Some(base) = class.base {
            subclasses[base.index()].push(id);
        }
    }
    let (mut order, mut pending) = (vec![], vec![ClassId::ENTITY]);
    while let Some(class) = pending.pop() {
        order.push(class);
        pending.extend(&subclasses[class.index()]);
    }
    order
}

fn add_vtables(program: &mut Program, id: ClassId) {
    let root = VtableId::from(program.vtables.len());
    program.layouts[id.index()].root = root;
    let class = &program.schema.classes[id];
    let states: Vec<_> = [None].into_iter().chain(class.states.iter().copied().map(Some)).collect();
    // Most entities with a class of their own add only listeners, and share their base's tables.
    let shared = class.base.filter(|&base| {
        let adds_code = class.handlers.len()
            + class.reactions.len()
            + class.timeouts.len()
            + class.methods.len()
            > 0;
        !adds_code && class.states.len() == program.schema.classes[base].states.len()
    });
    let memories = program.schema.histories(id).filter_map(|(state, key)| {
        let Home::Slot(at) = program.schema.keys[key].home else { return None };
        Some((program.state_vtable(root, state), at))
    });
    let memories: FxHashMap<_, _> = memories.collect();
    let has_history = !memories.is_empty();
    program.layouts[id.index()].memories = memories;
    let members = shared.is_none().then(|| Members::of(program, id));
    for (position, &state) in states.iter().enumerate() {
        let tables = match (&members, shared) {
            (Some(members), _) => members.tables(program, state),
            (_, base) => {
                let base = &program.layouts[base.unwrap_or_default().index()];
                program.vtables[VtableId::from(base.root.index() + position)]
            }
        };
        let outer = state.and_then(|state| program.schema.states[state].parent);
        program.vtables.push(Vtable {
            class: id,
            state,
            depth: program.schema.enclosing(state).count() as u16,
            root,
            outer: outer.map_or(root, |outer| program.state_vtable(root, outer)),
            leaf: program.vtables.len().into(),
            has_history,
            ..tables
        });
    }
    // An inner state is listed after its outer one, so going backwards the first inner state wins.
    for vtable in (root.index() + 1..program.vtables.len()).rev().map(VtableId::from) {
        let Vtable { outer, leaf, .. } = program.vtables[vtable];
        program.vtables[outer].leaf = leaf;
        let stays = |vtable| program.reactions(vtable, OutputId::ON_TRIGGER_STAY).is_empty();
        let differs = stays(vtable) != stays(root);
        program.layouts[id.index()].stays_in_states |= differs;
    }
}

/// A class's code, inherited code included, by the state in which it is written.
struct Members {
    /// Each is an input or output, its place in the order of lookup or of running, and its code.
    inputs: FxHashMap<Option<StateId>, Vec<(u32, usize, Pc)>>,
    reactions: FxHashMap<Option<StateId>, Vec<(u32, usize, Pc)>>,
    methods: Table,
}

impl Members {
    fn of(program: &mut Program, class: ClassId) -> Self {
        let schema = &program.schema;
        let lineage: Vec<&Class> = schema.lineage(class).map(|id| &schema.classes[id]).collect();
        let file = |all: &mut FxHashMap<_, Vec<_>>, id, order, function: FnId| {
            let state = schema.functions[function].state;
            all.entry(state).or_default().push((id, order, program.entry(function)));
        };
        let (mut inputs, mut reactions) = Default::default();
        let mut methods = Ordered::default();
        for (distance, class) in lineage.iter().enumerate() {
            for handler in &class.handlers {
                file(&mut inputs, handler.input.0, distance, handler.function);
            }
            for &(method, function) in &class.methods {
                methods.entry(method.0).or_insert(program.entry(function));
            }
        }
        for (order, reaction) in schema.own_reactions(class).enumerate() {
            file(&mut reactions, reaction.output.0, order, reaction.function);
        }
        let methods = Table::new(&mut program.cells, &Vec::from_iter(methods));
        Self { inputs, reactions, methods }
    }

    /// A vtable with only its tables filled in.
    fn tables(&self, program: &mut Program, state: Option<StateId>) -> Vtable {
        let mut inputs: Ordered<(usize, Pc)> = Ordered::default();
        let mut reactions: Ordered<Vec<(usize, Pc)>> = Ordered::default();
        let level = program.schema.level_of_state(state);
        let applies = |&&(.., pc): &&(u32, usize, Pc)| {
            level.is_none()
                || program.schema.has_function(level, program.sites[pc as usize].function)
        };
        for around in program.schema.enclosing(state).map(Some).chain([None]) {
            for &(input, distance, pc) in
                self.inputs.get(&around).into_iter().flatten().filter(applies)
            {
                let best = inputs.entry(input).or_insert((distance, pc));
                if distance < best.0 {
                    *best = (distance, pc);
                }
            }
            for &(output, order, pc) in
                self.reactions.get(&around).into_iter().flatten().filter(applies)
            {
                let is_own_only = [OutputId::ON_ENTER.0, OutputId::ON_EXIT.0].contains(&output);
                if around == state || !is_own_only {
                    reactions.entry(output).or_default().push((order, pc));
                }
            }
        }
        let ticks = reactions.get(&OutputId::ON_TICK.0).cloned().unwrap_or_default();
        let entries = reactions.get(&OutputId::ON_ENTER.0).cloned().unwrap_or_default();
        let mut runs = vec![];
        for (output, mut run) in reactions {
            run.shared_sort();
            program.responders.push(run.len() as u32);
            runs.push((output, program.responders.len() as u32));
            program.responders.extend(run.iter().map(|&(_, pc)| pc));
        }
        let inputs: Vec<_> = inputs.into_iter().map(|(input, (_, pc))| (input, pc)).collect();
        Vtable {
            inputs: Table::new(&mut program.cells, &inputs),
            reactions: Table::new(&mut program.cells, &runs),
            methods: self.methods,
            ticks: !ticks.is_empty(),
            only_entry: if let [(_, pc)] = entries[..] { NonZero::new(pc) } else { None },
            only_tick: if let [(_, pc)] = ticks[..] {
                Some(Tick { pc, depth: program.state_depth(pc), group: None })
            } else {
                None
            },
            ..Vtable::default()
        }
    }
}
