//! A compiled level: bytecode, class layouts and debug information. It is only data.

mod intrinsic;
mod schema;

pub use intrinsic::Intrinsic;
pub use schema::*;
