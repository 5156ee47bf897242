//! Compiles a level's own logic to stock entities: what `build` does.
//!
//! | Step | Modules |
//! |---|---|
//! | Tell the logic from the map, and split it | [`logic`], [`pieces`] |
//! | List each piece's states and moves, by running it | [`search`], on [`stepper`], gives a [`machine`] |
//! | Stand in for `now` with timers | [`timed`], [`readings`], [`clocks`] |
//! | Choose variables for the states, and tests for the moves | [`variables`], [`decision`] |
//! | Make entities of these, and wire them to the map | [`lower`], [`delays`], [`hooks`], [`circuit`], [`emit`] |
//! | Play the result against the source, and lint it | [`compare`], [`warnings`] |

mod circuit;
mod clocks;
mod compare;
mod decision;
mod delays;
mod emit;
mod hooks;
mod logic;
mod lower;
mod machine;
mod origins;
mod outputs;
mod pieces;
mod programs;
mod readings;
mod report;
mod scope;
mod search;
mod stepper;
mod timed;
mod timers;
mod variables;
mod warnings;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use circuit::Circuit;
use compare::{Comparison, Difference};
pub use emit::Emitter;
use emit::MapEntities;
use logic::Logic;
use machine::Machine;
use outputs::Output;
use pieces::{Input, Piece, Pieces};
pub use report::{PieceCost, Searched, Summary};
use scope::Scope;
use stepper::Stepper;
use timers::Timer;
use variables::Variable;

use crate::build::CheckedLevel;
use crate::compile::Level;
use crate::flow::{Aspect, Pin, Place, Port};
use crate::maps::write::Entity;
use crate::program::{PlacedId, Program};
use crate::runtime::TimerKind;
use crate::syntax::{Diagnostic, FileKind, Span};
use crate::value::Text;
use crate::{convert, lint};

type Refusal = Box<Diagnostic>;
type Explored = (Piece, Machine);

/// A variable with more values than this is worth trying as a count.
const FEW_VALUES: usize = 3;
/// One that has more, and is no number, is not worth testing value by value.
const MANY_VALUES: usize = 256;

pub fn refuse(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("cannot-build", span, message)
}

/// A piece that has become entities.
struct Part {
    piece: Piece,
    machine: Machine,
    circuit: Circuit,
    /// Their places in the built map, once that is written.
    made: Range<usize>,
}

