//! Looking for drift.

use std::time::Duration;

use vpcward_functions::Checkup;
use vpcward_model::{
    Error,
    record::{Phase, State},
};

use crate::Client;

/// A single read can be stale or incomplete, so findings are checked again after this long.
pub(crate) const SECOND_LOOK: Duration = Duration::from_secs(5);

impl Client {
    /// How a network differs from its last accepted spec. Every finding has been seen twice. The
    /// result is recorded for [`Client::summary`], if the ledger can be written.
    pub async fn check(&self, state: &State) -> Result<Checkup, Error> {
        let (name, phase) = (&state.network.spec.name, state.network.phase);
        if self.context.is_held(state).await? {
            let message =
                format!("a run of {name} is in progress; check it after `vpcward wait {name}`");
            return Err(Error::superseded(message));
        }
        if !matches!(phase, Phase::Building | Phase::Ready) {
            return Err(Error::invalid(format!(
                "{name} is {phase}, so there is nothing to check; see `vpcward status {name}`"
            )));
        }
        let mut checkup = self.context.check_up(state).await?;
        if !checkup.findings.is_empty() {
            tokio::time::sleep(SECOND_LOOK).await;
            let again = self.context.check_up(state).await?.findings;
            checkup.findings.retain(|finding| again.contains(finding));
        }
        // Credentials that may only read can still check.
        _ = self.context.ledger.put_check(state, &checkup.findings, self.now()).await;
        Ok(checkup)
    }
}
