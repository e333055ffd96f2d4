//! Waits until every create call with an unknown outcome is settled, and records what it created. The
//! fence stops an earlier run from opening intents, but not from sending the call for an open one.

use vpcward_model::listing;

use crate::{Flow, Halt, Run};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    // Read the time first, so that a slot counts as settled only if it was when AWS was queried.
    let now = run.now();
    let mut records = run.collect_duplicates(run.state.slots.values()).await?;
    records.retain(|record| record.attempts.iter().any(|attempt| attempt.is_unsettled(now)));
    if records.is_empty() {
        return Ok(String::new());
    }
    let slots = listing(records.iter().map(|record| &record.slot));
    Err(Halt::wait(format!("an earlier create call may still produce a resource for {slots}")))
}
