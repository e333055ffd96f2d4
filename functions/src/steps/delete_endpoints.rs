//! Deletes our endpoints and the one that GuardDuty put into the VPC, and waits until they have gone.

use vpcward_model::{
    Kind, Slot,
    resource::{Thing, survey::Endpoint},
};

use crate::{Flow, Run, Until, flow};

const KINDS: [Thing; 1] = [Thing::Endpoint];

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let Some(vpc) = run.state.resource(&Slot::Vpc) else { return Ok(String::new()) };
    let is_going = |endpoint: &Endpoint| {
        endpoint.is_deleting && run.state.slot_of(&endpoint.id, &endpoint.tags).is_some()
    };
    let mut leftovers = Ok(());
    if !run.cloud.endpoints(vpc).await?.iter().all(is_going) {
        leftovers = run.clear(&run.survey().await?, &KINDS).await;
    }
    let ours = run.dismantle(&Vec::from_iter(run.records(Kind::Endpoint)), Until::Gone).await;
    Ok(flow::joined(flow::worst([ours, leftovers.map(|()| run.cleared(&KINDS))])?))
}
