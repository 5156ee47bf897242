//! How far the effects of code can reach, with all that it calls.

use rustc_hash::FxHashMap;

use crate::check::tree::{Body, Expr, ExprKind, Intrinsic};
use crate::id::enumerate;
use crate::program::{FnId, Home, MethodId, PlacedId, Schema};
use crate::value::ClassId;

/// Each is true unless it surely is not.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Reach {
    /// It uses another entity's keys, changes a flag, or runs a handler. A `goto` does not count.
    pub others: bool,
    /// It changes a key that holds a string, list or map.
    pub heap_keys: bool,
}

impl Reach {
    const ANYWHERE: Self = Self { others: true, heap_keys: true };

    fn and(self, other: Self) -> Self {
        Self { others: self.others | other.others, heap_keys: self.heap_keys | other.heap_keys }
    }
}

/// What the compiler knows about all of a level's functions at once.
pub struct Functions {
    pub overrides: FxHashMap<MethodId, Vec<FnId>>,
    reaches: Vec<Reach>,
    /// Of all that is called, unless it reaches nowhere.
    callees: FxHashMap<Callee, Reach>,
}

impl Functions {
    pub fn new(schema: &Schema, bodies: &[Body]) -> Self {
        let overrides = schema.overrides();
        let mut reaches = vec![];
        let mut callers = FxHashMap::<Callee, Vec<FnId>>::default();
        for (id, body) in enumerate::<FnId, _>(bodies) {
            let note = |callee| callers.entry(callee).or_default().push(id);
            reaches.push(own_reach(schema, id, &body.code, note));
        }
        let methods =
            overrides.iter().flat_map(|(&method, all)| all.iter().map(move |&it| (it, method)));
        let methods = FxHashMap::from_iter(methods);
        let mut pending = Vec::from_iter(enumerate::<FnId, _>(bodies).map(|(id, _)| id));
        let mut callees = FxHashMap::<Callee, Reach>::default();
        while let Some(id) = pending.pop() {
            let (reach, method) = (reaches[id.index()], methods.get(&id).copied());
            for callee in method.map(Callee::Method).into_iter().chain([Callee::Function(id)]) {
                let Some(callers) = callers.get(&callee) else { continue };
                let known = callees.entry(callee).or_default();
                if known.and(reach) != *known {
                    *known = known.and(reach);
                    for &caller in callers {
                        reaches[caller.index()] = reaches[caller.index()].and(reach);
                    }
                    pending.extend(callers);
                }
            }
        }
        Self { overrides, reaches, callees }
    }

    pub fn reach(&self, function: FnId) -> Reach {
        self.reaches[function.index()]
    }

    /// That of a part of a function.
    pub fn reach_of(&self, schema: &Schema, function: FnId, code: &Expr) -> Reach {
        let mut called = Reach::default();
        let note =
            |callee| called = called.and(self.callees.get(&callee).copied().unwrap_or_default());
        own_reach(schema, function, code, note).and(called)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Callee {
    Function(FnId),
    Method(MethodId),
}

/// Leaves out what the code calls, and tells `note` of that.
fn own_reach(schema: &Schema, function: FnId, code: &Expr, mut note: impl FnMut(Callee)) -> Reach {
    use ExprKind::*;
    let is_in_world = schema.functions[function].class == ClassId::WORLD;
    let beyond = |entity: &Expr| Reach {
        others: !matches!(entity.bare().kind, This | Placed(PlacedId::WORLD)),
        heap_keys: false,
    };
    let change = |mut place: &Expr| loop {
        match &place.bare().kind {
            Field { base, .. } | Index { base, .. } => place = base,
            Local(_) => return Reach::default(),
            Key { entity, key } => {
                let key = &schema.keys[*key];
                let is_own = matches!(entity.bare().kind, This) && !is_in_world;
                // A store to a built-in key may move, wake or rename others.
                let is_built_in = matches!(key.home, Home::ORIGIN | Home::Builtin(_));
                let heap_keys = !schema.types.layout(key.ty).references.is_empty();
                return Reach { others: !is_own || is_built_in, heap_keys };
            }
            _ => return Reach::ANYWHERE,
        }
    };
    let mut reach = Reach::default();
    code.walk(&mut |expr| {
        reach = reach.and(match &expr.kind {
            Key { entity, .. } => beyond(entity),
            Assign { place, .. } => change(place),
            Intrinsic { op, args } if op.edits_place() => change(&args[0]),
            Intrinsic { op: self::Intrinsic::Change, .. } => Reach::ANYWHERE,
            Intrinsic { op, .. } => {
                Reach { others: op.reads_world() || op.has_effect(), heap_keys: false }
            }
            Nearest { .. } => Reach { others: true, heap_keys: false },
            Call { receiver, function, .. } => {
                note(Callee::Function(*function));
                beyond(receiver)
            }
            Method { receiver, method, .. } => {
                note(Callee::Method(*method));
                beyond(receiver)
            }
            Goto(_) | Wait(_) | WaitUntil { .. } => Reach { others: false, heap_keys: true },
            Super { .. }
            | Host { .. }
            | Fire(_)
            | Emit { .. }
            | Spawn { .. }
            | Remove(_)
            | Every { .. }
            | When { .. }
            | Listen { .. }
            | Wire(_)
            | Unwire(_)
            | SpendWire => Reach::ANYWHERE,
            Error
            | Const(_)
            | Local(_)
            | This
            | Caller
            | Activator
            | Now
            | Placed(_)
            | ById(_)
            | Field { .. }
            | Index { .. }
            | FlagRef(_)
            | FlagValue(_)
            | Compose(_)
            | List(_)
            | Map(_)
            | Concat(_)
            | Convert(_)
            | Unary { .. }
            | Binary { .. }
            | HasValue(_)
            | Bind { .. }
            | Is { .. }
            | InState { .. }
            | Block(_)
            | Let { .. }
            | If { .. }
            | While { .. }
            | ForRange { .. }
            | ForEach { .. }
            | Break
            | Continue
            | Return(_)
            | Fail(_) => Reach::default(),
        });
    });
    reach
}
