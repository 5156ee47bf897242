//! Values as plain C data.

use std::ffi::c_char;

use tickwire::plain::Plain;
use tickwire::{EntityRef, Shape, Value, Vec3};

use crate::error::{Result, TickwireErrorArgument, TickwireStatus, failure, guard};
use crate::handle::{self, TickwireHandle};
use crate::pointer::{Out, TickwireString, put, required, slice};

/// Which fields of a value count.
pub type TickwireKind = u32;
/// No field. Given to a level, it is the zero of any type.
pub const TICKWIRE_NONE: TickwireKind = 0;
/// `integer` is 0 or 1.
pub const TICKWIRE_BOOL: TickwireKind = 1;
/// `integer`. A level also takes one for a float, a time, an enum or bits.
pub const TICKWIRE_INT: TickwireKind = 2;
/// `x`.
pub const TICKWIRE_FLOAT: TickwireKind = 3;
/// `x`, `y` and `z`.
pub const TICKWIRE_VEC3: TickwireKind = 4;
/// `text`. A level also takes one for a target or an enum.
pub const TICKWIRE_TEXT: TickwireKind = 5;
/// `integer` ticks.
pub const TICKWIRE_TIME: TickwireKind = 6;
/// `integer`, whose name is `text`.
pub const TICKWIRE_ENUM: TickwireKind = 7;
/// `integer`, whose names are `text`.
pub const TICKWIRE_BITS: TickwireKind = 8;
/// The name in `text`.
pub const TICKWIRE_TARGET: TickwireKind = 9;
/// `integer` is its id, and `text` its label.
pub const TICKWIRE_ENTITY: TickwireKind = 10;
/// The bool flag that `text` names.
pub const TICKWIRE_FLAG: TickwireKind = 11;
/// `x` is its radius.
pub const TICKWIRE_SPHERE: TickwireKind = 12;
/// `items` are its two corners.
pub const TICKWIRE_BOX: TickwireKind = 13;
/// `text` is its name. `items` are each field's name and then its value, in the order declared.
pub const TICKWIRE_STRUCT: TickwireKind = 14;
/// `items`.
pub const TICKWIRE_LIST: TickwireKind = 15;
/// `items` are each key and then its value.
pub const TICKWIRE_MAP: TickwireKind = 16;

/// An entity's id, which outlasts a save.
pub type TickwireEntity = u32;
/// The entity whose body is the top level, and whose keys are the flags.
#[allow(dead_code, reason = "it is for the header")]
pub const TICKWIRE_WORLD: TickwireEntity = 0;

/// Any Wire value. Events, diagnostics and reports are structs of this kind too. All zeros is none.
/// Start a value of your own from that, so that the fields which do not count are zero.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickwireValue {
    kind: TickwireKind,
    integer: i64,
    x: f64,
    y: f64,
    z: f64,
    /// `length` bytes, which need not be UTF-8. From Tickwire it is never null, and a zero byte
    /// follows them.
    text: *const c_char,
    length: usize,
    /// `count` values.
    items: *const TickwireValue,
    count: usize,
    /// For `tickwire_value_free`. It is 0 if there is nothing to free.
    owner: TickwireHandle,
}

const NONE: TickwireValue = TickwireValue {
    kind: TICKWIRE_NONE,
    integer: 0,
    x: 0.0,
    y: 0.0,
    z: 0.0,
    text: c"".as_ptr(),
    length: 0,
    items: std::ptr::null(),
    count: 0,
    owner: 0,
};

/// No level has a type this deep, so a deeper value probably holds itself.
const DEEPEST: usize = 100;

impl Default for TickwireValue {
    fn default() -> Self {
        NONE
    }
}

// SAFETY: What it points to is never changed, and belongs to no thread.
unsafe impl Send for TickwireValue {}

impl TickwireValue {
    pub(crate) fn decode(&self) -> Result<Value> {
        self.decode_at(0)
    }

