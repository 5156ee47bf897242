//! Calls of the game's functions, and how those answer.

use std::ffi::c_void;

use tickwire::plain::{Body, Failure, Plain, PlainCall, Queue, Shortcut};
use tickwire::{Call, Fire, Value};

use crate::error::{Result, TickwireErrorHandle, TickwireOk, TickwireStatus, failure, guard};
use crate::handle::{self, Loan, TickwireHandle};
use crate::host::Game;
use crate::pointer::{TickwireString, required};
use crate::value::{Arena, TickwireValue};

/// The call that a `TickwireFunction` is answering. It lasts until that returns, and is not freed.
pub type TickwireCall = TickwireHandle;

/// A function of the game's. It answers with `tickwire_call_return` or `tickwire_call_fail`, or else
/// gives none.
pub type TickwireFunction = Option<
    extern "C" fn(data: *mut c_void, call: TickwireCall, args: *const TickwireValue, count: usize),
>;

/// Asked many times a second whether to give up. A search gives it a `Progress`, and the rest none.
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

/// What a callback has said so far.
pub struct Answer {
    /// It is `None` once there is more to the answer than that.
    plain: Option<Plain<'static>>,
    reply: Reply,
    /// `None` if the call is of no `host fn`.
    fires: Option<Vec<Fire>>,
}

type Reply = std::result::Result<Value, String>;

impl Answer {
    /// Leaves the shortcut, so that `reply` is the result.
    fn reply(&mut self) -> &mut Reply {
        if let Some(plain) = self.plain.take() {
            self.reply = Ok(plain.into());
        }
        &mut self.reply
    }

    pub fn queue(&mut self, fire: Fire) -> Result {
        self.reply();
        let refusal = || failure(TickwireErrorHandle, "only a `host fn` can queue a fire");
        self.fires.as_mut().ok_or_else(refusal)?.push(fire);
        Ok(())
    }

    fn take(&mut self, queue: impl FnMut(Fire)) -> Reply {
        self.fires.iter_mut().flat_map(|fires| fires.drain(..)).for_each(queue);
        std::mem::replace(self.reply(), Ok(Value::None))
    }

    #[cold]
    fn give(&mut self, call: &mut PlainCall, queue: &mut Queue) -> Shortcut {
        let reply = self.take(|fire| queue.fires.push_back(fire));
        call.give(queue.limit().and(reply))
    }
}

/// A mistake in an answer fails the call too, since the game may not look at the status.
fn answer(call: TickwireCall, reply: impl FnOnce() -> Result<Reply>) -> TickwireStatus {
    guard(|| {
        handle::with(call, |answer: &mut Answer| {
            let kept = answer.reply();
            *kept = reply().inspect_err(|failure| *kept = Err(failure.message()))?;
            Ok(())
        })
    })
}

/// A function, with what its calls need, so that one with plain arguments allocates nothing.
pub struct Caller {
    function: Function,
    args: Vec<TickwireValue>,
    arena: Arena,
    answer: Answer,
}

impl Caller {
    pub fn new(function: Function, may_fire: bool) -> Self {
        let answer = Answer { plain: None, reply: Ok(Value::None), fires: may_fire.then(Vec::new) };
        Self { function, args: vec![], arena: Arena::default(), answer }
    }

    pub fn ask(&mut self, loan: &mut Loan, args: &[Value], queue: impl FnMut(Fire)) -> Reply {
        self.args.clear();
        self.args.extend(args.iter().map(|arg| self.arena.encode(arg)));
        self.invoke(loan);
        self.answer.take(queue)
    }

    #[cold]
    #[inline(never)]
    fn make_args(&mut self, count: usize) {
        self.args = vec![TickwireValue::default(); count];
    }

    #[inline(always)]
    fn invoke(&mut self, loan: &mut Loan) {
        let Self { function: Callback(function, data), args, arena, answer } = self;
        answer.plain = Some(Plain::None);
        loan.lend(answer, |call| function(*data, call, args.as_ptr(), args.len()));
        arena.rewind();
    }
}

impl Body<Game> for Caller {
    fn call(&mut self, game: &mut Game, call: &mut Call) -> std::result::Result<Value, Failure> {
        let mut fires = vec![];
        let reply = self.ask(&mut game.loan, call.args(), |fire| fires.push(fire));
        fires.into_iter().for_each(|fire| call.queue(fire));
        Ok(reply?)
    }

    fn call_plain(&mut self, game: &mut Game, call: &mut PlainCall, queue: &mut Queue) -> Shortcut {
        if self.args.len() != call.count() {
            self.make_args(call.count());
        }
        // Each has the same kind in every call, so the fields that do not count stay zero.
        call.take_args(
            &mut self.args[..call.count()],
            #[inline(always)]
            |arg, out| self.arena.encode_plain(arg, out),
        );
        self.invoke(&mut game.loan);
        match self.answer.plain {
            Some(plain) if call.give_plain(plain) => Shortcut::Done,
            _ => self.answer.give(call, queue),
        }
    }
}

/// Gives the call's result, in place of any earlier one. A malformed one fails the call. One of the
/// wrong type is a fault in the handler, once the callback has returned.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_call_return(
    call: TickwireCall,
    value: Option<&TickwireValue>,
) -> TickwireStatus {
    // As it cannot unwind, the shortcut can jump to it, and needs no frame of its own.
    #[inline(never)]
    extern "C" fn any(call: TickwireCall, value: Option<&TickwireValue>) -> TickwireStatus {
        answer(call, || Ok(Ok(required(value)?.decode()?)))
    }
    let shortcut = handle::try_with(call, |answer: &mut Answer| {
        let kept = answer.plain.as_mut()?;
        value?.with_plain(|plain| *kept = plain)
    });
    shortcut.map_or_else(|| any(call, value), |()| TickwireOk)
}

/// Fails the call. For a `host fn` that is a fault in the handler that called.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_call_fail(
    call: TickwireCall,
    message: TickwireString,
) -> TickwireStatus {
    answer(call, || Ok(Err(String::from_utf8_lossy(required(message.bytes())?).into())))
}
