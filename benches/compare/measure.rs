//! Runs programs in turn, checks their answers, and takes the median of what they cost.

use std::io::{self, Read, Seek};
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

use crate::{Bench, Result};

pub struct Job {
    pub command: Command,
    /// Text that its output must hold. White space does not count.
    pub answer: String,
    pub exit_code: i32,
}

#[derive(Clone, Copy)]
pub struct Cost {
    /// Seconds, in the program and in the kernel.
    pub cpu: f64,
    pub wall: f64,
    /// Peak resident MiB.
    pub memory: f64,
}

impl Job {
    pub fn new(command: Command, answer: impl Into<String>) -> Self {
        Self { command, answer: answer.into(), exit_code: 0 }
    }

    pub fn run(&mut self) -> Result<Cost> {
        // A file cannot fill up and stall the program, as a pipe can.
        let mut log = tempfile::tempfile()?;
        self.command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
        let start = Instant::now();
        let ended = self.command.spawn().and_then(|mut child| child.wait4());
        let wall = start.elapsed().as_secs_f64();
        let ended = ended.map_err(|error| format!("cannot run {:?}: {error}", self.command))?;

        log.rewind()?;
        let output = io::read_to_string(log.take(1 << 20))?;
        let squeeze = |text: &str| text.split_whitespace().collect::<String>();
        let is_right = squeeze(&output).contains(&squeeze(&self.answer));
        if !is_right || ended.status.code() != Some(self.exit_code) {
            let (command, answer, status) = (&self.command, self.answer.trim(), ended.status);
            return Err(
                format!("{command:?} should give `{answer}`, not:\n{output}{status}").into()
            );
        }
        let cpu = (ended.rusage.utime + ended.rusage.stime).as_secs_f64();
        Ok(Cost { cpu, wall, memory: ended.rusage.maxrss as f64 / f64::from(1 << 20) })
    }
}

/// The jobs take turns, so that a busy spell on the machine slows all of them alike.
pub fn medians(jobs: &mut [Job], repeats: u16) -> Result<Vec<Cost>> {
    let mut rounds = vec![];
    for _ in 0..repeats {
        rounds.push(jobs.iter_mut().map(Job::run).collect::<Result<Vec<_>>>()?);
    }
    let median = |job: usize, part: fn(Cost) -> f64| {
        let mut all: Vec<_> = rounds.iter().map(|round| part(round[job])).collect();
        all.sort_by(f64::total_cmp);
        all[all.len() / 2]
    };
    let cost = |job| Cost {
        cpu: median(job, |cost| cost.cpu),
        wall: median(job, |cost| cost.wall),
        memory: median(job, |cost| cost.memory),
    };
    Ok((0..jobs.len()).map(cost).collect())
}

/// Compiles one C file in the scratch folder, and gives the command that runs it.
pub fn compile(
    bench: &Bench,
    source: &std::path::Path,
    name: &str,
    flags: &str,
) -> Result<Command> {
    let program = bench.scratch.path().join(name);
    let mut cc = Command::new("cc");
    cc.arg("-O2").arg("-o").arg(&program).arg(source).args(flags.split(' '));
    Job::new(cc, "").run()?;
    Ok(Command::new(program))
}
