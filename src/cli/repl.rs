//! `tickwire repl`

use std::io::{self, BufRead, IsTerminal};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use encoding_rs::{Encoding, UTF_8};
use rustyline::ExternalPrinter;

use super::editor::Editor;
use super::options::LevelOptions;
use super::run::Format;
use super::{Outcome, Output, Status, files, interrupt, level};
use crate::load::text;
use crate::tools::session::{Open, Script, Session, Settings};
use crate::watch::Stamps;

/// How often the prompt looks for what an attached game has done.
const FOLLOWING: Duration = Duration::from_millis(5);

#[derive(clap::Args)]
pub struct Args {
    /// A `.wire`, `.map`, `.bsp` or `.ent` file, or a scenario or recording whose steps run first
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

/// How the prompt and the output get on with someone who types.
pub struct Keyboard {
    /// `None` if the commands come from a pipe.
    interrupt: Option<&'static AtomicBool>,
    is_at_prompt: Arc<AtomicBool>,
}

impl Keyboard {
    pub fn take(out: &mut Output) -> Self {
        out.interrupt = io::stdin().is_terminal().then(interrupt::flag);
        Self { interrupt: out.interrupt, is_at_prompt: out.is_at_prompt.clone() }
    }
}

/// The prompt, the watcher and the follower of a game take turns with it.
struct Shared<'a> {
    session: Mutex<Session<'a>>,
    keyboard: Keyboard,
    /// Where the level's paths start, if its files are watched.
    watched: Option<PathBuf>,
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
        if let Some(flag) = self.keyboard.interrupt {
            flag.store(false, Ordering::Relaxed);
        }
        !session.has_quit() && !session.console().is_interrupted()
    }
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let opened = level::open(args.level.as_deref(), &args.options, out)?;
    let keyboard = Keyboard::take(out);
    let mut settings = Settings::for_prompt(&opened.level);
    settings.is_json = args.format == Format::Jsonl;
    settings.keeps_trace = Settings::for_scripts(&opened.scripts).keeps_trace;
    let is_recording = opened.replay.is_some();
    let mut session = opened.play(settings, out);
    if is_recording && !session.has_quit() {
        let note = format!("played the recording to tick {}", session.now());
        session.console().note(&note);
    }
    converse(session, keyboard, args.watch.then(PathBuf::new), args.options.file_size())
}

/// Takes commands until there are no more.
pub fn converse(
    mut session: Session,
    keyboard: Keyboard,
    watched: Option<PathBuf>,
    file_size: usize,
) -> Outcome {
    session.console().flush();
    let session = Shared { session: Mutex::new(session), keyboard, watched };
    if session.keyboard.interrupt.is_some() && !session.lock().has_quit() {
        return read_terminal(&session).map(|()| Status::Fine);
    }
    with_background(&session, None, || read_pipe(&session, file_size))?;
    Ok(session.lock().failures().into())
}

fn read_terminal(session: &Shared) -> Outcome<()> {
    let complete = |line: &str| session.lock().complete(line);
    let mut editor = Editor::new(&complete)?;
    let has_background = session.watched.is_some() || session.lock().is_attached();
    let printer = if has_background { editor.printer() } else { None };
    session.lock().console().aside("Type Wire, or `help`. Tab completes, and Ctrl-D leaves.");
    with_background(session, printer, || {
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
    if session.is_following() {
        return "live> ".into();
    }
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

/// Reloads at each save, and follows an attached game, while `work` waits for commands.
fn with_background(
    session: &Shared,
    printer: Option<Box<dyn ExternalPrinter + Send>>,
    work: impl FnOnce() -> Outcome<()>,
) -> Outcome<()> {
    let (is_over, has_printer) = (AtomicBool::new(false), printer.is_some());
    let printer = Mutex::new(printer);
    // This draws the prompt again, under what has been printed.
    let redraw = || {
        if let Some(printer) = &mut *printer.lock().unwrap_or_else(PoisonError::into_inner) {
            let _ = printer.print(String::new());
        }
    };
    let paths = || {
        let folder = session.watched.clone().unwrap_or_default();
        session.lock().paths().iter().map(|path| folder.join(path)).collect::<Vec<_>>()
    };
    let mut stamps = Stamps::of(paths());
    let watch = || {
        while session.watched.is_some() && !is_over.load(Ordering::Relaxed) {
            if stamps.poll(paths) {
                if has_printer {
                    session.lock().console().aside("");
                }
                session.execute("reload".into());
                redraw();
            }
        }
    };
    let follow = || {
        while session.lock().is_attached() && !is_over.load(Ordering::Relaxed) {
            let (mut locked, is_at_prompt) = (session.lock(), &session.keyboard.is_at_prompt);
            is_at_prompt.store(has_printer, Ordering::Relaxed);
            locked.follow_game();
            locked.console().flush();
            let has_printed = !is_at_prompt.swap(false, Ordering::Relaxed);
            drop(locked);
            if has_printed {
                redraw();
            }
            std::thread::sleep(FOLLOWING);
        }
    };
    std::thread::scope(|scope| {
        let thread = || std::thread::Builder::new().stack_size(super::STACK_SIZE);
        let started =
            thread().spawn_scoped(scope, watch).and_then(|_| thread().spawn_scoped(scope, follow));
        let outcome = started.map_err(Into::into).and_then(|_| work());
        is_over.store(true, Ordering::Relaxed);
        outcome
    })
}
