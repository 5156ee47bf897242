//! Handlers that only set keys as the level loads. What they stored in a real load stands for their
//! code, so a link that is worked out from geometry reaches no further than it does in a play.

use rustc_hash::FxHashMap;

use super::analysis::{Analysis, Val};
use super::set::Set;
use super::value_set::ValueSet;
use super::{Code, Object};
use crate::check::tree::{Expr, ExprKind};
use crate::program::{FnId, FnKind, Intrinsic, KeyId, OutputId};
use crate::value::Value;

/// By entity and handler, what it has stored in a load that goes the same way in every play.
#[derive(Default)]
pub struct Loaded {
    pub stores: FxHashMap<(Object, FnId), Vec<Stored>>,
    /// By function: whether its stores stand for it.
    pub is_replaced: Vec<bool>,
}

pub struct Stored {
    pub owner: Object,
    pub key: KeyId,
    pub value: Value,
    /// Those that are anywhere in the value.
    pub entities: Vec<Object>,
}

impl Loaded {
    /// It has no stores yet.
    pub fn new(code: Code) -> Self {
        let is_replaced = (0..code.bodies.len())
            .map(|index| opening_code(code, index.into()).is_some_and(|it| only_stores(code, it)));
        Self { stores: FxHashMap::default(), is_replaced: is_replaced.collect() }
    }
}

/// The code of an `OnSpawn` or a `when true`, which a placed entity runs just once, in the load.
fn opening_code<'a>(code: Code<'a>, function: FnId) -> Option<&'a Expr> {
    let (info, whole) = (&code.schema.functions[function], &code.bodies[function.index()].code);
    if info.state.is_some() {
        return None;
    }
    if let ExprKind::When { condition, body } = &whole.kind {
        return matches!(condition.kind, ExprKind::Const(Value::Bool(true))).then_some(body);
    }
    (info.kind == FnKind::Reaction(OutputId::ON_SPAWN)).then_some(whole)
}

/// Whether some code, with all that it may call, has no effect but on keys.
fn only_stores(code: Code, start: &Expr) -> bool {
    let (mut pending, mut called) = (vec![start], vec![]);
    while let Some(expr) = pending.pop() {
        if does_more_than_store(&expr.kind) {
            return false;
        }
        let mut callees = vec![];
        if let ExprKind::Call { function, .. } = expr.kind {
            callees.push(function);
        } else if let ExprKind::Method { ref receiver, method, .. } = expr.kind {
            let base = code.schema.types.entity_class(receiver.ty);
            let classes = (0..code.schema.classes.len()).map(Into::into);
            let classes =
                classes.filter(|&it| base.is_none_or(|base| code.schema.is_subclass(it, base)));
            callees.extend(classes.filter_map(|class| code.schema.method(class, method)));
        }
        for function in callees {
            if !called.contains(&function) {
                called.push(function);
                pending.push(&code.bodies[function.index()].code);
            }
        }
        expr.each_child(&mut |child| pending.push(child));
    }
    true
}

fn does_more_than_store(kind: &ExprKind) -> bool {
    use ExprKind::*;
    match kind {
        // A key that is given `now` holds a moment, which its number does not show.
        Now
        | Super { .. }
        | Host { .. }
        | Fire(_)
        | Emit { .. }
        | Spawn { .. }
        | Remove(_)
        | Goto(_)
        | Wait(_)
        | WaitUntil { .. }
        | Every { .. }
        | When { .. }
        | Listen { .. }
        | Wire(_)
        | Unwire { .. }
        | SpendWire => true,
        ExprKind::Intrinsic { op, .. } => {
            use self::Intrinsic::{Cancel, Change, Ignore, Reenter};
            matches!(op, Cancel | Change | Ignore | Reenter)
        }
        Error
        | Const(_)
        | Local(_)
        | This
        | Caller
        | Activator
        | Placed(_)
        | ById(_)
        | Key { .. }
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
        | Assign { .. }
        | If { .. }
        | While { .. }
        | ForRange { .. }
        | ForEach { .. }
        | Break
        | Continue
        | Return(_)
        | Fail(_)
        | Call { .. }
        | Method { .. }
        | Nearest { .. } => false,
    }
}

impl Analysis<'_> {
    /// Makes the stores that stand for a handler of the load, if any do.
    pub fn replay_load(&mut self, object: Object, function: FnId) -> bool {
        let loaded = self.loaded.filter(|loaded| loaded.is_replaced[function.index()]);
        let Some(loaded) = loaded.filter(|_| self.code.placed(object).is_some()) else {
            return false;
        };
        for stored in loaded.stores.get(&(object, function)).into_iter().flatten() {
            let key = &self.schema.keys[stored.key];
            let values = ValueSet::constant(&self.schema.types, key.ty, &stored.value)
                .with_objects(Set::from_iter(stored.entities.iter().copied()));
            self.write_key(stored.owner, key.home, &Val::fixed(values), true);
        }
        true
    }
}
