//! The search of everything that a player can do.
