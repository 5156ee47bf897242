//! Scenarios and golden traces.
