//! Making many calls without running out of sockets, of tokens, or of an invocation's time.

use std::sync::atomic::{AtomicBool, Ordering};

use futures::{StreamExt, stream};
use jiff::SignedDuration;
use vpcward_model::resource::Thing;

use crate::{Flow, Halt, Run, flow};

/// How many jobs are under way at once.
const AT_ONCE: usize = 12;

/// No job starts later than this. One that has started may take three tries of 15 seconds, and
/// Lambda ends an invocation after two minutes.
const STARTING_TIME: SignedDuration = SignedDuration::from_secs(30);

/// How many delete calls one invocation makes for this kind, and the milliseconds that AWS takes to
/// refill one token. Each batch leaves part of the token bucket to the account's other users.
fn allowance(kind: Thing) -> (usize, usize) {
    match kind {
        Thing::Interface => (90, 200),
        Thing::Endpoint => (3, 3334),
        Thing::ClassicLoadBalancer | Thing::LoadBalancer | Thing::TargetGroup => (18, 334),
        _ => (45, 200),
    }
}

impl Run<'_> {
    /// Runs `jobs` a few at a time, each to its end, and reports the worst halt. Once AWS throttles
    /// or time runs short, those that have not started are left to the next invocation.
    pub(super) async fn fan_out(&self, jobs: Vec<impl Future<Output = Flow<()>>>) -> Flow<()> {
        let (last_start, is_stopped) = (self.now() + STARTING_TIME, &AtomicBool::new(false));
        let mut guarded = Vec::new();
        for job in jobs {
            guarded.push(async move {
                if is_stopped.load(Ordering::Relaxed) || self.now() > last_start {
                    return Err(Halt::wait("there is more to delete"));
                }
                let result = job.await;
                if result.as_ref().is_err_and(Halt::is_discouraging) {
                    is_stopped.store(true, Ordering::Relaxed);
                }
                result
            });
        }
        flow::worst(stream::iter(guarded).buffered(AT_ONCE).collect::<Vec<_>>().await).map(drop)
    }

    /// Runs as many of `jobs`, each of which deletes one `kind` of thing, as its token bucket allows
    /// now. If more remain, or `then` says to wait, the wait is long enough to refill that bucket.
    pub(crate) async fn in_batches(
        &self,
        kind: Thing,
        mut jobs: Vec<impl Future<Output = Flow<()>>>,
        then: Flow<()>,
    ) -> Flow<()> {
        let (size, refill_millis) = allowance(kind);
        let remaining = jobs.len().saturating_sub(size);
        jobs.truncate(size);
        let refill = u32::try_from((jobs.len() * refill_millis).div_ceil(1000)).unwrap_or_default();
        let rest = match remaining {
            0 => then,
            more => {
                Err(Halt::wait(format!("deleting in batches of {size}; {more} more to go")).anew())
            }
        };
        self.fan_out(jobs).await.and(rest).map_err(|halt| halt.for_at_least(refill))
    }
}
