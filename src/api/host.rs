//! The game's side of a simulation: its state, its `host fn`s, and its ear for events.

use std::collections::VecDeque;
use std::fmt;

use super::{Error, Fire, Level, Result, Simulation};
use crate::limits::{Limit, Limits};
use crate::program::{self, HostId, Schema};
use crate::replay::{Exact, Recorder, Step};
use crate::runtime::{Event, Fault, FaultKind, Observer, PlainCall, Shortcut, World};
use crate::value::{TypeId, Value};

pub type Failure = Box<dyn std::error::Error + Send + Sync>;
type Listener<G> = dyn FnMut(&mut G, &Event) + Send;

/// What a game gives a simulation: state of its own, `G`, and callbacks that can change it.
///
/// ```
/// # use tickwire::{Host, Level, Options, Simulation};
/// let source = r#"
///     host fn sound(name: string)
///     OnSpawn { sound("bell") }
/// "#;
/// let host = Host::new(Vec::<String>::new()).function("sound(name: string)", |sounds, call| {
///     sounds.push(call.arg(0)?);
///     Ok(())
/// });
/// let simulation = Simulation::start(&Level::from_text(source, &Options::default())?, host)?;
/// assert_eq!(simulation.game(), &["bell"]);
/// # Ok::<(), tickwire::Error>(())
/// ```
#[must_use]
pub struct Host<G = ()> {
    pub(crate) game: G,
    functions: Vec<Function<G>>,
    listeners: Vec<Box<Listener<G>>>,
    pub(super) is_tracing: bool,
    on_reload: Option<fn(&mut G, &Level)>,
    pub(super) start_recording: Option<fn(&mut Simulation<G>)>,
}

struct Function<G> {
    name: String,
    /// What follows the name, as [`outline`] gives it.
    outline: String,
    body: Box<dyn Body<G>>,
}

/// What answers a `host fn`.
pub trait Body<G>: Send {
    fn call(&mut self, game: &mut G, call: &mut Call) -> std::result::Result<Value, Failure>;

    /// The same, where all the arguments are plain. One that queues must ask [`Queue::limit`].
    fn call_plain(&mut self, game: &mut G, call: &mut PlainCall, queue: &mut Queue) -> Shortcut;
}

/// A Rust function, with a buffer for its arguments.
struct Closure<F>(F, Vec<Value>);

impl<G, R: Into<Value>, F> Body<G> for Closure<F>
where
    F: FnMut(&mut G, &mut Call) -> std::result::Result<R, Failure> + Send,
{
    #[inline]
    fn call(&mut self, game: &mut G, call: &mut Call) -> std::result::Result<Value, Failure> {
        self.0(game, call).map(R::into)
    }

    fn call_plain(&mut self, game: &mut G, call: &mut PlainCall, queue: &mut Queue) -> Shortcut {
        let Self(function, args) = self;
        if args.len() != call.count() {
            args.resize(call.count(), Value::None);
        }
        call.take_args(args, |arg, out| *out = arg.into());
        let result = function(game, &mut Call { args, queue: &mut queue.fires });
        call.give(queue.limit().and(result.map(R::into).map_err(|failure| failure.to_string())))
    }
}

impl<G: Default> Default for Host<G> {
    fn default() -> Self {
        Self::new(G::default())
    }
}

impl<G> Host<G> {
    /// A host without callbacks. A game that needs no state gives `()`.
    pub fn new(game: G) -> Self {
        Self {
            game,
            functions: vec![],
            listeners: vec![],
            is_tracing: false,
            on_reload: None,
            start_recording: None,
        }
    }

    /// Supplies a `host fn`. `signature` is what follows those words in Wire, such as
    /// `"health(who: Entity) -> float"`; the parameters' names may be left out.
    ///
    /// An error, or a result of another type, is a fault in the handler that called. One that a
    /// level does not declare is never called. A later one of the same name replaces this one.
    pub fn function<R: Into<Value>>(
        self,
        signature: &str,
        body: impl FnMut(&mut G, &mut Call) -> std::result::Result<R, Failure> + Send + 'static,
    ) -> Self {
        self.function_with(signature, Box::new(Closure(body, vec![])))
    }

    #[doc(hidden)]
    pub fn function_with(mut self, signature: &str, body: Box<dyn Body<G>>) -> Self {
        let (name, rest) = signature.split_at(signature.find('(').unwrap_or(signature.len()));
        self.functions.push(Function { name: name.trim().into(), outline: outline(rest), body });
        self
    }

