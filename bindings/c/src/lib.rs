//! The C interface. Its doc comments become those of `include/tickwire.h`, whose opening comment
//! states what a caller promises. Each `unsafe` here rests on that.
#![allow(clippy::missing_safety_doc, reason = "the header states one contract for all")]

mod error;
mod handle;
mod pointer;
mod value;

mod options;

mod level;

mod callback;
mod host;

mod simulation;

mod fire;
mod live;
mod persist;

mod check;
mod debugger;
mod maps;
mod records;
mod testing;
