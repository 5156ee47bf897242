//! Errors and panics, as a status and a message.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use tickwire::{Diagnostic, Error};

use crate::pointer::Out;
use crate::records;
use crate::value::{TickwireValue, give};

/// How a call went.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(clippy::enum_variant_names, reason = "C has one scope for all of them")]
pub enum TickwireStatus {
    TickwireOk,
    /// A pointer is null, a string is not UTF-8, or a value is malformed.
    TickwireErrorArgument,
    /// A handle is 0, has been freed or is of another kind, or there are too many.
    TickwireErrorHandle,
    /// The handle is in use by the call that has called this callback.
    TickwireErrorBusy,
    /// Tickwire has a bug. A handle that was in use can now only be freed.
    TickwireErrorPanic,
    /// A file cannot be read.
    TickwireErrorUnreadable,
    /// The level has errors, which `tickwire_error_diagnostics` lists.
    TickwireErrorInvalid,
    /// An option does not fit the level.
    TickwireErrorOptions,
    /// A `host fn` is missing or has another signature, or debugging cannot start.
    TickwireErrorHost,
    /// There is no such entity, key, flag, input or action.
    TickwireErrorNotFound,
    /// A value has the wrong type, or is beyond a limit.
    TickwireErrorValue,
    /// A save cannot be made or loaded, or a snapshot is of another level.
    TickwireErrorSave,
}

pub use TickwireStatus::*;

pub type Result<T = ()> = std::result::Result<T, Box<Failure>>;

pub struct Failure {
    status: TickwireStatus,
    message: CString,
    diagnostics: Vec<Diagnostic>,
}

#[cold]
pub fn failure(status: TickwireStatus, message: &str) -> Box<Failure> {
    let message = CString::new(message.replace('\0', " ")).unwrap_or_default();
    Box::new(Failure { status, message, diagnostics: vec![] })
}

impl Failure {
    pub fn message(&self) -> String {
        self.message.to_string_lossy().into()
    }
}

impl From<Error> for Box<Failure> {
    #[cold]
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Unreadable { cause, .. } => {
                failure(TickwireErrorUnreadable, &format!("{message}: {cause}"))
            }
            Error::Invalid(diagnostics) => {
                Box::new(Failure { diagnostics, ..*failure(TickwireErrorInvalid, &message) })
            }
            Error::Options(_) => failure(TickwireErrorOptions, &message),
            Error::Host(_) => failure(TickwireErrorHost, &message),
            Error::NotFound(_) => failure(TickwireErrorNotFound, &message),
            Error::Value(_) => failure(TickwireErrorValue, &message),
            Error::Save(_) => failure(TickwireErrorSave, &message),
            _ => failure(TickwireErrorInvalid, &message),
        }
    }
}

thread_local! {
    static LAST: RefCell<Option<Box<Failure>>> = const { RefCell::new(None) };
}

/// Runs the body of an exported function.
#[inline(always)]
pub fn guard(body: impl FnOnce() -> Result) -> TickwireStatus {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => TickwireOk,
        Ok(Err(failure)) => remember(failure),
        Err(panic) => remember(panicked(panic)),
    }
}

#[cold]
fn panicked(panic: Box<dyn Any + Send>) -> Box<Failure> {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
    failure(TickwireErrorPanic, &format!("Tickwire has a bug: {text}"))
}

#[cold]
fn remember(failure: Box<Failure>) -> TickwireStatus {
    let status = failure.status;
    // A thread that is ending has nowhere to keep it.
    let _ = LAST.try_with(|last| last.replace(Some(failure)));
    status
}

fn last<T>(read: impl FnOnce(&Failure) -> T) -> Option<T> {
    LAST.try_with(|last| last.borrow().as_deref().map(read)).ok().flatten()
}

/// Why the last call that failed on this thread did so. It lasts until the next one fails, and is
/// never null.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_error() -> *const c_char {
    last(|failure| failure.message.as_ptr()).unwrap_or(c"".as_ptr())
}

/// The same as a list of `Diagnostic`, which is empty unless a level had errors.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_error_diagnostics(diagnostics: Out<TickwireValue>) -> TickwireStatus {
    let found = || last(|failure| failure.diagnostics.clone()).unwrap_or_default();
    give(diagnostics, || Ok(records::diagnostics(&found())))
}
