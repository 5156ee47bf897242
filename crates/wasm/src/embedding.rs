//! Levels and simulations. Each variant is the library's function of that name.

use serde::Deserialize;
use serde_json::{Value as Json, json};
use tickwire::{Event, FaultKind, IfChanged, Level, Simulation, Snapshot, Value};
use tickwire_vm::span::{FileId, Span};

use crate::Bytes;
use crate::host::GivenHost;
use crate::objects::{Id, Objects};
use crate::options::Source;
use crate::results::{self, Result};
use crate::values::{Entity, Given, GivenFire, write, write_entity};

#[derive(Deserialize)]
#[serde(remote = "IfChanged")]
enum GivenIfChanged {
    Refuse,
    Drop,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Function {
    Load(Source),
    Start(Id, GivenHost),
    Resume(Id, GivenHost, #[serde(with = "GivenIfChanged")] IfChanged),
}

impl Function {
    pub fn call(self, objects: &mut Objects, bytes: &Bytes) -> Result<Json> {
        Ok(match self {
            Self::Load(source) => objects.add(source.check(&bytes.given)?.compile()?),
            Self::Start(level, host) => {
                let simulation: Simulation = Simulation::start(objects.get(level)?, host.into())?;
                objects.add(simulation)
            }
            Self::Resume(level, host, if_changed) => {
                let (simulation, notes): (Simulation, _) =
                    Simulation::resume(objects.get(level)?, host.into(), &bytes.given, if_changed)?;
                json!([objects.add(simulation), notes])
            }
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LevelMethod {
    Tickrate,
    Warnings,
    /// An event's span.
    Locate(u32, u32, u32),
    Levels,
    Paths,
    HasProperties,
    FloorPlan(Vec<String>, usize),
}

impl LevelMethod {
    pub fn call(self, id: Id, objects: &mut Objects) -> Result<Json> {
        let level: &Level = objects.get(id)?;
        Ok(match self {
            Self::Tickrate => level.tickrate().into(),
            Self::Warnings => results::diagnostics(level.warnings()),
            Self::Locate(file, start, end) => {
                let mut event = Event::fault(0, FaultKind::Code, String::new());
                event.span = Some(Span { file: FileId(file), start, end });
                level.locate(&event).as_ref().map(results::location).into()
            }
            Self::Levels => level.levels().into(),
            Self::Paths => results::paths(level.paths()),
            Self::HasProperties => level.has_properties().into(),
            Self::FloorPlan(around, depth) => {
                let around = Vec::from_iter(around.iter().map(String::as_str));
                let graph = level.floor_plan(&around, depth)?;
                objects.add(graph)
            }
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SimulationMethod {
    Tick,
    Now,
    IsIdle,
    Fire(GivenFire),
    Perform(Entity, String, Vec<Given>),
    World,
    Entity(String),
    Find(String),
    Entities,
    ById(u32),
    CurrentLevel,
    Leave(String),
    State(Entity),
    Get(Entity, String),
    Set(Entity, String, Given),
    Flag(String),
    SetFlag(String, Given),
    SetTracing(bool),
    Level,
    Snapshot,
    Restore(Id),
    Save,
    Load(#[serde(with = "GivenIfChanged")] IfChanged),
    Reload(Id, #[serde(with = "GivenIfChanged")] IfChanged),
}

impl SimulationMethod {
    pub fn call(self, id: Id, objects: &mut Objects, bytes: &mut Bytes) -> Result<Json> {
        let simulation: &mut Simulation = objects.get(id)?;
        Ok(match self {
            Self::Tick => {
                simulation.tick();
                Json::Null
            }
            Self::Now => simulation.now().into(),
            Self::IsIdle => simulation.is_idle().into(),
            Self::Fire(fire) => simulation.fire(fire.into())?.into(),
            Self::Perform(entity, action, args) => {
                let args = Vec::from_iter(args.into_iter().map(Value::from));
                simulation.perform(&entity.into(), &action, &args)?.into()
            }
            Self::World => write_entity(&simulation.world()),
            Self::Entity(name) => write_entity(&simulation.entity(&name)?),
            Self::Find(pattern) => simulation.find(&pattern).iter().map(write_entity).collect(),
            Self::Entities => simulation.entities().map(|entity| write_entity(&entity)).collect(),
            Self::ById(id) => write_entity(&simulation.by_id(id)?),
            Self::CurrentLevel => simulation.current_level().into(),
            Self::Leave(level) => simulation.leave(&level)?.into(),
            Self::State(entity) => simulation.state(&entity.into())?.into(),
            Self::Get(entity, key) => write(&simulation.get(&entity.into(), &key)?),
            Self::Set(entity, key, value) => simulation.set(&entity.into(), &key, value)?.into(),
            Self::Flag(name) => write(&simulation.flag(&name)?),
            Self::SetFlag(name, value) => simulation.set_flag(&name, value)?.into(),
            Self::SetTracing(is_on) => {
                simulation.set_tracing(is_on);
                Json::Null
            }
            Self::Level => {
                let level = simulation.level().clone();
                objects.add(level)
            }
            Self::Snapshot => {
                let snapshot = simulation.snapshot();
                objects.add(snapshot)
            }
            Self::Restore(snapshot) => objects
                .with_both((id, snapshot), |it: &mut Simulation, snapshot: &Snapshot| {
                    Ok(it.restore(snapshot)?.into())
                })?,
            Self::Save => {
                bytes.made = simulation.save()?;
                Json::Null
            }
            Self::Load(if_changed) => simulation.load(&bytes.given, if_changed)?.into(),
            Self::Reload(level, if_changed) => objects
                .with_both((id, level), |it: &mut Simulation, level: &Level| {
                    Ok(it.reload(level, if_changed)?.into())
                })?,
        })
    }
}
