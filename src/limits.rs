//! Every limit that guards against bad input, with its reason.

/// How much a level may ask for. Each default is far above real use.
///
/// Start from [`Limits::default`] and change the fields that you need.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes in one file.
    pub file_size: usize,
    /// Levels of brackets, blocks, prefixes and `.` inside one another.
    pub nesting: usize,
    /// Binary operators in one expression, those around it included. Each deepens its tree.
    pub operators: usize,
    /// Fires, emits and changes of state that cause one another without a delay.
    pub chain_depth: u16,
    /// Calls and handlers that are running at once.
    pub call_depth: usize,
    /// Calls, turns of a loop and bulk work in one tick or command.
    pub steps_per_tick: u32,
    /// Entities that exist at once.
    pub entities: usize,
    /// Delayed fires that are on their way.
    pub pending_fires: usize,
    /// Handlers that are waiting, `every` and `when` included.
    pub waiting_handlers: usize,
    /// Run-time wires, and reactions to other entities' outputs.
    pub wires: usize,
    /// Bytes in one string.
    pub string_size: usize,
    /// Items in one list or map.
    pub list_size: usize,
    /// Bytes in all keys, strings, lists, maps and names together.
    pub heap_size: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            file_size: 64 << 20,
            nesting: 200,
            operators: 2000,
            chain_depth: 4096,
            call_depth: 20_000,
            steps_per_tick: 20_000_000,
            entities: 2_000_000,
            pending_fires: 1_000_000,
            waiting_handlers: 2_000_000,
            wires: 2_000_000,
            string_size: 16 << 20,
            list_size: 4_000_000,
            heap_size: 512 << 20,
        }
    }
}
