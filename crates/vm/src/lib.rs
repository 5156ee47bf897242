//! The virtual machine of Tickwire: values, compiled programs, and the world that runs them.
//!
//! It is a crate so that nothing else can reach into a [`runtime::World`]. Its interface serves the
//! `tickwire` crate alone, and changes with any release.

pub mod error;
pub mod id;
pub mod limits;
pub mod program;
pub mod runtime;
pub mod sort;
pub mod span;
pub mod value;
