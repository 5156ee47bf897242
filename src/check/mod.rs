//! Names and types: syntax trees become a schema and typed bodies.

pub mod tree;
