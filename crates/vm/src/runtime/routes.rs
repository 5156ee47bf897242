//! Where an entity's run-time wires lead, worked out once and packed close. It only saves time.

use super::ids::Handle;
use crate::program::{InputId, OutputId, Pc, VtableId};

#[derive(Clone, Debug, Default)]
pub struct Routes {
    /// One for each wire, or none until they are cached.
    pub all: Vec<Route>,
    pub is_cached: bool,
    /// Whether it is known that nothing listens but wires.
    pub has_no_listeners: bool,
}

/// Half a cache line.
#[derive(Clone, Copy, Debug)]
pub struct Route {
    pub target: Handle,
    pub output: OutputId,
    pub input: InputId,
    pub kind: RouteKind,
}

#[derive(Clone, Copy, Debug)]
pub enum RouteKind {
    /// It has code or a limit, or its target lacks the input.
    Other,
    /// It runs this handler at once, while its target stays in this vtable.
    Now { vtable: VtableId, pc: Pc, keys: u32 },
    /// It sends a delayed fire, as the instruction before `pc`.
    Later { delay: u32, pc: Pc },
}

impl Routes {
    pub fn forget(&mut self) {
        self.all.clear();
        (self.is_cached, self.has_no_listeners) = (false, false);
    }
}

#[test]
fn a_route_is_half_a_cache_line() {
    assert_eq!(size_of::<Route>(), 32);
}
