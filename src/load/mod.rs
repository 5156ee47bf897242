//! Follows `use` from a level to every file that it needs.
