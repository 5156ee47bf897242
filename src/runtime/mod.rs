//! The world, and the machine that runs a program on it.

mod space;
