//! Runs Tickwire beside its peers, checks that all give the same answers, and prints Markdown tables.

mod dungeon;
mod embedding;
mod expected;
mod measure;
mod scaling;
mod startup;
mod table;
mod workloads;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use clap::{Parser, ValueEnum};
use tempfile::TempDir;

use expected::Expected;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const EXTRAS: [&str; 4] = ["dungeon", "startup", "embedding", "scaling"];

#[derive(Parser)]
#[command(bin_name = "cargo bench --", about = "Runs Tickwire beside Lua, LuaJIT, C and SPIN")]
struct Options {
    /// Workloads by name, or `dungeon`, `startup`, `embedding` or `scaling` [default: all]
    names: Vec<String>,
    /// Whom to run beside Tickwire [default: all that are installed]
    #[arg(long, value_delimiter = ',', num_args = 0..=1)]
    peers: Option<Vec<Peer>>,
    /// Runs of each program. The tables give the median
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    repeats: u16,
    /// Use the small sizes, to check the answers quickly
    #[arg(long)]
    small: bool,
    /// The command to measure, instead of the one just built
    #[arg(long)]
    binary: Option<PathBuf>,
    /// Cargo passes this, except when it is running tests.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Peer {
    Lua,
    LuajitJoff,
    Luajit,
    C,
    Spin,
}

impl Peer {
    fn label(self) -> &'static str {
        match self {
            Self::Lua => "Lua 5.4",
            Self::LuajitJoff => "LuaJIT -joff",
            Self::Luajit => "LuaJIT",
            Self::C => "C",
            Self::Spin => "SPIN",
        }
    }

    fn program(self) -> &'static str {
        match self {
            Self::Lua => "lua5.4",
            Self::LuajitJoff | Self::Luajit => "luajit",
            Self::C => "cc",
            Self::Spin => "spin",
        }
    }

    fn is_installed(self) -> bool {
        Command::new(self.program()).arg("--version").output().is_ok()
    }
}

/// What every comparison needs.
struct Bench {
    binary: PathBuf,
    peers: Vec<Peer>,
    repeats: u16,
    small: bool,
    expected: Expected,
    /// For compiled peers and generated levels.
    scratch: TempDir,
}

impl Bench {
    fn new(options: &Options) -> Result<Self> {
        let mut peers = options.peers.clone().unwrap_or_else(|| Peer::value_variants().to_vec());
        for missing in peers.extract_if(.., |peer| !peer.is_installed()) {
            let message = format!("`{}` is not installed", missing.program());
            if options.peers.is_some() {
                return Err(message.into());
            }
            writeln!(io::stderr(), "Leaving out {}: {message}", missing.label())?;
        }
        Ok(Self {
            binary: options.binary.clone().unwrap_or(env!("CARGO_BIN_EXE_tickwire").into()),
            peers,
            repeats: options.repeats,
            small: options.small,
            expected: Expected::read()?,
            scratch: TempDir::new()?,
        })
    }

    fn tickwire(&self) -> Command {
        Command::new(&self.binary)
    }
}

fn compare(options: &Options) -> Result<()> {
    let bench = Bench::new(options)?;
    let known: Vec<_> = bench.expected.workloads.keys().map(String::as_str).chain(EXTRAS).collect();
    if let Some(name) = options.names.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(format!("there is no `{name}`; choose from {}", known.join(", ")).into());
    }
    let is_chosen =
        |name: &&str| options.names.is_empty() || options.names.iter().any(|n| n == name);
    let (extras, names): (Vec<_>, Vec<_>) =
        known.into_iter().filter(is_chosen).partition(|name| EXTRAS.contains(name));
    if !names.is_empty() {
        workloads::compare(&bench, &names)?.iter().try_for_each(table::Table::print)?;
    }
    for name in extras {
        let table = match name {
            "dungeon" => dungeon::compare(&bench),
            "startup" => startup::compare(&bench),
            "embedding" => embedding::compare(&bench),
            _ => scaling::compare(&bench),
        };
        table?.print()?;
    }
    Ok(())
}

fn main() -> ExitCode {
    if !std::env::args().any(|arg| arg == "--bench") {
        return ExitCode::SUCCESS;
    }
    let Err(error) = compare(&Options::parse()) else { return ExitCode::SUCCESS };
    let _ = writeln!(io::stderr(), "error: {error}");
    ExitCode::FAILURE
}
