//! Restoring into an edited level.
