//! Pictures of a level: its wiring and its state machines, as SVG, DOT, Mermaid or a page.

mod dot;
mod layout;
mod measure;
mod mermaid;
mod picture;
mod route;
mod sheets;
mod svg;
mod tidy;

pub use dot::Dot;
pub use mermaid::Mermaid;
pub use picture::Picture;
pub use svg::Svg;