    /// For the kinds that point to nothing. `body` is inlined for each, so the kind is asked only once.
    #[inline(always)]
    pub(crate) fn with_plain<R>(&self, body: impl FnOnce(Plain<'static>) -> R) -> Option<R> {
        Some(match self.kind {
            TICKWIRE_NONE => body(Plain::None),
            TICKWIRE_BOOL => body(Plain::Bool(self.integer != 0)),
            TICKWIRE_INT => body(Plain::Int(self.integer)),
            TICKWIRE_FLOAT => body(Plain::Float(self.x)),
            TICKWIRE_VEC3 => body(Plain::Vec3(Vec3::new(self.x, self.y, self.z))),
            _ => return None,
        })
    }

    fn decode_at(&self, depth: usize) -> Result<Value> {
        let malformed = |why| failure(TickwireErrorArgument, &format!("a value {why}"));
        if depth > DEEPEST {
            return Err(malformed("is nested too deeply"));
        }
        let name = || self.bytes().map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        let items =
            || Result::<Vec<_>>::from_iter(self.items()?.iter().map(|it| it.decode_at(depth + 1)));
        let pairs = || {
            if !self.count.is_multiple_of(2) {
                return Err(malformed("has an odd number of items, but needs pairs"));
            }
            let mut items = items()?.into_iter();
            Ok(std::iter::from_fn(move || items.next().zip(items.next())))
        };
        Ok(match self.kind {
            TICKWIRE_TEXT => Value::Text(self.bytes()?.into()),
            TICKWIRE_TIME => Value::Time(self.integer),
            TICKWIRE_ENUM => Value::Enum { name: name()?, number: self.integer },
            TICKWIRE_BITS => Value::Bits { names: name()?, number: self.integer },
            TICKWIRE_TARGET => Value::Target(self.bytes()?.into()),
            TICKWIRE_ENTITY => {
                let id = u32::try_from(self.integer).ok().filter(|&id| id < u32::MAX);
                let id = id.ok_or_else(|| malformed("has an id that no entity can have"))?;
                let label = if self.length == 0 { format!("#{id}") } else { name()? };
                Value::Entity(EntityRef { handle: (u64::from(id) + 1) << 32, label })
            }
            TICKWIRE_FLAG => Value::Flag(name()?),
            TICKWIRE_SPHERE => Value::Shape(Shape::Sphere { radius: self.x }),
            TICKWIRE_BOX => match items()?[..] {
                [Value::Vec3(mins), Value::Vec3(maxs)] => Value::Shape(Shape::Box { mins, maxs }),
                _ => return Err(malformed("is a box without two corners")),
            },
            TICKWIRE_STRUCT => {
                let fields = pairs()?.map(|(name, value)| (name.to_string(), value)).collect();
                Value::Struct { name: name()?, fields }
            }
            TICKWIRE_LIST => Value::List(items()?),
            TICKWIRE_MAP => Value::Map(pairs()?.collect()),
            _ => self.with_plain(Value::from).ok_or_else(|| malformed("is of an unknown kind"))?,
        })
    }

    fn bytes(&self) -> Result<&[u8]> {
        // SAFETY: A value is made by an arena, or by a caller, who promises this.
        unsafe { slice(self.text.cast(), self.length) }
    }

    fn items(&self) -> Result<&[Self]> {
        // SAFETY: The same.
        unsafe { slice(self.items, self.count) }
    }
}

/// `args` must be as [`slice`] needs.
pub unsafe fn decode_all(args: *const TickwireValue, count: usize) -> Result<Vec<Value>> {
    // SAFETY: The caller promises the same.
    unsafe { slice(args, count) }?.iter().map(TickwireValue::decode).collect()
}

/// Owns what the values that it has encoded point to.
#[derive(Default)]
pub struct Arena {
    texts: Pool<u8>,
    lists: Pool<TickwireValue>,
}

/// Buffers, of which those after the first `used` are kept only for their memory.
#[derive(Default)]
struct Pool<T> {
    buffers: Vec<Vec<T>>,
    used: usize,
}

impl<T: Copy> Pool<T> {
    #[inline(always)]
    fn keep(&mut self, items: &[T], end: &[T]) -> *const T {
        if self.used == self.buffers.len() {
            self.buffers.push(Vec::with_capacity(items.len() + end.len()));
        }
        let buffer = &mut self.buffers[self.used];
        self.used += 1;
        buffer.clear();
        buffer.extend_from_slice(items);
        buffer.extend_from_slice(end);
        buffer.as_ptr()
    }
}

impl Arena {
    fn is_empty(&self) -> bool {
        self.texts.used == 0 && self.lists.used == 0
    }

