//! Handles are numbers that are never used twice, so a stale one is found out without reading freed
//! memory. Each names a slot of one fixed table. Only making, sharing and freeing take a lock.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::error::{
    Failure, Result, TickwireErrorBusy, TickwireErrorHandle, TickwireErrorPanic, TickwireStatus,
    failure, guard,
};

/// Any of the handles below. 0 is never one.
pub type TickwireHandle = u64;

// From its lowest bit, a handle is a slot's index, a kind and a serial number.
const INDEX_BITS: u32 = 18;
const KIND: u64 = 0xf << INDEX_BITS;
const SERIAL_STEP: u64 = 0x10 << INDEX_BITS;
const SLOT_COUNT: usize = 1 << INDEX_BITS;
// A slot's state is its handle, with at most one of these.
const BUSY: u64 = 1 << 63;
const BROKEN: u64 = 1 << 62;

struct Slot {
    state: AtomicU64,
    /// That of a vacant slot is the index of the next vacant one, plus one.
    object: AtomicPtr<()>,
}

struct Table {
    serial: u64,
    used: usize,
    /// The index of the first vacant slot, plus one.
    vacant: usize,
}

static SLOTS: [Slot; SLOT_COUNT] =
    [const { Slot { state: AtomicU64::new(0), object: AtomicPtr::new(std::ptr::null_mut()) } };
        SLOT_COUNT];
static TABLE: Mutex<Table> = Mutex::new(Table { serial: 0, used: 0, vacant: 0 });

/// What a handle can stand for. No two types have the same kind.
pub trait Object: Send {
    const KIND: u64;
    const NAME: &str;
}

macro_rules! objects {
    ($($kind:literal $name:literal $ty:ty,)*) => {
        $(impl Object for $ty {
            const KIND: u64 = $kind << INDEX_BITS;
            const NAME: &str = $name;
        })*

        fn free(handle: u64) -> Result {
            match (handle & KIND) >> INDEX_BITS {
                $($kind => remove::<$ty>(handle, BROKEN).map(drop),)*
                _ => Err(failure(TickwireErrorHandle, "this is no handle that you can free")),
            }
        }
    };
}

objects! {
    1 "options" tickwire::Options,
    2 "files" crate::options::Files,
    3 "level" tickwire::Level,
    4 "host" crate::host::Host,
    5 "simulation" crate::simulation::Running,
    6 "snapshot" std::sync::Arc<tickwire::Snapshot>,
    7 "value" crate::value::Arena,
    8 "checked level" tickwire::tools::CheckedLevel,
    9 "graph" tickwire::tools::Graph,
    10 "debugger" crate::debugger::Hosted,
}

/// It is only ever lent.
impl Object for crate::callback::Answer {
    const KIND: u64 = 15 << INDEX_BITS;
    const NAME: &str = "call";
}

fn table() -> MutexGuard<'static, Table> {
    TABLE.lock().unwrap_or_else(PoisonError::into_inner)
}

#[inline(always)]
fn slot(handle: u64) -> &'static Slot {
    &SLOTS[handle as usize % SLOT_COUNT]
}

impl Table {
    fn reserve(&mut self, kind: u64) -> Result<u64> {
        let index = self.vacant.checked_sub(1).unwrap_or(self.used);
        if index == SLOT_COUNT {
            let message = format!("{SLOT_COUNT} handles and values have not been freed");
            return Err(failure(TickwireErrorHandle, &message));
        }
        self.vacant = SLOTS[index].object.load(Relaxed).addr();
        self.used = self.used.max(index + 1);
        self.serial = (self.serial + SERIAL_STEP) % BROKEN;
        Ok(self.serial | kind | index as u64)
    }

    fn vacate(&mut self, handle: u64) -> *mut () {
        let next = std::mem::replace(&mut self.vacant, handle as usize % SLOT_COUNT + 1);
        slot(handle).state.store(0, Release);
        slot(handle).object.swap(std::ptr::without_provenance_mut(next), Relaxed)
    }
}

/// The object, if nothing is using it. Its state may have the bits in `ignored`.
#[inline(always)]
fn lookup<T: Object>(handle: u64, ignored: u64) -> Option<*mut T> {
    let state = slot(handle).state.load(Acquire);
    let is_it = state & !ignored == handle && handle & (KIND | BUSY | BROKEN) == T::KIND;
    is_it.then(|| slot(handle).object.load(Relaxed).cast())
}

#[inline(always)]
fn find<T: Object>(handle: u64, ignored: u64) -> Result<*mut T> {
    lookup(handle, ignored).ok_or_else(|| refusal(handle, T::KIND, T::NAME))
}

