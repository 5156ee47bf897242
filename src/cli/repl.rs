//! `tickwire repl`

use std::io::{self, BufRead, IsTerminal};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use encoding_rs::{Encoding, UTF_8};
use rustyline::ExternalPrinter;

use super::editor::Editor;
use super::options::LevelOptions;
use super::run::Format;
use super::{Outcome, Output, Status, files, interrupt, level};
use crate::load::{Disk, text};
use crate::tools::session::{Open, Script, Session, Settings};
use crate::watch::Stamps;

#[derive(clap::Args)]
pub struct Args {
    /// A `.wire`, `.map`, `.bsp` or `.ent` file, or a scenario whose steps run first
    level: Option<PathBuf>,
    /// Reload whenever a file of the level is saved
    #[arg(long, requires = "level")]
    watch: bool,
    /// How to print the trace and the answers
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    options: LevelOptions,
}

/// The prompt and the watcher take turns with it.
struct Shared<'a> {
    session: Mutex<Session<'a>>,
    interrupt: Option<&'static AtomicBool>,
}

impl<'a> Shared<'a> {
    fn lock(&self) -> MutexGuard<'_, Session<'a>> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// False once the session is over.
    fn execute(&self, text: String) -> bool {
        let mut session = self.lock();
        session.execute(&Script::typed(text));
        session.summarise();
        session.console().flush();
        // Ctrl-C ends only the command. Whatever else interrupts it ends the session.
        if let Some(flag) = self.interrupt {
            flag.store(false, Ordering::Relaxed);
        }
        !session.has_quit() && !session.console().is_interrupted()
    }
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let opened = level::open(args.level.as_deref(), &args.options, out)?;
    let is_typed = io::stdin().is_terminal();
    let interrupt = is_typed.then(interrupt::flag);
    out.interrupt = interrupt;
    let mut settings = Settings::for_prompt(&opened.level);
    settings.is_json = args.format == Format::Jsonl;
    settings.keeps_trace = Settings::for_scripts(&opened.scripts).keeps_trace;
    let mut session = Session::start(opened.level, settings, out, &Disk);
    for script in &opened.scripts {
        session.execute(script);
    }
    session.console().flush();
    let session = Shared { session: Mutex::new(session), interrupt };
    if is_typed && !session.lock().has_quit() {
        return read_terminal(&session, args.watch).map(|()| Status::Fine);
    }
    while_watching(&session, args.watch, None, || read_pipe(&session, args.options.file_size()))?;
    Ok(session.lock().failures().into())
}

fn read_terminal(session: &Shared, watches: bool) -> Outcome<()> {
    let complete = |line: &str| session.lock().complete(line);
    let mut editor = Editor::new(&complete)?;
    let printer = if watches { editor.printer() } else { None };
    session.lock().console().aside("Type Wire, or `help`. Tab completes, and Ctrl-D leaves.");
    while_watching(session, watches, printer, || {
        while let Some(line) = editor.read(&prompt(session))? {
            if !session.execute(line) {
                break;
            }
        }
        Ok(())
    })
}

/// The tick, with a star while the level stands in the middle of it.
fn prompt(session: &Shared) -> String {
    let session = session.lock();
    format!("{}{}> ", session.now(), if session.is_paused() { "*" } else { "" })
}

/// Runs each command as soon as it is whole, so that another program can hold a conversation.
fn read_pipe(session: &Shared, file_size: usize) -> Outcome<()> {
    let unreadable = |error| files::cannot("read", "<stdin>".as_ref(), &error);
    let mut input = io::stdin().lock();
    if Encoding::for_bom(input.fill_buf().map_err(unreadable)?).is_some_and(|mark| mark.0 != UTF_8)
    {
        // UTF-16 cannot be cut into lines byte by byte.
        drop(input);
        session.execute(files::read_text("-".as_ref(), file_size)?);
        return Ok(());
    }
    let (mut command, mut open) = (String::new(), Open::default());
    for (number, line) in (1..).zip(input.split(b'\n')) {
        let line = text::decode(&line.map_err(unreadable)?)
            .map_err(|error| files::not_text("<stdin>", number, &error))?;
        if !command.is_empty() && open.takes(line.trim()) {
            open.read(line.trim());
        } else {
            open = Open::first(line.trim());
        }
        command.extend([line.trim_end(), "\n"]);
        if !open.wants_more() && !session.execute(std::mem::take(&mut command)) {
            return Ok(());
        }
    }
    session.execute(command);
    Ok(())
}

fn while_watching(
    session: &Shared,
    watches: bool,
    mut printer: Option<Box<dyn ExternalPrinter + Send>>,
    work: impl FnOnce() -> Outcome<()>,
) -> Outcome<()> {
    let is_over = AtomicBool::new(!watches);
    let paths = || session.lock().paths();
    let mut stamps = Stamps::of(paths());
    let watch = || {
        while !is_over.load(Ordering::Relaxed) {
            if stamps.poll(paths) {
                if printer.is_some() {
                    session.lock().console().aside("");
                }
                session.execute("reload".into());
                // This draws the prompt again, under what the reload has printed.
                if let Some(printer) = &mut printer {
                    let _ = printer.print(String::new());
                }
            }
        }
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(super::STACK_SIZE).spawn_scoped(scope, watch)?;
        let outcome = work();
        is_over.store(true, Ordering::Relaxed);
        outcome
    })
}