    /// Adds a listener for prints and faults, and for all other events while tracing.
    pub fn on_event(mut self, listener: impl FnMut(&mut G, &Event) + Send + 'static) -> Self {
        self.listeners.push(Box::new(listener));
        self
    }

    /// Is told which level the events that follow are of, at each load and reload, a debugger's too.
    /// A listener needs that to [`locate`](Level::locate) them.
    pub fn on_reload(self, tell: fn(&mut G, &Level)) -> Self {
        Self { on_reload: Some(tell), ..self }
    }

    pub(super) fn tell_level(&mut self, level: &Level) {
        if let Some(tell) = self.on_reload {
            tell(&mut self.game, level);
        }
    }

    /// Has the listeners hear every event from the start: each fire, output and change. Ticks then
    /// take several times as long, and allocate. See also [`Simulation::set_tracing`].
    pub fn tracing(self) -> Self {
        Self { is_tracing: true, ..self }
    }

    /// Has each simulation record, from its start, all that the game does to it and all that the
    /// host functions answer. See [`Simulation::recording`].
    pub fn recording(self) -> Self {
        Self { start_recording: Some(Simulation::start_recording), ..self }
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.functions.iter().map(|function| function.name.clone()).collect()
    }

    /// Gives, for each of a level's `host fn`s, the function that supplies it.
    pub(crate) fn bind(&self, schema: &Schema, needs_all: bool) -> Result<Vec<Option<usize>>> {
        let names = self.names();
        let bind = |wanted: &program::Host| {
            let (name, declared) = (&wanted.name, declared_signature(schema, wanted));
            let found = supplier(&names, name);
            match found.map(|index| &self.functions[index].outline) {
                None if needs_all && wanted.default.is_none() => Err(Error::Host(format!(
                    "the level needs `host fn {name}{declared}`, which the host does not supply"
                ))),
                Some(supplied) if *supplied != outline(&declared) => Err(Error::Host(format!(
                    "the level declares `host fn {name}{declared}`, but the host supplies `{name}{supplied}`"
                ))),
                _ => Ok(found),
            }
        };
        schema.hosts.iter().map(bind).collect()
    }
}

impl<G: fmt::Debug> fmt::Debug for Host<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("game", &self.game).finish_non_exhaustive()
    }
}

/// Which of a host's functions answers a `host fn`. One may serve every module that declares it.
pub fn supplier(names: &[String], declared: &str) -> Option<usize> {
    let named = |name| names.iter().rposition(|own| own == name);
    named(declared).or_else(|| named(crate::check::last_word(declared)))
}

fn declared_signature(schema: &Schema, host: &program::Host) -> String {
    match (schema.type_name(host.params), host.result) {
        (params, TypeId::VOID) => params,
        (params, result) => format!("{params} -> {}", schema.type_name(result)),
    }
}

/// A signature's types in one spelling, without the names of its parameters.
fn outline(signature: &str) -> String {
    let text: String = signature.split_whitespace().collect();
    let types = text.split_inclusive(['(', ',']).flat_map(|part| part.rsplit(':').next());
    types.collect::<String>().replace(",)", ")").replace(',', ", ").replace("->", " -> ")
}

/// One call of a `host fn`. It cannot reach the simulation, which is in the middle of a handler.
#[derive(Debug)]
pub struct Call<'a> {
    args: &'a [Value],
    queue: &'a mut VecDeque<Fire>,
}

impl Call<'_> {
    /// The arguments, which have the types of the signature.
    #[inline]
    pub fn args(&self) -> &[Value] {
        self.args
    }

    /// One argument, from 0, as a `bool`, `i64`, `f64`, `String`, [`Vec3`](crate::Vec3) or the like.
    pub fn arg<T: TryFrom<Value, Error = Error>>(&self, index: usize) -> Result<T> {
        let missing = || Error::NotFound(format!("there is no argument {index}"));
        self.args.get(index).ok_or_else(missing)?.clone().try_into()
    }

    /// Sends a fire as soon as the running tick or fire is over. A wrong one is then a fault.
    pub fn queue(&mut self, fire: Fire) {
        self.queue.push_back(fire);
    }
}

/// What a fire that a host function has queued costs, beyond its handlers.
const STEPS_PER_QUEUED_FIRE: i64 = 100;

/// The fires that host functions have queued. They share one tick's budget, since each may queue more.
pub struct Queue {
    pub fires: VecDeque<Fire>,
    pub most: usize,
    /// The steps that those before them have taken.
    pub spent: i64,
}

