//! The typed tree. Names are resolved, conversions are explicit, and statements are expressions
//! of type `Void`. `match`, `assert`, `??`, `?.`, `as`, guards, `once` and most lambdas have been
//! rewritten into what is here.

use crate::id::define_id;
use crate::program::{
    FnId, HostId, InputId, KeyId, MethodId, OutputId, PlacedId, ReactionId, StateId,
};
use crate::syntax::Span;
use crate::syntax::ast::{BinaryOp, UnaryOp};
use crate::value::{ClassId, TypeId, Value};

define_id!(LocalId => Local);

/// The mask of x, y and z.
pub const ALL_AXES: u8 = 7;

/// The code of one [`crate::program::Function`].
#[derive(Clone, Debug)]
pub struct Body {
    /// The parameters come first.
    pub locals: Vec<Local>,
    /// Of type `Void`. A result leaves through `Return`, on every path.
    pub code: Expr,
}

#[derive(Clone, Debug)]
pub struct Local {
    /// Empty for one that the checker made up.
    pub name: String,
    pub ty: TypeId,
    /// Whether it is assigned, or changed in place, after it is bound.
    pub mutable: bool,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: TypeId,
    pub span: Span,
}

/// Operands are evaluated in the order written here. A *place* is a `Local`, `Key` or
/// `FlagValue`, or a `Field` or `Index` of a place.
#[derive(Clone, Debug)]
pub enum ExprKind {
    /// Already reported. A level that has one is never compiled.
    Error,
    /// `Value::None` is the zero of any type. A value that is there stands for itself in an
    /// optional type too. It holds no entity.
    Const(Value),
    Local(LocalId),
    This,
    Caller,
    Activator,
    Now,
    /// `world` is one too.
    Placed(PlacedId),
    /// `#12`, which is `none` if there is no such entity of this class.
    ById(u32),
    /// A flag is a key of `world`. The entity's type may be optional: `none` faults.
    Key {
        entity: Box<Expr>,
        key: KeyId,
    },
    /// The slots of a struct's field, a vector's axis or a shape's corner.
    Field {
        base: Box<Expr>,
        offset: u16,
    },
    /// Of a list or a map. What is missing faults, but assigning to a map adds it.
    Index {
        base: Box<Expr>,
        index: Box<Expr>,
    },
    FlagRef(KeyId),
    /// `f.value`
    FlagValue(Box<Expr>),
    /// A vector or a struct: every part, each with the offset of its slots.
    Compose(Vec<(u16, Expr)>),
    List(Vec<Expr>),
    Map(Vec<(Expr, Expr)>),
    /// Values of any type, printed into one string.
    Concat(Vec<Expr>),
    /// From the operand's type to this one, in one of these steps:
    /// int to float; float to int; float to vec3; `T` to `T?`; entity to target; string to target
    /// and back; string to int, float or vec3, as map text; or between types with the same slots,
    /// such as enum and int, or two classes.
    Convert(Box<Expr>),
    Unary {
        op: UnaryOp,
        operand: Box<Expr>,
    },
    /// Both sides have the same slots, but that a float may stand beside a vec3. `+` also joins
    /// strings and lists. Any type has `==`; numbers and strings have an order. Never `OrElse`.
    Binary {
        op: BinaryOp,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// Whether an optional, entity, target, shape or flag reference is other than `none`.
    HasValue(Box<Expr>),
    /// The same, and gives the local the value without its `?`. It is the whole condition of an
    /// `If` branch or a `While`, and the local lasts through the body.
    Bind {
        local: LocalId,
        value: Box<Expr>,
    },
    /// False for `none`, as is `InState`.
    Is {
        entity: Box<Expr>,
        class: ClassId,
    },
    InState {
        entity: Box<Expr>,
        state: StateId,
    },

    /// Unless its type is `Void`, the last one is its value, or leaves by a jump.
    Block(Vec<Expr>),
    /// Stands directly in a `Block`, and lasts to its end.
    Let {
        local: LocalId,
        value: Box<Expr>,
    },
    /// `op` takes operands as in `Binary`. `axes` (x is 1, y 2, z 4) limits a change to a vec3,
    /// and is otherwise [`ALL_AXES`].
    Assign {
        place: Box<Expr>,
        op: Option<BinaryOp>,
        axes: u8,
        value: Box<Expr>,
    },
    /// If it has a value, so has each branch that does not leave by a jump.
    If {
        branches: Vec<(Expr, Expr)>,
        otherwise: Option<Box<Expr>>,
    },
    While {
        condition: Box<Expr>,
        body: Box<Expr>,
    },
    ForRange {
        local: LocalId,
        start: Box<Expr>,
        end: Box<Expr>,
        inclusive: bool,
        body: Box<Expr>,
    },
    /// Walks a list or map as it was at the start. `key` is a list's index or a map's key.
    ForEach {
        key: Option<LocalId>,
        item: LocalId,
        over: Box<Expr>,
        body: Box<Expr>,
    },
    Break,
    Continue,
    Return(Option<Box<Expr>>),
    /// A fault with this string as its message.
    Fail(Box<Expr>),

    /// This very function: a top-level `fn`, with `world` as receiver, or `super.f()`.
    Call {
        receiver: Box<Expr>,
        function: FnId,
        args: Vec<Expr>,
    },
    /// The override that the receiver's class has.
    Method {
        receiver: Box<Expr>,
        method: MethodId,
        args: Vec<Expr>,
    },
    /// The next handler of the input that is running, if there is one.
    Super {
        input: InputId,
        args: Vec<Expr>,
    },
    Host {
        host: HostId,
        args: Vec<Expr>,
    },
    Intrinsic {
        op: Intrinsic,
        args: Vec<Expr>,
    },
    /// The class is that of the result. The filter is pure.
    Nearest {
        point: Box<Expr>,
        radius: Box<Expr>,
        filter: Option<(LocalId, Box<Expr>)>,
    },

    Fire(Box<Fire>),
    Emit {
        source: Box<Expr>,
        output: OutputId,
        args: Vec<Expr>,
    },
    Spawn {
        class: ClassId,
        keys: Vec<(KeyId, Expr)>,
    },
    /// An entity, or every match of a target.
    Remove(Box<Expr>),
    Goto(StateId),
    Wait(Box<Expr>),
    WaitUntil {
        condition: Box<Expr>,
        within: Option<Box<Expr>>,
    },
    /// The whole body of a function, as is `When`. `Return` ends one run.
    Every {
        period: Box<Expr>,
        body: Box<Expr>,
    },
    When {
        condition: Box<Expr>,
        body: Box<Expr>,
    },
    /// Makes `self` react to an output of an entity, or of each match of a target. A reaction in
    /// an entity's own body, outside any state, listens to `This`, unless its output is `OnSpawn`
    /// or `OnTick`: so it takes its turn among other listeners in the order written.
    Listen {
        source: Box<Expr>,
        reaction: ReactionId,
    },
    Wire(Box<Wire>),
    /// It has only its two ends.
    Unwire(Box<Wire>),
    /// In a [`Wire::closure`], after its guard: spends one of the wire's `times`.
    SpendWire,
}

#[derive(Clone, Debug)]
pub struct Fire {
    /// An entity, optional or not, or a target.
    pub target: Expr,
    pub input: InputId,
    pub args: Vec<Expr>,
    pub delay: Option<Expr>,
    pub activator: Option<Expr>,
    /// Whether it is sent in the name of `caller` rather than `self`. So is a listener's wire, a
    /// run-time wire, and a command, whose `caller` is `none`.
    pub relayed: bool,
}

/// `wire source.Output -> target.Input`
#[derive(Clone, Debug)]
pub struct Wire {
    pub source: Expr,
    pub output: OutputId,
    pub target: Expr,
    pub input: InputId,
    pub delay: Option<Expr>,
    pub times: Option<Expr>,
    /// For a wire with a guard, arguments or `by`, or whose target is no entity: a function that
    /// does the firing, and the locals that it captures. Its parameters are the output's, then
    /// the target, then the delay (zero if there is none), then the captures.
    pub closure: Option<(FnId, Vec<LocalId>)>,
}

pub use crate::program::Intrinsic;

/// One list of the children serves for both kinds of reference.
macro_rules! each_child {
    ($visit:ident, $kind:expr, $($borrow:tt)+) => {{
        use ExprKind::*;
        match $($borrow)+ $kind {
            Error | Const(_) | Local(_) | This | Caller | Activator | Now | Placed(_) | ById(_)
            | FlagRef(_) | Break | Continue | Goto(_) | SpendWire | Return(None) => {}
            Key { entity: only, .. }
            | Field { base: only, .. }
            | FlagValue(only)
            | Convert(only)
            | Unary { operand: only, .. }
            | HasValue(only)
            | Bind { value: only, .. }
            | Is { entity: only, .. }
            | InState { entity: only, .. }
            | Let { value: only, .. }
            | Return(Some(only))
            | Fail(only)
            | Remove(only)
            | Wait(only)
            | Listen { source: only, .. } => $visit(only),
            Index { base: first, index: second }
            | Binary { left: first, right: second, .. }
            | Assign { place: first, value: second, .. }
            | While { condition: first, body: second }
            | ForEach { over: first, body: second, .. }
            | Every { period: first, body: second }
            | When { condition: first, body: second } => {
                $visit(first);
                $visit(second);
            }
            List(all)
            | Concat(all)
            | Block(all)
            | Super { args: all, .. }
            | Host { args: all, .. }
            | Intrinsic { args: all, .. } => all.into_iter().for_each($visit),
            Call { receiver: first, args, .. }
            | Method { receiver: first, args, .. }
            | Emit { source: first, args, .. } => {
                $visit(first);
                args.into_iter().for_each($visit);
            }
            Compose(parts) => parts.into_iter().for_each(|(_, part)| $visit(part)),
            Spawn { keys, .. } => keys.into_iter().for_each(|(_, value)| $visit(value)),
            Map(pairs) => pairs.into_iter().flat_map(|(key, value)| [key, value]).for_each($visit),
            If { branches, otherwise } => {
                let branches = branches.into_iter().flat_map(|(condition, body)| [condition, body]);
                branches.for_each(&mut *$visit);
                if let Some(otherwise) = otherwise {
                    $visit(otherwise);
                }
            }
            ForRange { start, end, body, .. } => {
                [start, end, body].into_iter().for_each(|child| $visit(child));
            }
            Nearest { point, radius, filter } => {
                $visit(point);
                $visit(radius);
                if let Some((_, filter)) = filter {
                    $visit(filter);
                }
            }
            WaitUntil { condition, within } => {
                within.into_iter().chain([condition]).for_each(|child| $visit(child));
            }
            Fire(fire) => {
                let self::Fire { target, args, delay, activator, .. } = $($borrow)+ **fire;
                [target].into_iter().chain(args).chain(delay).chain(activator).for_each($visit);
            }
            Wire(wire) | Unwire(wire) => {
                let self::Wire { source, target, delay, times, .. } = $($borrow)+ **wire;
                [source, target].into_iter().chain(delay).chain(times).for_each($visit);
            }
        }
    }};
}

impl Expr {
    /// Calls `visit` on each operand and sub-statement, in the order of evaluation.
    pub fn each_child<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        each_child!(visit, self.kind, &);
    }

    #[cfg(feature = "tools")]
    pub fn each_child_mut(&mut self, visit: &mut dyn FnMut(&mut Expr)) {
        each_child!(visit, self.kind, &mut);
    }

    /// Calls `visit` on this expression and on everything inside it.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        let mut pending = vec![self];
        while let Some(expr) = pending.pop() {
            visit(expr);
            let first_child = pending.len();
            expr.each_child(&mut |child| pending.push(child));
            pending[first_child..].reverse();
        }
    }
}
