//! Runs a search on a second core, while the one before it may yet make it needless.

use super::methods::ShouldStop;

/// Gives the result of `first`, and that of `second` if the first `needs` it. The second may begin
/// once the first has found `early` states. Neither result depends on whether it does.
#[cfg(feature = "cli")]
pub fn in_turn<A, B: Send>(
    first: impl FnOnce(&mut ShouldStop) -> A,
    second: impl Fn(&mut ShouldStop) -> B + Sync,
    needs: impl Fn(&A) -> bool,
    early: usize,
    should_stop: &mut ShouldStop,
) -> (A, Option<B>) {
    use std::sync::atomic::{AtomicBool, Ordering};
    use std::thread;

    let (is_cancelled, (sender, receiver)) =
        (AtomicBool::new(false), std::sync::mpsc::sync_channel(1));
    let mut sender = thread::available_parallelism().is_ok_and(|it| it.get() > 1).then_some(sender);
    thread::scope(|scope| {
        let (mut worker, second, is_cancelled) = (None, &second, &is_cancelled);
        let result = first(&mut |progress| {
            if let Some(sender) = sender.take_if(|_| progress.found >= early) {
                let work = move || {
                    second(&mut |progress| {
                        _ = sender.try_send(progress);
                        is_cancelled.load(Ordering::Relaxed)
                    })
                };
                worker = thread::Builder::new().spawn_scoped(scope, work).ok();
            }
            should_stop(progress)
        });
        if !needs(&result) {
            is_cancelled.store(true, Ordering::Relaxed);
            return (result, None);
        }
        let Some(worker) = worker else { return (result, Some(second(should_stop))) };
        is_cancelled.store(receiver.iter().any(should_stop), Ordering::Relaxed);
        (result, Some(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))))
    })
}

/// A browser has no threads.
#[cfg(not(feature = "cli"))]
pub fn in_turn<A, B>(
    first: impl FnOnce(&mut ShouldStop) -> A,
    second: impl Fn(&mut ShouldStop) -> B,
    needs: impl Fn(&A) -> bool,
    _early: usize,
    should_stop: &mut ShouldStop,
) -> (A, Option<B>) {
    let result = first(should_stop);
    let next = needs(&result).then(|| second(should_stop));
    (result, next)
}
