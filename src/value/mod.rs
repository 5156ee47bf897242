//! Types and values, and pure functions on them.

mod shape;
mod tagged;
mod text;
mod types;
mod vec3;

pub use shape::Shape;
pub use tagged::{EntityRef, Value};
pub use text::Text;
pub use types::*;
pub use vec3::Vec3;
