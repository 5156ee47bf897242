//! The built-in functions that need no code of their own in the compiler.

/// Each states its arguments and its result. `N` is int (or time), float or vec3, the same
/// throughout. `T` is a list's item; `K` and `V` are a map's key and value. An argument with `&`
/// is a place, which is changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    /// `N -> N`
    Abs,
    /// `N -> N`
    Sign,
    /// `N, N -> N`
    Min,
    /// `N, N -> N`
    Max,
    /// `N, low: N, high: N -> N`
    Clamp,
    /// `N, N, float -> N`, for float and vec3.
    Lerp,
    /// `N -> N`, for float and vec3, as are the next two.
    Floor,
    Ceil,
    Round,
    /// `float -> float`, as are the next five.
    Sqrt,
    Sin,
    Cos,
    Tan,
    Exp,
    Log,
    /// `float, float -> float`, as is the next.
    Pow,
    Atan2,
    /// `vec3 -> float`
    Length,
    /// `vec3, vec3 -> float`, as is the next.
    Dot,
    Distance,
    /// `vec3, vec3 -> vec3`
    Cross,
    /// `vec3 -> vec3`. Zero stays zero.
    Normalize,

    /// `float -> time`
    Seconds,
    /// `time -> float`
    InSeconds,
    /// `float -> time`: rounds a number of ticks.
    RoundTicks,

    /// `low: int, high: int -> int`, both included.
    RandomInt,
    /// `low: float, high: float -> float`
    RandomFloat,
    /// `float -> bool`
    Chance,

    /// `string | list | map -> int`
    Len,
    /// `string, string -> bool`, as is the next.
    StartsWith,
    EndsWith,
    /// `string, string -> int?`
    FindText,
    /// `string, from: int, to: int -> string`, or the same for a list. It stops at the ends.
    Slice,
    /// `string, separator: string -> list<string>`
    Split,
    /// `string -> string`, as are the next two.
    Trim,
    Lower,
    Upper,
    /// `string, old: string, new: string -> string`
    Replace,
    /// `list<string>, separator: string -> string`
    Join,

    /// `&list, T`
    Push,
    /// `&list -> T?`
    Pop,
    /// `&list, int, T`
    Insert,
    /// `&list, int -> T`
    RemoveAt,
    /// `&list | &map`
    Clear,
    /// `&list`
    Reverse,
    /// `list, T -> int?`
    IndexOf,
    /// `list, int -> T?`, or `map, K -> V?`
    Get,
    /// `list<T>, list<S> -> list<T>`: sorts stably by the second list, of numbers or strings.
    SortBy,
    /// `&map, K -> V?`
    RemoveKey,
    /// `map, K -> bool`
    ContainsKey,
    /// `map -> list<K>`
    Keys,
    /// `map -> list<V>`
    Values,

    /// `float -> shape`
    Sphere,
    /// `vec3, vec3 -> shape`
    Box,
    /// `entity, entity`
    Ignore,
    /// `vec3, vec3 -> Hit?`, whose fields are `entity: Entity?` and `point: vec3`.
    Raycast,
    /// `entity, entity -> bool`
    CanSee,
    /// `-> list<C>`
    All,
    /// `vec3, float -> list<C>`
    Within,
    /// `target<C> -> list<C>`
    Find,

    /// `entity, key: string, Change, text: string, Axes -> bool`
    Change,
    /// `entity, string -> string`
    GetKey,
    /// `entity, string -> bool`
    HasKey,
    /// `entity -> string`
    StateName,

    /// `string`
    Print,
    /// Nothing, or `entity | target, input: string`
    Cancel,
    Reenter,
}

impl Intrinsic {
    /// Whether its first argument is a place.
    pub fn edits_place(self) -> bool {
        use Intrinsic::*;
        matches!(self, Push | Pop | Insert | RemoveAt | Clear | Reverse | RemoveKey)
    }

    /// Whether it changes the world other than through a place. A draw does, and a print does not.
    pub fn has_effect(self) -> bool {
        use Intrinsic::*;
        matches!(self, RandomInt | RandomFloat | Chance | Ignore | Change | Cancel | Reenter)
    }

    /// Whether its result depends on more than its arguments, though it changes nothing.
    pub fn reads_world(self) -> bool {
        use Intrinsic::*;
        matches!(self, Raycast | CanSee | All | Within | Find | GetKey | HasKey | StateName)
    }
}