#[cold]
fn refusal(handle: u64, kind: u64, name: &str) -> Box<Failure> {
    let (status, why) = match slot(handle).state.load(Acquire) ^ handle {
        _ if handle == 0 => (TickwireErrorHandle, "is null"),
        _ if handle & (KIND | BUSY | BROKEN) != kind => (TickwireErrorHandle, "is of another kind"),
        BUSY => (TickwireErrorBusy, "cannot be used from inside one of its own callbacks"),
        BROKEN => (TickwireErrorPanic, "can only be freed, since an earlier call met a bug"),
        _ => (TickwireErrorHandle, "is no longer valid"),
    };
    failure(status, &format!("the {name} handle {why}"))
}

pub fn insert<T: Object>(object: T) -> Result<u64> {
    let handle = table().reserve(T::KIND)?;
    slot(handle).object.store(Box::into_raw(Box::new(object)).cast(), Relaxed);
    slot(handle).state.store(handle, Release);
    Ok(handle)
}

/// Gives an object to `body` alone. A panic leaves it broken.
#[inline(always)]
pub fn with<T: Object, R>(handle: u64, body: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
    struct Breaks(u64);
    impl Drop for Breaks {
        fn drop(&mut self) {
            slot(self.0).state.store(self.0 | BROKEN, Release);
        }
    }
    let object = find::<T>(handle, 0)?;
    slot(handle).state.store(handle | BUSY, Relaxed);
    let on_panic = Breaks(handle);
    // SAFETY: The kind says that it is a `T`. Until the state is put back, this thread can neither
    // reach nor free it, and the caller promises that no other thread uses the handle.
    let result = body(unsafe { &mut *object });
    std::mem::forget(on_panic);
    slot(handle).state.store(handle, Release);
    result
}

/// A shortcut for a `body` that can neither panic nor call back. It gives no reason for a refusal.
#[inline(always)]
pub fn try_with<T: Object, R>(handle: u64, body: impl FnOnce(&mut T) -> Option<R>) -> Option<R> {
    // SAFETY: As in `with`, and nothing else runs on this thread until `body` returns.
    body(unsafe { &mut *lookup::<T>(handle, 0)? })
}

/// For what threads may share.
pub fn copy<T: Object + Clone + Sync>(handle: u64) -> Result<T> {
    let _table = table();
    // SAFETY: It is a `T` that nothing is changing, and the lock keeps it from being freed.
    Ok(unsafe { &*find::<T>(handle, 0)? }.clone())
}

/// Ends a handle, and gives its object.
pub fn take<T: Object>(handle: u64) -> Result<T> {
    remove(handle, 0)
}

fn remove<T: Object>(handle: u64, ignored: u64) -> Result<T> {
    let mut table = table();
    find::<T>(handle, ignored)?;
    // SAFETY: `insert` made it from a `Box<T>`, nothing is using it, and its handle is now stale.
    Ok(*unsafe { Box::from_raw(table.vacate(handle).cast()) })
}

/// A slot for calls. Each gets a handle of its own, which stands for it only while it lasts.
pub struct Loan {
    /// That of the last call.
    handle: u64,
    slot: &'static Slot,
}

impl Loan {
    pub fn new() -> Result<Self> {
        table()
            .reserve(crate::callback::Answer::KIND)
            .map(|handle| Self { handle, slot: slot(handle) })
    }

    /// `body` must not unwind.
    #[inline(always)]
    pub fn lend(&mut self, answer: &mut crate::callback::Answer, body: impl FnOnce(u64)) {
        let slot = self.slot;
        self.handle = (self.handle + SERIAL_STEP) % BROKEN;
        slot.object.store(std::ptr::from_mut(answer).cast(), Relaxed);
        slot.state.store(self.handle, Release);
        body(self.handle);
        slot.state.store(0, Release);
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let mut table = table();
        // The slot's next loan must not count through the same numbers.
        table.serial = table.serial.max(self.handle - self.handle % SERIAL_STEP);
        table.vacate(self.handle);
    }
}

/// Frees what any handle stands for. As with `free`, 0 is no error.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_free(handle: TickwireHandle) -> TickwireStatus {
    guard(|| if handle == 0 { Ok(()) } else { free(handle) })
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use tickwire::Options;

    use super::*;
    use crate::error::{TickwireOk, tickwire_error};

    #[test]
    fn a_panic_is_an_error_and_its_handle_can_only_be_freed() {
        let handle = insert(Options::default()).ok().unwrap();
        let status = guard(|| with(handle, |_: &mut Options| panic!("on purpose")));
        assert_eq!(status, TickwireErrorPanic);
        // SAFETY: It is never null, and lasts until the next failure.
        assert_eq!(unsafe { CStr::from_ptr(tickwire_error()) }, c"Tickwire has a bug: on purpose");
        assert_eq!(guard(|| with(handle, |_: &mut Options| Ok(()))), TickwireErrorPanic);
        assert_eq!(tickwire_free(handle), TickwireOk);
        assert_eq!(tickwire_free(handle), TickwireErrorHandle);
    }
}
