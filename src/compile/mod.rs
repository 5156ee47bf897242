//! The typed tree becomes bytecode.
