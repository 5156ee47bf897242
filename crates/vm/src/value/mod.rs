//! Types and values, and pure functions on them.

pub mod arithmetic;
pub mod change;
mod convert;
mod decimal;
mod display;
pub mod escape;
mod json;
pub mod map_text;
mod plain;
mod shape;
mod tagged;
mod text;
pub mod time;
mod type_name;
mod types;
mod vec3;
mod wildcard;

pub use plain::Plain;
pub use shape::Shape;
pub use tagged::{EntityRef, Value};
pub use text::Text;
pub use types::*;
pub use vec3::Vec3;
pub use wildcard::matches_wildcard;

/// Settings for a property test that tries the same cases on every run.
#[cfg(test)]
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
