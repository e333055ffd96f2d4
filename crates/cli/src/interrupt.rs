//! Ctrl-C. It kills the process, except while a command is waiting for it in order to say something.

use std::sync::{
    Arc, LazyLock,
    atomic::{AtomicBool, Ordering::SeqCst},
};

use signal_hook::{consts::SIGINT, flag, low_level};

/// Once tokio has listened for a signal, it never gives it back to the system. These flags make up
/// for that.
struct Flags {
    kills: Arc<AtomicBool>,
    was_pressed: Arc<AtomicBool>,
}

static FLAGS: LazyLock<Flags> = LazyLock::new(|| {
    let (kills, was_pressed) = (Arc::new(AtomicBool::new(true)), Arc::default());
    // These fail only for signals that cannot be caught.
    let _ = flag::register_conditional_default(SIGINT, Arc::clone(&kills));
    let _ = flag::register(SIGINT, Arc::clone(&was_pressed));
    Flags { kills, was_pressed }
});

/// Awaits `work`. On Ctrl-C, drops it and returns `None`.
pub(crate) async fn unless_pressed<T>(work: impl Future<Output = T>) -> Option<T> {
    let Flags { kills, was_pressed } = &*FLAGS;
    let work = Box::pin(async {
        kills.store(false, SeqCst);
        work.await
    });
    let result = tokio::select! {
        biased;
        Ok(()) = tokio::signal::ctrl_c() => None,
        result = work => Some(result),
    };
    kills.store(true, SeqCst);
    // It came as the work was ending, too late for tokio to report it.
    if was_pressed.swap(false, SeqCst) && result.is_some() {
        let _ = low_level::emulate_default_handler(SIGINT);
    }
    result
}