    /// Ends the values that it has encoded.
    #[inline(always)]
    pub fn rewind(&mut self) {
        (self.texts.used, self.lists.used) = (0, 0);
    }

    /// It writes only the fields that count.
    #[inline(always)]
    pub fn encode_plain(&mut self, value: Plain, out: &mut TickwireValue) {
        match value {
            Plain::None => out.kind = TICKWIRE_NONE,
            Plain::Bool(value) => (out.kind, out.integer) = (TICKWIRE_BOOL, value.into()),
            Plain::Int(value) => (out.kind, out.integer) = (TICKWIRE_INT, value),
            Plain::Float(value) => (out.kind, out.x) = (TICKWIRE_FLOAT, value),
            Plain::Vec3(Vec3 { x, y, z }) => {
                (out.kind, out.x, out.y, out.z) = (TICKWIRE_VEC3, x, y, z)
            }
            Plain::Text(bytes) => {
                (out.kind, out.text, out.length) = (TICKWIRE_TEXT, self.keep(bytes), bytes.len())
            }
        }
    }

    pub fn encode(&mut self, value: &Value) -> TickwireValue {
        match value {
            Value::Time(ticks) => TickwireValue { kind: TICKWIRE_TIME, integer: *ticks, ..NONE },
            Value::Enum { name, number } => self.text(TICKWIRE_ENUM, *number, name.as_bytes()),
            Value::Bits { names, number } => self.text(TICKWIRE_BITS, *number, names.as_bytes()),
            Value::Target(name) => self.text(TICKWIRE_TARGET, 0, name.as_bytes()),
            Value::Entity(entity) => {
                self.text(TICKWIRE_ENTITY, entity.id().into(), entity.label().as_bytes())
            }
            Value::Flag(name) => self.text(TICKWIRE_FLAG, 0, name.as_bytes()),
            Value::Shape(Shape::Sphere { radius }) => {
                TickwireValue { kind: TICKWIRE_SPHERE, x: *radius, ..NONE }
            }
            Value::Shape(Shape::Box { mins, maxs }) => {
                let corners = [*mins, *maxs].map(|corner| self.encode(&corner.into()));
                self.list(TICKWIRE_BOX, corners.into())
            }
            Value::Struct { name, fields } => {
                let items = fields.iter().flat_map(|(name, value)| {
                    [self.text(TICKWIRE_TEXT, 0, name.as_bytes()), self.encode(value)]
                });
                let items = items.collect();
                let TickwireValue { items, count, .. } = self.list(TICKWIRE_STRUCT, items);
                TickwireValue { items, count, ..self.text(TICKWIRE_STRUCT, 0, name.as_bytes()) }
            }
            Value::List(items) => {
                let items = items.iter().map(|item| self.encode(item)).collect();
                self.list(TICKWIRE_LIST, items)
            }
            Value::Map(pairs) => {
                let items = pairs.iter().flat_map(|(key, value)| [key, value]);
                let items = items.map(|item| self.encode(item)).collect();
                self.list(TICKWIRE_MAP, items)
            }
            _ => {
                let mut out = NONE;
                self.encode_plain(Plain::of(value).unwrap_or(Plain::None), &mut out);
                out
            }
        }
    }

