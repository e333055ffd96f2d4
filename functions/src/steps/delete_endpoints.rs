//! Deletes the endpoint that GuardDuty put into the VPC, and waits for any that is being deleted.

use vpcward_model::{Slot, blocker::Thing};

use crate::{flow::Flow, run::Run};

const KINDS: [Thing; 1] = [Thing::Endpoint];

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let Some(vpc) = run.state.resource(&Slot::Vpc) else { return Ok(String::new()) };
    if !run.cloud.endpoints(vpc).await?.is_empty() {
        let (_, judged) = run.survey().await?;
        run.clear(&judged, &KINDS).await?;
    }
    Ok(run.cleared(&KINDS))
}
