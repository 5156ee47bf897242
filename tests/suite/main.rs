//! Tests of the built command. They share one binary, which links much faster than many.

#![allow(clippy::unwrap_used)]

mod docs;
mod fmt;
mod lang;
mod lsp;
mod scenarios;
mod support;