    #[inline(never)]
    fn keep(&mut self, bytes: &[u8]) -> *const c_char {
        self.texts.keep(bytes, &[0]).cast()
    }

    fn text(&mut self, kind: TickwireKind, integer: i64, bytes: &[u8]) -> TickwireValue {
        TickwireValue { kind, integer, text: self.keep(bytes), length: bytes.len(), ..NONE }
    }

    fn list(&mut self, kind: TickwireKind, items: Vec<TickwireValue>) -> TickwireValue {
        TickwireValue { kind, items: self.lists.keep(&items, &[]), count: items.len(), ..NONE }
    }
}

/// One that the caller must free.
pub fn owned(value: &Value) -> Result<TickwireValue> {
    let mut arena = Arena::default();
    let value = arena.encode(value);
    Ok(if arena.is_empty() {
        value
    } else {
        TickwireValue { owner: handle::insert(arena)?, ..value }
    })
}

/// Runs the body of an exported function whose result is a value.
pub fn give(out: Out<TickwireValue>, body: impl FnOnce() -> Result<Value>) -> TickwireStatus {
    put(out, || owned(&body()?))
}

/// The same, where the caller may pass null for a value that it does not want.
pub fn offer(out: Out<TickwireValue>, body: impl FnOnce() -> Result<Value>) -> TickwireStatus {
    if out.is_some() { give(out, body) } else { guard(|| body().map(drop)) }
}

/// Frees a value that a call has written, with all its items. For a number, a bool, a time, a
/// vector or a value of your own it does nothing, and so may be left out.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_value_free(value: Option<&TickwireValue>) -> TickwireStatus {
    guard(|| match required(value)?.owner {
        0 => Ok(()),
        owner => handle::take::<Arena>(owner).map(drop),
    })
}

/// A field of a struct, or the value of a map's text key. It is none if there is no such thing, and
/// never null. It lasts as long as `value` does.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_value_field(
    value: Option<&TickwireValue>,
    name: TickwireString,
) -> &TickwireValue {
    let found = || {
        let value = value.filter(|value| matches!(value.kind, TICKWIRE_STRUCT | TICKWIRE_MAP))?;
        let (pairs, name) = (value.items().ok()?.as_chunks().0, name.bytes()?);
        let is_it =
            |key: &TickwireValue| key.kind == TICKWIRE_TEXT && key.bytes().ok() == Some(name);
        pairs.iter().find_map(|[key, value]| is_it(key).then_some(value))
    };
    found().unwrap_or(&NONE)
}

#[unsafe(no_mangle)]
pub extern "C" fn tickwire_value_bool(value: bool) -> TickwireValue {
    TickwireValue { kind: TICKWIRE_BOOL, integer: value.into(), ..NONE }
}

#[unsafe(no_mangle)]
pub extern "C" fn tickwire_value_int(value: i64) -> TickwireValue {
    TickwireValue { kind: TICKWIRE_INT, integer: value, ..NONE }
}

#[unsafe(no_mangle)]
pub extern "C" fn tickwire_value_float(value: f64) -> TickwireValue {
    TickwireValue { kind: TICKWIRE_FLOAT, x: value, ..NONE }
}

#[unsafe(no_mangle)]
pub extern "C" fn tickwire_value_vec3(x: f64, y: f64, z: f64) -> TickwireValue {
    TickwireValue { kind: TICKWIRE_VEC3, x, y, z, ..NONE }
}

/// It points to `text`, which it does not copy. Null gives none.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_value_text(text: TickwireString) -> TickwireValue {
    text.bytes().map_or(NONE, |bytes| TickwireValue {
        kind: TICKWIRE_TEXT,
        text: bytes.as_ptr().cast(),
        length: bytes.len(),
        ..NONE
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn tickwire_value_entity(entity: TickwireEntity) -> TickwireValue {
    TickwireValue { kind: TICKWIRE_ENTITY, integer: entity.into(), ..NONE }
}
