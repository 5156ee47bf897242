//! How the outside sees a run, and takes part in it.

use super::{Draw, Event, PlainCall, Shortcut, World};
use crate::program::{HostId, Pc};
use crate::value::Value;

pub trait Observer {
    /// Whether it wants every event, [`Self::cause`] and [`Self::should_pause`]. Otherwise it gets
    /// only prints and faults, and the VM runs at full speed.
    fn is_tracing(&self) -> bool {
        false
    }

    /// Whether it wants the changes of `@untraced` keys too.
    fn wants_every_store(&self) -> bool {
        false
    }

    fn event(&mut self, event: Event);

    /// What links the events around it to earlier ones.
    fn cause(&mut self, _cause: Cause, _depth: u16) {}

    /// Asked before each instruction, so also after each event. It is not asked again for the
    /// instruction at which it paused, and is overruled while a condition is tested.
    fn should_pause(&mut self, _world: &World, _pc: Pc) -> bool {
        false
    }

    /// Asked at each pause. It may run pure code in the world, and yes then ends the pause.
    fn goes_on(&mut self, _world: &mut World) -> bool {
        false
    }

    /// Asked between ticks, with or without tracing. Yes drops the ticks that are left.
    fn should_stop(&mut self, _world: &World) -> bool {
        false
    }

    fn supplies(&self, _host: HostId) -> bool {
        false
    }

    /// An error is a fault. The value is ignored if the function has no result.
    fn call_host(&mut self, _host: HostId, _args: &[Value]) -> Result<Value, String> {
        Ok(Value::None)
    }

    /// A quiet run tries this before the two above.
    fn call_plain(&mut self, _host: HostId, _call: &mut PlainCall) -> Shortcut {
        Shortcut::Declined
    }

    /// Whether [`Self::answer`] is worth asking.
    fn answers(&self, _host: HostId) -> bool {
        false
    }

    /// May fix the result of a host function that it does not supply, and `answer` has not.
    fn answer(&mut self, _: &World, _: HostId, _args: Vec<Value>, _is_test: bool) -> Option<Value> {
        None
    }

    /// May fix an outcome that `draw` has not.
    fn draw(&mut self, _world: &World, _draw: Draw) -> Option<Value> {
        None
    }
}

/// It keeps the prints and faults of a quiet run.
impl Observer for Vec<Event> {
    fn event(&mut self, event: Event) {
        self.push(event);
    }
}

/// It keeps the events of a run, and may pass its calls of host functions on.
#[derive(Default)]
pub struct Collector<'a> {
    pub events: Vec<Event>,
    pub is_tracing: bool,
    pub host: Option<&'a mut dyn Observer>,
}

impl Collector<'_> {
    pub fn tracing() -> Self {
        Self { is_tracing: true, ..Self::default() }
    }
}

impl Observer for Collector<'_> {
    fn is_tracing(&self) -> bool {
        self.is_tracing
    }

    fn event(&mut self, event: Event) {
        self.events.push(event);
    }

    fn supplies(&self, function: HostId) -> bool {
        self.host.as_ref().is_some_and(|host| host.supplies(function))
    }

    fn call_host(&mut self, function: HostId, args: &[Value]) -> Result<Value, String> {
        self.host.as_mut().map_or(Ok(Value::None), |host| host.call_host(function, args))
    }
}

/// A wait, a `when` and a delayed fire each have a serial number, the same on every replay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The running code has begun to wait, or has sent a delayed fire.
    Scheduled(u64),
    /// The last change has woken this condition, which may or may not be true now.
    Woken(u64),
    /// What follows, from depth 0, is this wait or fire going on, or this condition's test.
    Resumed(u64),
    /// What follows, from depth 0, has no earlier cause: an `OnTick`, an overlap, the load.
    Root,
}
