//! Pictures of the wiring.