/// Builds a level without errors, and gives the warnings that only the result has shown. `write`
/// makes a map of the entities, and loads and lints it.
pub fn build(
    source: &CheckedLevel,
    emitter: &Emitter,
    mut write: impl FnMut(&[Entity]) -> Result<(Level, Vec<Diagnostic>), Vec<Diagnostic>>,
) -> Result<(Summary, Vec<Diagnostic>), Vec<Diagnostic>> {
    let CheckedLevel { loaded, checked, config, .. } = source;
    let level = programs::without_ticks(source)?;
    let alone = |refusal: Refusal| vec![*refusal];
    let logic = &Logic::new(
        lint::Level::new(loaded, checked),
        &level,
        &config.options.limits,
        emitter.game,
    )
    .map_err(alone)?;
    let mut errors = vec![];
    let is_in_map = |entity| entity == PlacedId::WORLD || logic.is_in_map(entity);
    let mut own = convert::export_without_logic(loaded, checked, &is_in_map, &mut errors);
    if !errors.is_empty() {
        let hint = "one of the game's entities can hold only reactions; move the rest to an entity of the level's own";
        for error in errors.iter_mut().filter(|it| it.hint.as_deref() == Some(convert::USE_BUILD)) {
            error.hint = Some(hint.into());
        }
        return Err(errors);
    }
    own.retain(|entity| emitter.has_layers || !entity.1.is_absent);
    let map = MapEntities::new(own);

    let pieces = Pieces::new(logic).map_err(alone)?;
    let start = pieces.all[0].span;
    let isolated = programs::isolated(logic, pieces.all.iter().flat_map(|it| &it.inputs))?;
    let mut stepper = Stepper::new(logic, &isolated, start).map_err(alone)?;
    let (parts, outputs) = explore(&mut stepper, pieces).map_err(alone)?;
    let mut parts = connect(&stepper, &map, parts, &outputs).map_err(alone)?;
    let mut summary = Summary::new(&stepper, map.in_game(), &parts, &outputs).map_err(alone)?;

    let own = Vec::from_iter(map.all.iter().map(|it| it.0).filter(|&it| it != PlacedId::WORLD));
    let circuits =
        Vec::from_iter(parts.iter().map(|it| (&it.piece.name[..], it.piece.span, &it.circuit)));
    let (built, findings) = write(&emitter.emit(map, &circuits))?;
    // The map's own entities come first, and the new ones last.
    let placed = crate::id::enumerate::<PlacedId, _>(&built.program.schema.placed).skip(1);
    let written = placed.filter(|it| built.sources.file(it.1.span.file).kind == FileKind::Map);
    let written = Vec::from_iter(written.map(|it| it.0));
    let twins: FxHashMap<_, _> = own.iter().copied().zip(written.iter().copied()).collect();
    let end = written.last().map_or(0, |last| last.index() + 1);
    let mut next = end - parts.iter().map(|part| part.circuit.entities()).sum::<usize>();
    for part in &mut parts {
        part.made = next..next + part.circuit.entities();
        next = part.made.end;
    }
    let programs = [&programs::reference(logic)?, &built.program];
    check(logic, programs, &twins, &parts, &mut summary).map_err(alone)?;
    Ok((summary, warnings::in_source(logic, &built, findings, &twins, &parts)))
}

/// Gives each piece that can do anything with its machine, and the outputs of the startup.
fn explore(
    stepper: &mut Stepper,
    mut pieces: Pieces,
) -> Result<(Vec<Explored>, Vec<Output>), Refusal> {
    let mut start = stepper.start()?;
    start.started.sort_by_key(Timer::turn);
    let mut opening = vec![vec![]; pieces.all.len()];
    for timer in start.started {
        opening[owner(stepper, &mut pieces, &timer).unwrap_or(0)].push(timer);
    }
    let mut parts = vec![];
    for (piece, opening) in pieces.all.into_iter().zip(opening) {
        let reads_now =
            piece.runs.iter().any(|&run| stepper.logic.used(run).any(|it| it.0 == Place::Now));
        if parts.is_empty() || !piece.inputs.is_empty() || !opening.is_empty() || reads_now {
            let machine = search::explore(stepper, &piece, &start.snapshot.cells, &opening)?;
            parts.push((piece, machine));
        }
    }
    Ok((parts, start.outputs))
}

/// The piece that a timer of the load belongs to.
fn owner(stepper: &Stepper, pieces: &mut Pieces, timer: &Timer) -> Option<usize> {
    let port = |port| Aspect::Port(port, Pin::Entry);
    if timer.kind != TimerKind::Fire {
        let function = stepper.program.site(timer.handler_pc())?.function;
        return pieces.find(timer.owner?, port(Port::Function(function)));
    }
    let logic = stepper.logic;
    let receivers = timer.entity.iter().chain(logic.named(&timer.name));
    let mut receivers = receivers.filter(|it| !logic.is_in_map(**it) || logic.watched.contains(it));
    let by_receiver = receivers.find_map(|&it| pieces.find(it, port(Port::Input(timer.input))));
    by_receiver.or_else(|| pieces.find(timer.owner?, Aspect::Cancel))
}

