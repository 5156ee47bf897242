//! Snapshots, saves and reload. None of them holds the game's own state.

use std::fmt;
use std::sync::Arc;

use super::{Host, Level, Result, Simulation};
use crate::replay::{Bytes, Source, Step};
use crate::runtime::World;
use crate::save::{Restored, Save, SaveError};

/// A simulation at one moment, in memory. It is much quicker than a save, but fits only the
/// [`Level`] that it was taken from.
#[derive(Clone)]
pub struct Snapshot {
    level: Level,
    world: World,
}

/// What to do about a handler that was waiting when the game was saved, if its code has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IfChanged {
    /// Fail with [`SaveError::Changed`], which names each one.
    Refuse,
    /// Drop it, and say so in the notes. An `OnEnter` starts again.
    Drop,
}

impl<G> Simulation<G> {
    /// Copies the whole state.
    ///
    /// ```
    /// # use tickwire::{Host, Level, Options, Simulation};
    /// let level = Level::from_text("flag n: int = 0\nOnTick { n += 1 }", &Options::default())?;
    /// let mut simulation = Simulation::start(&level, Host::new(()))?;
    /// let start = simulation.snapshot();
    /// simulation.tick();
    /// simulation.restore(&start)?;
    /// assert_eq!(simulation.flag("n")?, 0.into());
    /// # Ok::<(), tickwire::Error>(())
    /// ```
    pub fn snapshot(&self) -> Snapshot {
        Snapshot { level: self.level.clone(), world: self.world.clone() }
    }

    /// Goes back, or forward, to a snapshot of any simulation of the same level. While it is
    /// recorded, this takes as long as a save and a load.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result {
        if !Arc::ptr_eq(&self.level.identity, &snapshot.level.identity) {
            return Err(SaveError::OtherLevel(snapshot.level.build.level.name().into()).into());
        }
        // A recording holds only saves, and only a save fits a level that a debugger has changed.
        if self.bridge.recorder.is_some() || !Arc::ptr_eq(&self.level.build, &snapshot.level.build)
        {
            let save = Save::of(&snapshot.level.build.level, &snapshot.world)?;
            return self.load(&save.to_bytes(self.world.limits())?, IfChanged::Drop).map(drop);
        }
        self.world.clone_from(&snapshot.world);
        Ok(())
    }

    /// The whole state as a file, which later releases and edited levels can load.
    pub fn save(&self) -> Result<Vec<u8>> {
        Ok(Save::of(&self.level.build.level, &self.world)?.to_bytes(self.world.limits())?)
    }

    /// Replaces the state with a save's. If the level has been edited since, it gives notes on what
    /// no longer fits. A load that fails changes nothing.
    pub fn load(&mut self, save: &[u8], if_changed: IfChanged) -> Result<Vec<String>> {
        self.load_and_record(save, if_changed, false)
    }

    pub(super) fn load_and_record(
        &mut self,
        bytes: &[u8],
        if_changed: IfChanged,
        continues: bool,
    ) -> Result<Vec<String>> {
        let step = |force| Step::Load { save: Bytes(bytes.into()), force, continues };
        self.take_over(
            &self.level.clone(),
            &Save::read(bytes, self.world.limits())?,
            if_changed,
            step,
        )
    }

    /// Starts from a save, without running the `OnSpawn`s again, and gives the same notes as
    /// [`load`](Self::load).
    ///
    /// ```
    /// # use tickwire::{Host, IfChanged, Level, Options, Simulation};
    /// let level = Level::from_text("flag done\nOnSpawn { wait 2t; done = true }", &Options::default())?;
    /// let mut first = Simulation::start(&level, Host::new(()))?;
    /// first.tick();
    /// let (mut second, _) = Simulation::resume(&level, Host::new(()), &first.save()?, IfChanged::Refuse)?;
    /// second.tick();
    /// assert_eq!(second.flag("done")?, true.into());
    /// # Ok::<(), tickwire::Error>(())
    /// ```
    pub fn resume(
        level: &Level,
        host: Host<G>,
        save: &[u8],
        if_changed: IfChanged,
    ) -> Result<(Self, Vec<String>)> {
        let mut simulation = Self::empty(level, host)?;
        let notes = simulation.load(save, if_changed)?;
        Ok((simulation, notes))
    }

    /// Goes on in an edited level, as a save and a [`load`](Self::load) would.
    pub fn reload(&mut self, edited: &Level, if_changed: IfChanged) -> Result<Vec<String>> {
        let step = |force| Step::Reload { level: Box::new(Source::of(&edited.build)), force };
        self.take_over(edited, &Save::of(&self.level.build.level, &self.world)?, if_changed, step)
    }

    fn take_over(
        &mut self,
        level: &Level,
        save: &Save,
        if_changed: IfChanged,
        step: impl FnOnce(bool) -> Step,
    ) -> Result<Vec<String>> {
        let (compiled, limits) = (&level.build.level, level.build.config.options.limits.clone());
        let bound = self.bridge.host.bind(&compiled.program.schema, true)?;
        let old = std::mem::replace(&mut self.bridge.bound, bound);
        let force = if_changed == IfChanged::Drop;
        self.bridge.host.tell_level(level);
        #[cfg(feature = "live")]
        self.bridge.sentry.take();
        let restored = save.restore_without_prompt(compiled, limits, force, &mut self.bridge);
        let Restored { world, notes } = restored.inspect_err(|_| {
            self.bridge.bound = old;
            self.bridge.host.tell_level(&self.level);
        })?;
        self.bridge.queue.most = world.limits().pending_fires;
        self.level = level.clone();
        self.world = world;
        self.note(|| step(force));
        self.send_queued();
        Ok(notes)
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").field("now", &self.world.now()).finish_non_exhaustive()
    }
}
