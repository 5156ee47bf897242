//! Calls of the game's functions, and how those answer.

use std::ffi::c_void;

use tickwire::{Fire, Value};

use crate::error::{Result, TickwireErrorValue, TickwireStatus, failure, guard};
use crate::handle::{self, Loan, TickwireHandle};
use crate::pointer::{TickwireString, required};
use crate::value::{Arena, TickwireValue, decode_all};

/// The call that a `TickwireFunction` is answering. It lasts until that returns, and is not freed.
pub type TickwireCall = TickwireHandle;

/// A function of the game's. It answers with `tickwire_call_return` or `tickwire_call_fail`, or else
/// gives none.
pub type TickwireFunction = Option<
    extern "C" fn(data: *mut c_void, call: TickwireCall, args: *const TickwireValue, count: usize),
>;

/// Asked many times a second whether to give up. `verify` gives it a `Progress`, and the rest none.
pub type TickwireShouldStop =
    Option<extern "C" fn(data: *mut c_void, progress: *const TickwireValue) -> bool>;

/// A C function and its `data`.
#[derive(Clone, Copy)]
pub struct Callback<F>(pub F, pub *mut c_void);

// SAFETY: It is called only on the thread that has called Tickwire, which has no threads of its own.
unsafe impl<F> Send for Callback<F> {}
// SAFETY: The same.
unsafe impl<F> Sync for Callback<F> {}

pub type Function = Callback<extern "C" fn(*mut c_void, TickwireCall, *const TickwireValue, usize)>;

impl Callback<TickwireShouldStop> {
    pub fn says_stop(&self, progress: &Value) -> bool {
        let mut arena = Arena::default();
        self.0.is_some_and(|should_stop| should_stop(self.1, &arena.encode(progress)))
    }
}

pub struct Answer {
    pub result: std::result::Result<Value, String>,
    pub fires: Vec<Fire>,
}

/// What calls need, kept so that one with plain arguments allocates nothing.
pub struct Caller {
    loan: Loan,
    args: Vec<TickwireValue>,
    arena: Arena,
    pub fires: Vec<Fire>,
}

impl Caller {
    pub fn new() -> Result<Self> {
        Ok(Self { loan: Loan::new()?, args: vec![], arena: Arena::default(), fires: vec![] })
    }

    #[inline(always)]
    pub fn call(
        &mut self,
        function: &Function,
        args: &[Value],
    ) -> std::result::Result<Value, String> {
        if self.args.len() < args.len() {
            self.args.resize(args.len(), TickwireValue::default());
        }
        for (arg, out) in args.iter().zip(&mut self.args) {
            self.arena.encode_into(arg, out);
        }
        let mut answer = Answer { result: Ok(Value::None), fires: vec![] };
        self.loan
            .lend(&mut answer, |call| function.0(function.1, call, self.args.as_ptr(), args.len()));
        if !self.arena.is_empty() {
            self.arena = Arena::default();
        }
        if answer.fires.capacity() > 0 {
            self.fires = answer.fires;
        }
        answer.result
    }
}

/// `args` must be as [`decode_all`] needs.
pub unsafe fn fire(
    target: Option<&TickwireValue>,
    input: TickwireString,
    (args, count): (*const TickwireValue, usize),
    by: Option<&TickwireValue>,
) -> Result<Fire> {
    // SAFETY: The caller promises the same.
    let args = unsafe { decode_all(args, count) }?;
    let fire = Fire::new(required(target)?.decode()?, input.get()?);
    let fire = args.into_iter().fold(fire, Fire::arg);
    match by.map(TickwireValue::decode).transpose()? {
        None | Some(Value::None) => Ok(fire),
        Some(Value::Entity(activator)) => Ok(fire.by(&activator)),
        Some(_) => Err(failure(TickwireErrorValue, "an activator must be an entity, or none")),
    }
}

/// Gives the call's result.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_call_return(
    call: TickwireCall,
    value: Option<&TickwireValue>,
) -> TickwireStatus {
    guard(|| {
        handle::with(call, |answer: &mut Answer| {
            let value = required(value)?;
            match (value.decode_plain(), &mut answer.result) {
                (Some(plain), Ok(first @ Value::None)) => {
                    std::mem::forget(std::mem::replace(first, plain))
                }
                (plain, _) => {
                    std::mem::forget(plain);
                    return answer.replace(value);
                }
            }
            Ok(())
        })
    })
}

impl Answer {
    /// A malformed result fails the call too, since the game may not look at the status.
    #[inline(never)]
    fn replace(&mut self, value: &TickwireValue) -> Result {
        let value = value.decode().inspect_err(|failure| self.result = Err(failure.message()))?;
        self.result = Ok(value);
        Ok(())
    }
}

/// Fails the call. For a `host fn` that is a fault in the handler that called.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_call_fail(
    call: TickwireCall,
    message: TickwireString,
) -> TickwireStatus {
    guard(|| {
        handle::with(call, |answer: &mut Answer| {
            answer.result = Err(String::from_utf8_lossy(required(message.bytes())?).into());
            Ok(())
        })
    })
}

/// For a `host fn`: as `tickwire_fire`, once the running tick or fire is over.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_call_queue(
    call: TickwireCall,
    target: Option<&TickwireValue>,
    input: TickwireString,
    args: *const TickwireValue,
    count: usize,
    by: Option<&TickwireValue>,
) -> TickwireStatus {
    guard(|| {
        // SAFETY: The caller promises the array.
        let fire = unsafe { fire(target, input, (args, count), by) }?;
        handle::with(call, |answer: &mut Answer| {
            answer.fires.push(fire);
            Ok(())
        })
    })
}
