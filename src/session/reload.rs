//! Another world or another source in the place of the present: `save`, `load`, `reload`,
//! `restart`, and declarations at the prompt, which are a reload with more source.

use super::command::Word;
use super::files::file_error;
use super::history::Move;
use super::{Build, BuildConfig, CommandError, Result, Session};
use crate::build::SourceErrors;
use crate::load::{FileSystem, Unreadable};
use crate::runtime::{Collector, Event, Handle};
use crate::save::{Restored, Save, SaveError};
use crate::syntax::ast::{self, DeclKind};
use crate::syntax::{Diagnostic, FileKind, Span};

impl Session<'_> {
    pub(super) fn save(&mut self, file: &Word, force: bool) -> Result {
        let mut save = self.capture()?;
        save.declarations = self.config().declarations.clone();
        let bytes =
            save.to_bytes(self.world().limits()).map_err(|error| self.refused_file(error))?;
        self.write_save(file, force, &bytes)?;
        self.confirm(format!("saved tick {} to {}", self.world().now(), file.text))
    }

    pub(super) fn load(&mut self, file: &Word, force: bool) -> Result {
        let (path, limits) = (self.path(file), self.world().limits());
        let read = self.files.read(&path, limits.file_size.saturating_add(1));
        let bytes =
            read.map_err(|cause| file_error(file.span, Unreadable { path, cause }.to_string()))?;
        let save = Save::read(&bytes, limits).map_err(|error| self.refused_file(error))?;
        let build = if self.config().declarations.starts_with(&save.declarations) {
            self.history.build().clone()
        } else {
            self.rebuild(save.declarations.clone())?
        };
        self.restore(&save, build, force, Move::Restore)?;
        self.confirm(format!("loaded {}, at tick {}", file.text, self.world().now()))
    }

    pub(super) fn reload(&mut self, force: bool) -> Result {
        let save = self.capture()?;
        let build = self.rebuild(self.config().declarations.clone())?;
        self.restore(&save, build, force, Move::Reload)?;
        self.confirm(format!("reloaded, at tick {}", self.world().now()))
    }

    /// One that has the name of an earlier one from the prompt takes its place.
    pub(super) fn declare(&mut self, span: Span, new: &ast::File) -> Result {
        let save = self.capture()?;
        let Build { config, loaded, .. } = self.history.build();
        let trees = loaded.files.iter().rev().filter(|file| file.kind == FileKind::Command);
        let is_replaced = |old: &ast::Decl| {
            declared_name(old)
                .is_some_and(|name| new.decls.iter().any(|d| declared_name(d) == Some(name)))
        };
        let earlier = config.declarations.iter().rev().zip(trees);
        let kept = earlier.filter(|(_, file)| !file.tree.decls.iter().all(is_replaced));
        let mut declarations: Vec<_> = kept.map(|(text, _)| text.clone()).collect();
        declarations.reverse();
        let level = self.level().program.schema.level_name(self.current_level());
        declarations.push(crate::load::typed_in(level, self.text(span)));
        let build = self.rebuild(declarations)?;
        self.restore(&save, build, false, Move::Reload)
    }

    /// What `draw` and `answer` have fixed goes with it, so that it can decide the load.
    pub(super) fn restart(&mut self) -> Result {
        self.leave_tape();
        let mut world = self.history.build().empty_world();
        let mut builder = world.builder(&self.level().program);
        builder.set_draws(self.world().draws().cloned());
        builder.copy_answers(self.world());
        self.summarise();
        self.history.replace(Move::Restore, world, None);
        self.plan = None;
        self.perform_with(Move::Load, false);
        self.refresh_stops();
        self.send_queued();
        Ok(())
    }

    fn config(&self) -> &BuildConfig {
        &self.history.build().config
    }

    /// A script's trace must not depend on whether it was saved and loaded on the way.
    fn confirm(&mut self, text: String) -> Result {
        if self.settings().is_prompt { self.reply(text) } else { Ok(()) }
    }

    fn capture(&self) -> Result<Save> {
        Save::of(self.level(), self.world()).map_err(|error| self.refused(error))
    }

    /// Reads the level's files again. Errors in them are printed, since they have sources of their own.
    fn rebuild(&mut self, declarations: Vec<String>) -> Result<Build> {
        self.build_from(BuildConfig { declarations, ..self.config().clone() }, self.files)
    }

    pub(super) fn build_from(
        &mut self,
        config: BuildConfig,
        files: &dyn FileSystem,
    ) -> Result<Build> {
        let checked = config.check(files).map_err(|why| file_error(self.at, why.to_string()))?;
        checked.build().map_err(|SourceErrors { sources, errors }| {
            self.console.report(&sources, &errors);
            let is_typed =
                |error: &Diagnostic| sources.file(error.span.file).kind == FileKind::Command;
            if self.settings().is_prompt && errors.iter().all(is_typed) {
                CommandError(vec![])
            } else {
                self.error("reload", "the source has errors, so nothing has changed").into()
            }
        })
    }

    fn restore(&mut self, save: &Save, mut build: Build, force: bool, action: Move) -> Result {
        let (limits, force) = (self.world().limits().clone(), force || self.settings().is_prompt);
        // What an edit sets off is kept until the build that it belongs to is in place.
        let host = self.history.hosting.lend(&build.level).map(|game| game as _);
        let mut collector = Collector { host, ..Collector::tracing() };
        let restored = save.restore(&mut build.level, limits, force, &mut collector);
        let events = collector.events;
        let restored = restored.map_err(|error| self.refused(error))?;
        self.leave_tape();
        self.put_in_place(restored, &events, Some(build), action);
        Ok(())
    }

    /// A load or a reload in a recording.
    pub(super) fn load_as_game(
        &mut self,
        save: &Save,
        build: Option<Build>,
        force: bool,
        continues: bool,
    ) -> Result {
        let restored = self.history.restore_as_game(save, build.as_ref(), force);
        let (restored, events) = restored.map_err(|error| self.replay_error(error))?;
        if !continues && self.world().exists(Handle::WORLD) {
            self.note_load_by_game();
        }
        self.history.mark();
        let has_new_sources = build.is_some();
        let command = self
            .level()
            .sources
            .files()
            .nth(self.at.file.index())
            .map(|_| self.text(self.at).to_owned());
        self.put_in_place(
            restored,
            &events,
            build,
            if continues { Move::Reload } else { Move::Restore },
        );
        // The running command goes on, and may yet fail.
        if has_new_sources {
            self.at = self.add_typed(command.unwrap_or_default());
        }
        Ok(())
    }

    fn put_in_place(
        &mut self,
        restored: Restored,
        events: &[Event],
        build: Option<Build>,
        action: Move,
    ) {
        let Restored { mut world, notes } = restored;
        // They stand for the game, which a save does not hold.
        world.builder(&self.level().program).copy_answers(self.world());
        // At another tickrate the same moment is another tick, so history cannot go on across it.
        let action = if world.now() == self.world().now() { action } else { Move::Restore };
        self.summarise();
        self.history.replace(action, world, build);
        self.plan = None;
        for note in &notes {
            self.console.note(note);
        }
        for event in events {
            self.history.hosting.hear(event);
            self.reporter.event(self.console, &self.history.build().level.sources, event);
        }
        self.refresh_stops();
        self.send_queued();
    }

    pub(super) fn refused(&self, error: SaveError) -> CommandError {
        let hint = match error {
            SaveError::MidTick => Some("`tick 0` finishes it".into()),
            SaveError::Changed(_) => Some("`--force` drops those handlers".into()),
            SaveError::TooLarge(_) => Some("`--limit NAME=N` changes a limit".into()),
            _ => None,
        };
        Diagnostic { hint, ..self.error("save", error.to_string()) }.into()
    }
}

fn declared_name(decl: &ast::Decl) -> Option<&str> {
    use DeclKind::*;
    let name = match &decl.kind {
        Flag { name, .. } | Const { name, .. } | Enum { name, .. } | Struct { name, .. } => name,
        Goal { name, .. } | Invariant { name, .. } | Output { name, .. } => name,
        Fn(ast::Function { name, .. }) | Input(ast::Input { name, .. }) => name,
        Class(ast::Class { name, .. }) | Entity(ast::Entity { name, .. }) => name,
        _ => return None,
    };
    Some(name.text.as_str()).filter(|&name| name != "_")
}