/// Builds each machine in several ways, and keeps the smallest.
fn connect(
    stepper: &Stepper,
    map: &MapEntities,
    parts: Vec<Explored>,
    opening: &[Output],
) -> Result<Vec<Part>, Refusal> {
    let moves = parts.iter().flat_map(|part| part.1.moves.values().flatten());
    let outputs = moves.flat_map(|step| &step.1.outputs).chain(opening);
    let fired: FxHashSet<Text> = outputs.map(|output| output.name.clone()).collect();
    let (logic, mut connected) = (stepper.logic, vec![]);
    for (index, (piece, machine)) in parts.into_iter().enumerate() {
        let (opening, mut circuits) = (if index == 0 { opening } else { &[] }, vec![]);
        let is_silent = machine.moves.values().flatten().all(|step| step.1.outputs.is_empty());
        let has_name = piece.inputs.iter().any(|input| matches!(input, Input::Use { .. }));
        if is_silent && opening.is_empty() && !has_name {
            continue;
        }
        for variables in encodings(stepper, &piece, &machine) {
            if let Some((mut circuit, entries)) =
                lower::lower(logic, &piece, &machine, &variables, opening)
            {
                hooks::Hooks { logic, map, fired: &fired, at: piece.span, circuit: &mut circuit }
                    .connect(&entries)?;
                circuit.tidy();
                circuits.push(circuit);
            }
        }
        let too_large = || {
            refuse(
                piece.span,
                format!("`{}` needs more entities than the game has room for", piece.name),
            )
        };
        let circuit = circuits.into_iter().min_by_key(Circuit::entities).ok_or_else(too_large)?;
        if circuit.entities() > 0 || !circuit.rewires.is_empty() {
            connected.push(Part { piece, machine, circuit, made: 0..0 });
        }
    }
    Ok(connected)
}

fn encodings(stepper: &Stepper, piece: &Piece, machine: &Machine) -> Vec<Vec<Variable>> {
    let has_numbers = lower::has_numbers(stepper.logic.game);
    let (source, minimal) =
        (variables::of_source(stepper, machine), variables::minimal(piece, machine));
    let is_wide = |it: &Variable| it.words.len() > MANY_VALUES;
    let is_hopeless = minimal.is_some() && source.iter().any(|it| is_wide(it) && !it.is_number);
    let mut all = vec![];
    for plain in (!is_hopeless).then_some(source).into_iter().chain(minimal.map(|it| vec![it])) {
        let mut counted = plain.clone();
        counted
            .iter_mut()
            .for_each(|it| it.is_counted = has_numbers || it.words.len() > FEW_VALUES);
        let counts = counted.iter().any(|it| it.is_counted);
        if !counts || !has_numbers && !plain.iter().any(is_wide) {
            all.push(plain);
        }
        all.extend(counts.then_some(counted));
    }
    all
}

fn check(
    logic: &Logic,
    programs: [&Program; 2],
    twins: &FxHashMap<PlacedId, PlacedId>,
    parts: &[Part],
    summary: &mut Summary,
) -> Result<(), Refusal> {
    let differs = |at: Span, Difference { what, after }| -> Refusal {
        let after = if after.is_empty() { "no input".into() } else { after.join(", ") };
        let hint = format!(
            "it comes after {after}. If two delays end together there, make one a little longer"
        );
        refuse(at, format!("the game would not play this as the level does: {what}"))
            .hint(hint)
            .into()
    };
    let anywhere = parts.first().map(|part| part.piece.span).unwrap_or_default();
    let comparison = Comparison::new(logic, programs, twins).map_err(|it| differs(anywhere, it))?;
    for (part, cost) in parts.iter().zip(&mut summary.pieces) {
        let scope =
            Scope::new(logic, &part.piece.runs, std::slice::from_ref(part), twins, programs[1]);
        cost.searched =
            comparison.search(&scope, &part.piece).map_err(|it| differs(part.piece.span, it))?;
    }
    let whole = Scope::new(logic, &logic.runs, parts, twins, programs[1]);
    comparison.wander(&whole).map_err(|it| differs(anywhere, it))
}
