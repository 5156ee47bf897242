//! Map files to entity blocks and back.
