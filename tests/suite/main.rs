//! Tests of the built command. They share one binary, which links much faster than many.

#![allow(clippy::unwrap_used)]

mod bad_input;
mod build;
mod campaigns;
mod conformance;
mod docs;
#[cfg(unix)]
mod failed_writes;
mod fmt;
mod generated;
mod graph;
mod invariants;
mod lang;
mod library;
mod limits;
mod live;
mod lsp;
mod maps;
mod mods;
mod modules;
mod parts;
mod prompt;
mod recordings;
mod released_saves;
mod replay;
#[cfg(unix)]
mod roots;
mod route;
mod rows;
mod run;
mod saved_files;
mod scenarios;
mod support;
#[cfg(unix)]
mod terminal;
mod tools;
mod verify;
mod workloads;
#[cfg(unix)]
mod writes;
