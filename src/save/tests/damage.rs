//! Saves that are cut, foreign, newer or lying.
