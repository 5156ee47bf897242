//! The pointers that C passes.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use crate::error::{Result, TickwireErrorArgument, TickwireStatus, failure, guard};

/// UTF-8 that ends with a zero byte.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct TickwireString(*const c_char);

impl TickwireString {
    pub(crate) fn bytes(&self) -> Option<&[u8]> {
        // SAFETY: Only a caller makes one of these, and promises that it is null or a C string.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub(crate) fn get(&self) -> Result<&str> {
        let bytes = required(self.bytes())?;
        str::from_utf8(bytes).map_err(|_| failure(TickwireErrorArgument, "a string is not UTF-8"))
    }

    pub(crate) fn optional(&self) -> Result<Option<&str>> {
        self.bytes().map(|_| self.get()).transpose()
    }
}

/// Where a result goes.
pub type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

#[inline(always)]
pub fn required<T>(pointer: Option<T>) -> Result<T> {
    pointer.ok_or_else(|| failure(TickwireErrorArgument, "a pointer is null"))
}

/// Runs the body of an exported function that has one result.
#[inline(always)]
pub fn put<T: Default>(out: Out<T>, body: impl FnOnce() -> Result<T>) -> TickwireStatus {
    guard(|| {
        let out = required(out)?.write(T::default());
        *out = body()?;
        Ok(())
    })
}

/// `start` must be null, or else point to `count` items that outlast the slice.
pub unsafe fn slice<'a, T>(start: *const T, count: usize) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    if start.is_null() || count > isize::MAX as usize / size_of::<T>() {
        return Err(failure(TickwireErrorArgument, "an array is null, or impossibly long"));
    }
    // SAFETY: The caller promises the rest.
    Ok(unsafe { std::slice::from_raw_parts(start, count) })
}

/// As [`slice`].
pub unsafe fn strings<'a>(start: *const TickwireString, count: usize) -> Result<Vec<&'a str>> {
    // SAFETY: The caller promises the same.
    unsafe { slice(start, count) }?.iter().map(TickwireString::get).collect()
}
