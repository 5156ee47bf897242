//! The module `tickwire::tools`. Each variant is its function of that name.

use serde::Deserialize;
use serde_json::{Value as Json, json};
use tickwire::tools::search::Progress;
use tickwire::tools::{self, CheckedLevel, Converted, Debugger, FolderLints, Graph};

use crate::Bytes;
use crate::channel::should_stop;
use crate::host::{Files, GivenHost};
use crate::objects::{Id, Objects};
use crate::options::{GivenOptions, GivenSearch, Source};
use crate::results::{self, Result};
use crate::values;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Function {
    Check(Source),
    /// The source comes as bytes.
    Format(GivenOptions),
    Reference(String, GivenOptions),
    Libraries,
    Debug(Id, Option<GivenHost>),
    Verify(Id, GivenSearch),
    Test(String, GivenOptions),
    FolderLints,
    AddToFolder(Id, Id),
    FolderReports(Id),
}

impl Function {
    pub fn call(self, objects: &mut Objects, bytes: &mut Bytes) -> Result<Json> {
        Ok(match self {
            Self::Check(source) => objects.add(source.check(&bytes.given)?),
            Self::Format(options) => {
                let source = String::from_utf8_lossy(&bytes.given);
                tools::format(&source, &options.read()?.limits)?.into()
            }
            Self::Reference(subject, options) => {
                converted(tools::reference(&subject, &options.read()?, &Files)?, bytes)
            }
            Self::Libraries => tools::libraries().collect(),
            Self::Debug(level, host) => {
                let (debugger, output): (Debugger, _) = match host {
                    Some(host) => Debugger::with_host(objects.get(level)?, host.into())?,
                    None => Debugger::start(objects.get(level)?),
                };
                json!([objects.add(debugger), results::output(&output)])
            }
            Self::Verify(level, options) => {
                let ask = |it: Progress| should_stop(it.explored, it.found, it.memory);
                results::report(&tools::verify(objects.get(level)?, &options.into(), ask)?)
            }
            Self::Test(path, options) => {
                let result = tools::test(path, &options.read()?, &Files, is_interrupted)?;
                let output = results::output(&result.output);
                json!({ "passed": result.passed, "differsAt": result.differs_at, "output": output })
            }
            Self::FolderLints => objects.add(FolderLints::default()),
            Self::AddToFolder(folder, level) => {
                let level = objects.take(level)?;
                objects.get::<FolderLints>(folder)?.add(level);
                Json::Null
            }
            Self::FolderReports(folder) => {
                let reports = objects.get::<FolderLints>(folder)?.reports().into_iter();
                reports
                    .map(|it| json!({ "warnings": results::diagnostics(&it.warnings), "notes": it.notes }))
                    .collect()
            }
        })
    }
}

fn is_interrupted() -> bool {
    should_stop(0, 0, 0)
}

fn converted(converted: Converted, bytes: &mut Bytes) -> Json {
    bytes.made = converted.bytes;
    results::diagnostics(&converted.diagnostics)
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckedMethod {
    Diagnostics,
    Errors,
    Paths,
    DetectedGame,
    Wiring(Vec<String>, usize),
    States(String),
    Levels,
    Compile,
    Import,
    /// The name of the map whose bytes come with it.
    Export(Option<String>),
}

impl CheckedMethod {
    pub fn call(self, id: Id, objects: &mut Objects, bytes: &mut Bytes) -> Result<Json> {
        let level: &CheckedLevel = objects.get(id)?;
        Ok(match self {
            Self::Diagnostics => results::diagnostics(&level.diagnostics()),
            Self::Errors => results::diagnostics(&level.errors()),
            Self::Paths => results::paths(level.paths()),
            Self::DetectedGame => {
                let found = level.detected_game();
                found.map(|(map, game)| json!({ "map": map, "game": game.to_string() })).into()
            }
            Self::Wiring(around, depth) => {
                let graph =
                    level.wiring(&Vec::from_iter(around.iter().map(String::as_str)), depth)?;
                objects.add(graph)
            }
            Self::States(name) => {
                let graph = level.states(&name)?;
                objects.add(graph)
            }
            Self::Levels => {
                let graph = level.levels()?;
                objects.add(graph)
            }
            Self::Compile => {
                let level = objects.take::<CheckedLevel>(id)?.compile()?;
                objects.add(level)
            }
            Self::Import => converted(level.import()?, bytes),
            Self::Export(into) => converted(
                level.export(into.as_deref().map(|name| (name, &bytes.given[..])))?,
                bytes,
            ),
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GraphMethod {
    IsWired,
    Svg,
    Dot,
    Mermaid,
    MermaidExcess,
}

impl GraphMethod {
    pub fn call(self, id: Id, objects: &mut Objects) -> Result<Json> {
        let graph: &Graph = objects.get(id)?;
        Ok(match self {
            Self::IsWired => graph.is_wired().into(),
            Self::Svg => graph.svg()?.into(),
            Self::Dot => graph.dot().into(),
            Self::Mermaid => graph.mermaid().into(),
            Self::MermaidExcess => graph.mermaid_excess().into(),
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DebuggerMethod {
    Execute(String),
    Evaluate(String),
    Complete(String),
    Page(Id),
    Timeline(Id),
    Actions,
    IsIdle,
    Now,
    Location,
    HasQuit,
}

impl DebuggerMethod {
    pub fn call(self, id: Id, objects: &mut Objects) -> Result<Json> {
        let debugger: &mut Debugger = objects.get(id)?;
        Ok(match self {
            Self::Execute(commands) => {
                results::output(&debugger.execute_until(&commands, &Files, is_interrupted))
            }
            Self::Evaluate(expression) => values::write(&debugger.evaluate(&expression)?),
            Self::Complete(line) => {
                let (start, words) = debugger.complete(&line);
                json!([line[..start].encode_utf16().count(), words])
            }
            Self::Page(graph) => objects
                .with_both((id, graph), |it: &mut Debugger, graph| Ok(it.page(graph)?.into()))?,
            Self::Timeline(graph) => {
                objects.with_both((id, graph), |it: &mut Debugger, graph| Ok(it.timeline(graph)))?
            }
            Self::Actions => debugger.actions().into(),
            Self::IsIdle => debugger.is_idle().into(),
            Self::Now => debugger.now().into(),
            Self::Location => debugger.location().as_ref().map(results::location).into(),
            Self::HasQuit => debugger.has_quit().into(),
        })
    }
}
