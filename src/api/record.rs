//! Recording a simulation, for a bug report.

use std::path::Path;

use super::{Error, IfChanged, Result, Simulation};
use crate::load::describe;
use crate::replay::{Recorder, Step, checksum};

impl<G> Simulation<G> {
    /// Starts to record from the present state, unless it is recording already. The simulation is
    /// saved and loaded once. [`Host::recording`](crate::Host::recording) takes in its start too.
    pub fn record(&mut self) -> Result {
        if self.bridge.recorder.is_some() {
            return Ok(());
        }
        self.start_recording();
        self.load_itself().inspect_err(|_| self.stop_recording())
    }

    /// Starts to [`record`](Self::record), and keeps the recording in a file too, so that a crash
    /// does not lose it. An earlier recording there gets the ending `.old`. Any other file is refused.
    pub fn record_to(&mut self, path: impl AsRef<Path>) -> Result {
        let (path, was_recording) = (path.as_ref(), self.bridge.recorder.is_some());
        self.record()?;
        let written = self.bridge.recorder.as_mut().map_or(Ok(()), |it| it.write_to(path));
        written.map_err(|cause| {
            if !was_recording {
                self.stop_recording();
            }
            Error::Host(format!("cannot record to {}: {}", path.display(), describe(&cause)))
        })
    }

    pub(super) fn start_recording(&mut self) {
        let recorder = Recorder::new(&self.level.build, self.bridge.host.names());
        self.bridge.recorder = Some(Box::new(recorder));
        self.recorded_tick = Some(Self::tick_and_record);
    }

    /// The recording so far, as a file for `tickwire repl`. It holds the level's files too.
    ///
    /// ```
    /// # use tickwire::{Host, Level, Options, Simulation};
    /// let level = Level::from_text("flag coins: int = 0", &Options::default())?;
    /// let mut simulation = Simulation::start(&level, Host::new(()).recording())?;
    /// simulation.set_flag("coins", 3)?;
    /// assert!(String::from_utf8_lossy(&simulation.recording()?).contains(r#"{"set":[0,"coins",3]}"#));
    /// # Ok::<(), tickwire::Error>(())
    /// ```
    pub fn recording(&self) -> Result<Vec<u8>> {
        let recorder = self.bridge.recorder.as_ref();
        let recorder = recorder.ok_or_else(|| Error::Host("nothing is being recorded".into()))?;
        Ok(recorder.to_bytes(checksum(&self.level.build.level, &self.world)))
    }

    /// Drops the recording, and closes its file if it has one. Live debugging needs it, and so ends too.
    pub fn stop_recording(&mut self) {
        if let Some(mut recorder) = self.bridge.recorder.take() {
            recorder.close_file(|| checksum(&self.level.build.level, &self.world));
        }
        self.recorded_tick = None;
        #[cfg(feature = "live")]
        drop((self.server.take(), self.bridge.sentry.take()));
    }

    /// A replay can start only from a save, so the simulation goes on from that very save.
    fn load_itself(&mut self) -> Result {
        self.load_and_record(&self.save()?, IfChanged::Refuse, true).map(drop)
    }

    fn tick_and_record(&mut self) {
        if self.bridge.recorder.as_deref().is_some_and(Recorder::is_full) {
            self.shorten_recording();
        }
        self.write_out();
        #[cfg(feature = "live")]
        if !self.may_tick() {
            return;
        }
        self.driver().tick(1);
        if let Some(recorder) = &mut self.bridge.recorder {
            recorder.tick();
        }
        self.write_out();
        self.send_queued();
        #[cfg(feature = "live")]
        self.publish_tick();
    }

    fn write_out(&mut self) {
        if let Some(recorder) = &mut self.bridge.recorder {
            recorder.write_out();
        }
    }

    fn shorten_recording(&mut self) {
        let start = self.bridge.recorder.as_deref_mut().map_or(0, Recorder::flush);
        // A world that is too large to save can only be recorded further.
        let has_loaded = self.load_itself().is_ok();
        if let Some(recorder) = &mut self.bridge.recorder {
            if has_loaded {
                recorder.begin_part(start, &self.level.build, self.bridge.host.names());
            }
            recorder.make_room();
        }
    }

    pub(super) fn note(&mut self, step: impl FnOnce() -> Step) {
        let Some(recorder) = &mut self.bridge.recorder else { return };
        let step = step();
        recorder.add(&step);
        // A game may set hundreds of keys in a frame.
        if !matches!(step, Step::Set(..)) {
            recorder.write_out();
        }
        #[cfg(feature = "live")]
        self.look_for_stops();
    }
}
