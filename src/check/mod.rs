//! Names and types: the syntax tree becomes a schema and a typed tree.
