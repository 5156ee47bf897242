//! A compiled level: only data.
