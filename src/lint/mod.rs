//! Findings about a level's wiring.