impl Queue {
    /// Drops the fires that are too many, which fails the call that has queued them.
    #[inline]
    pub fn limit(&mut self) -> std::result::Result<(), String> {
        if self.fires.len() <= self.most {
            return Ok(());
        }
        self.fires.truncate(self.most);
        Err(Fault::too_many("queued fires", self.most).into_message())
    }

    /// The next one to send, or the fault for which all are dropped.
    pub fn next(&mut self, world: &World) -> Option<std::result::Result<Fire, Box<Event>>> {
        let spent = std::mem::take(&mut self.spent);
        let (fire, budget) = (self.fires.pop_front()?, world.limits().steps_per_tick);
        if spent <= budget.into() {
            self.spent = spent + STEPS_PER_QUEUED_FIRE;
            return Some(Ok(fire));
        }
        self.fires.clear();
        let message = format!(
            "the fires that host functions have queued are over the budget of {budget} steps"
        );
        Some(Err(Event::fault(world.now(), FaultKind::Limit(Limit::StepsPerTick), message).into()))
    }
}

/// A host, as the machine sees it while it runs one level.
pub struct Bridge<G> {
    pub host: Host<G>,
    /// What [`Host::bind`] gave.
    pub bound: Vec<Option<usize>>,
    pub queue: Queue,
    pub recorder: Option<Box<Recorder>>,
    /// Only while a debugger has stops.
    #[cfg(feature = "live")]
    pub sentry: Option<Box<crate::session::Sentry>>,
}

impl<G> Bridge<G> {
    pub fn new(host: Host<G>, bound: Vec<Option<usize>>, limits: &Limits) -> Self {
        Self {
            host,
            bound,
            queue: Queue { fires: VecDeque::new(), most: limits.pending_fires, spent: 0 },
            recorder: None,
            #[cfg(feature = "live")]
            sentry: None,
        }
    }
}

impl<G> Observer for Bridge<G> {
    fn is_tracing(&self) -> bool {
        #[cfg(feature = "live")]
        if self.sentry.is_some() {
            return true;
        }
        self.host.is_tracing
    }

    #[cfg(feature = "live")]
    fn should_pause(&mut self, world: &World, pc: program::Pc) -> bool {
        self.sentry.as_mut().is_some_and(|sentry| sentry.should_pause(world, pc))
    }

    #[cfg(feature = "live")]
    fn goes_on(&mut self, world: &mut World) -> bool {
        self.sentry.as_mut().map(|sentry| sentry.look(world)).is_some()
    }

    fn event(&mut self, event: Event) {
        #[cfg(feature = "live")]
        if let Some(sentry) = &mut self.sentry {
            use crate::runtime::EventKind::{Fault, Print};
            sentry.hear(&event);
            if !self.host.is_tracing && !matches!(event.kind, Print(_) | Fault { .. }) {
                return;
            }
        }
        let Host { game, listeners, .. } = &mut self.host;
        for listener in listeners {
            listener(game, &event);
        }
    }

    fn supplies(&self, host: HostId) -> bool {
        self.bound[host.index()].is_some()
    }

    fn call_host(&mut self, host: HostId, args: &[Value]) -> std::result::Result<Value, String> {
        let Some(index) = self.bound[host.index()] else { return Ok(Value::None) };
        let mut call = Call { args, queue: &mut self.queue.fires };
        let result = self.host.functions[index].body.call(&mut self.host.game, &mut call);
        let result = self.queue.limit().and(result.map_err(|failure| failure.to_string()));
        if let Some(recorder) = &mut self.recorder {
            record_call(recorder, &self.host.functions[index].name, args, &result);
        }
        result
    }

    fn call_plain(&mut self, host: HostId, call: &mut PlainCall) -> Shortcut {
        let Self { host: Host { functions, game, .. }, bound, queue, recorder: None, .. } = self
        else {
            return Shortcut::Declined;
        };
        let Some(index) = bound[host.index()] else { return Shortcut::Declined };
        functions[index].body.call_plain(game, call, queue)
    }
}

#[cold]
fn record_call(
    recorder: &mut Recorder,
    name: &str,
    args: &[Value],
    result: &std::result::Result<Value, String>,
) {
    recorder.add(&match result.clone() {
        Ok(value) => Step::Answer(name.into(), Exact::all(args), Exact(value)),
        Err(why) => Step::Failure(name.into(), Exact::all(args), why),
    });
}
