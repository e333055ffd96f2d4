//! Waits until one zone's NAT gateway is available. EC2 answers a create with HTTP 200 and may
//! fail it later, so this is where a failure shows.

use vpcward_model::{Slot, resource::Life};

use crate::{
    flow::{Flow, Halt},
    run::Run,
};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let Some(planned) = run.plan().gateway_in(run.zone()?) else { return Ok(String::new()) };
    let slot = Slot::NatGateway(planned.zone.clone());
    let id = run.require(&slot)?;

    let mut slot = run.slot(slot);
    match slot.observe().await? {
        Some(gateway) if gateway.life == Life::Live => Ok(format!("{id} is available")),
        Some(_) => Err(Halt::wait_for(75..150, format!("{id} is pending"))),
        None => Err(Halt::Back(match slot.record.failure_of(id) {
            Some(why) => format!("{id} failed: {why}"),
            None => format!("{id} has been deleted"),
        })),
    }
}
