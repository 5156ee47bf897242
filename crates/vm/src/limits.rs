//! The limits on what a level may ask for, with their reasons. docs/limits.md also lists those on
//! what the tools search and print.

/// How much a level may ask for. Each default is far above real use.
///
/// Start from [`Limits::default`] and change the fields that you need.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes in one file, and in the text of all of a level's files.
    pub file_size: usize,
    /// Words, signs and line breaks in all of a level's files. Each takes up to 700 bytes while it
    /// loads. An entity or a pair of a map counts as three.
    pub tokens: usize,
    /// Levels of brackets, blocks, prefixes and `.` inside one another. More than 1,000 counts as
    /// that.
    pub nesting: usize,
    /// Binary operators in one expression, those around it included. Each deepens its tree. More
    /// than 5,000 counts as that.
    pub operators: usize,
    /// Fires, emits and changes of state that cause one another without a delay. More than 65,000
    /// counts as that.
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
    /// Pairs of shapes that overlap at once.
    pub contacts: usize,
    /// Bytes in one string.
    pub string_size: usize,
    /// Items in one list or map.
    pub list_size: usize,
    /// Bytes in all keys, strings, lists, maps, names and waiting locals together.
    pub heap_size: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            file_size: 64 << 20,
            tokens: 2_000_000,
            nesting: 200,
            operators: 2000,
            chain_depth: 4096,
            call_depth: 20_000,
            steps_per_tick: 20_000_000,
            entities: 2_000_000,
            pending_fires: 1_000_000,
            waiting_handlers: 2_000_000,
            wires: 2_000_000,
            contacts: 2_000_000,
            string_size: 16 << 20,
            list_size: 4_000_000,
            heap_size: 512 << 20,
        }
    }
}

impl Limits {
    /// The parser may set 48 KB of stack aside for each level.
    #[doc(hidden)]
    pub fn capped_nesting(&self) -> usize {
        self.nesting.min(1000)
    }

    /// Copying and freeing a tree recurse, on whatever stack the host's thread has.
    #[doc(hidden)]
    pub fn capped_operators(&self) -> usize {
        self.operators.min(5000)
    }
}

/// One of the [`Limits`], each named after its field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Limit {
    FileSize,
    Tokens,
    Nesting,
    Operators,
    ChainDepth,
    CallDepth,
    StepsPerTick,
    Entities,
    PendingFires,
    WaitingHandlers,
    Wires,
    Contacts,
    StringSize,
    ListSize,
    HeapSize,
}

impl Limit {
    /// That of its field.
    pub const fn name(self) -> &'static str {
        match self {
            Self::FileSize => "file_size",
            Self::Tokens => "tokens",
            Self::Nesting => "nesting",
            Self::Operators => "operators",
            Self::ChainDepth => "chain_depth",
            Self::CallDepth => "call_depth",
            Self::StepsPerTick => "steps_per_tick",
            Self::Entities => "entities",
            Self::PendingFires => "pending_fires",
            Self::WaitingHandlers => "waiting_handlers",
            Self::Wires => "wires",
            Self::Contacts => "contacts",
            Self::StringSize => "string_size",
            Self::ListSize => "list_size",
            Self::HeapSize => "heap_size",
        }
    }
}

/// How the command's user changes the limit of this name.
pub fn hint(name: &str) -> String {
    format!("`--limit {name}=N` changes the limit")
}

/// The greatest [`Limits::chain_depth`] that counts, so that a depth just past it fits in 16 bits.
pub const CHAIN_DEPTH: u16 = 65_000;
/// The slots that a wait, a delayed fire or a wire can keep before they count as heap.
pub const UNCOUNTED_SLOTS: usize = 16;
/// Classes in a chain of bases. Each holds a list of all its keys, so a chain costs its square.
pub const CLASS_DEPTH: usize = 100;
/// Slots in one entity other than `world`, since an instruction holds a key's place in 16 bits.
pub const CLASS_SLOTS: u32 = 65_535;
/// Slots in one struct, so that a few of them fit in a function's registers.
pub const STRUCT_SLOTS: usize = 64;
/// Lists, maps and structs inside one another. Printing and freeing a value recurse this deep.
pub const TYPE_DEPTH: usize = 32;
/// The combinations of an action's parameters that `do` lists and `verify` tries.
pub const ACTION_CHOICES: usize = 4096;
/// Bytes that the checker copies for what is inherited and for each use of a constant.
pub const COPIED_BYTES: usize = 256 << 20;
/// Arguments of `min` or `max`. Each deepens the tree.
pub const COMPARED_VALUES: usize = 32;
/// Ticks in a second.
pub const TICKRATE: u32 = 1_000_000;

/// Links in one SVG picture or page. A browser crawls well before this.
pub const DRAWN_LINKS: usize = 20_000;

/// Entities in a level's maps. The engines stop at some thousands.
pub const MAP_ENTITIES: usize = 100_000;
/// Pairs in a level's maps. With its warnings, each takes about 2 KB while it loads.
pub const MAP_PAIRS: usize = 500_000;
/// The tokens that an entity or a pair counts as, since maps and Wire files share the memory.
pub const TOKENS_PER_MAP_ITEM: usize = 3;
/// FGD files inside FGD files. Real ones go two or three deep.
pub const FGD_INCLUDES: usize = 32;
/// Classes and keys in a level's FGD files. A key counts again in each class that inherits it.
pub const FGD_ITEMS: usize = 200_000;
/// Bytes in the name of such a key, of which each of those classes has copies.
pub const FGD_KEY_LENGTH: usize = 255;
