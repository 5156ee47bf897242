//! The limits on what a level may ask for, with their reasons. docs/limits.md also lists those on
//! what the tools search and print.

/// Each row is a variant of [`Limit`], and a field of [`Limits`] with its type and its default.
macro_rules! limits {
    ($($(#[$doc:meta])* $variant:ident, $field:ident: $ty:ty = $default:expr;)*) => {
        /// How much a level may ask for. Each default is far above real use.
        ///
        /// Start from [`Limits::default`] and change the fields that you need.
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct Limits {
            $($(#[$doc])* pub $field: $ty,)*
        }

        impl Default for Limits {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        /// One of the [`Limits`], each named after its field.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Limit {
            $($(#[$doc])* $variant,)*
        }

        impl Limit {
            /// In the order of the fields.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The greatest value that its field can hold.
            pub const fn most(self) -> usize {
                match self {
                    $(Self::$variant => <$ty>::MAX as usize,)*
                }
            }

            /// That of its field.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => stringify!($field),)*
                }
            }
        }

        impl Limits {
            /// The value of one limit.
            pub fn get(&self, limit: Limit) -> usize {
                match limit {
                    $(Limit::$variant => self.$field as usize,)*
                }
            }

            /// Changes one limit, to no more than [`Limit::most`].
            pub fn set(&mut self, limit: Limit, value: usize) {
                match limit {
                    $(Limit::$variant => self.$field = value.min(limit.most()) as $ty,)*
                }
            }
        }
    };
}

limits! {
    /// Bytes in one file, and in the text of all of a level's files.
    FileSize, file_size: usize = 64 << 20;
    /// Words, signs and line breaks in all of a level's files. Each takes up to 700 bytes while it
    /// loads. An entity or a pair of a map counts as three.
    Tokens, tokens: usize = 2_000_000;
    /// Levels of brackets, blocks, prefixes and `.` inside one another. More than 1,000 counts as
    /// that.
    Nesting, nesting: usize = 200;
    /// Binary operators in one expression, those around it included. Each deepens its tree. More
    /// than 5,000 counts as that.
    Operators, operators: usize = 2000;
    /// Fires, emits and changes of state that cause one another without a delay. More than 65,000
    /// counts as that.
    ChainDepth, chain_depth: u16 = 4096;
    /// Calls and handlers that are running at once.
    CallDepth, call_depth: usize = 20_000;
    /// Calls, turns of a loop and bulk work in one tick or command.
    StepsPerTick, steps_per_tick: u32 = 20_000_000;
    /// Entities that exist at once.
    Entities, entities: usize = 2_000_000;
    /// Delayed fires that are on their way.
    PendingFires, pending_fires: usize = 1_000_000;
    /// Handlers that are waiting, `every` and `when` included.
    WaitingHandlers, waiting_handlers: usize = 2_000_000;
    /// Run-time wires, and reactions to other entities' outputs.
    Wires, wires: usize = 2_000_000;
    /// Pairs of shapes that overlap at once.
    Contacts, contacts: usize = 2_000_000;
    /// Bytes in one string.
    StringSize, string_size: usize = 16 << 20;
    /// Items in one list or map.
    ListSize, list_size: usize = 4_000_000;
    /// Bytes in all keys, strings, lists, maps, names and waiting locals together.
    HeapSize, heap_size: usize = 512 << 20;
    /// Bytes in the checkpoints from which the debugger replays the past.
    HistorySize, history_size: usize = 256 << 20;
    /// Bytes of the debugger's trace, after which only prints and faults follow.
    TraceSize, trace_size: usize = 200 << 20;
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

impl Limit {
    /// The one that has this [`name`](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|limit| limit.name() == name)
    }

    /// How the command's user changes it.
    pub fn hint(self) -> String {
        format!("`--limit {}=N` changes the limit", self.name())
    }
}

/// The greatest [`Limits::chain_depth`] that counts, so that a depth just past it fits in 16 bits.
pub const CHAIN_DEPTH: u16 = 65_000;
/// The slots that a wait, a delayed fire or a wire can keep before they count as heap.
pub const UNCOUNTED_SLOTS: usize = 16;
/// Classes in a chain of bases. Each holds a list of all its keys, so a chain costs its square.
pub const CLASS_DEPTH: usize = 100;
/// Parts inside one another. The name of each holds those of all its owners.
pub const PART_DEPTH: usize = 100;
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
/// Files that are used with `as`. A name is looked for among its namesakes in all of them.
pub const MODULES: usize = 1000;
/// Modules inside one another. Every name in one starts with the names of all those around it.
pub const MODULE_DEPTH: usize = 32;
/// Levels in a campaign, since a set of them is the bits of one number.
pub const LEVELS: usize = 128;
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
