//! Deletes one zone's NAT gateway, and waits until it has gone.

use jiff::SignedDuration;
use vpcward_model::{Slot, record::AttemptState};

use crate::{flow::Flow, protocol::Until, run::Run};

/// How long the occupancy check at the start of the run is trusted.
const VACANCY_HOLDS: SignedDuration = SignedDuration::from_mins(1);

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let record = run.state.slots.get(&Slot::NatGateway(run.zone()?.clone()));
    // AWS refuses every later deletion while the network is in use, but never this one. And a run
    // that is redriven can wake here two weeks after its check.
    let mut attempts = record.iter().flat_map(|record| &record.attempts);
    if attempts.any(|attempt| matches!(attempt.state, AttemptState::Made { .. }))
        && run.now() > run.state.run.accepted_at + VACANCY_HOLDS
    {
        run.survey().await?;
    }
    run.empty(record.into_iter(), Until::Gone).await
}
