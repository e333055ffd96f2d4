//! Starts one zone's NAT gateway on that zone's address. It does not wait for the gateway.

use vpcward_model::{Kind, ResourceId, Slot, plan::Gateway, resource::Blueprint};

use super::create_internet_gateway::seen_attached;
use crate::{
    flow::{Flow, Halt},
    run::Run,
};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let Some(planned) = run.plan().gateway_in(run.zone()?) else { return Ok(String::new()) };
    let slot = Slot::NatGateway(planned.zone.clone());
    start(run, planned, slot.clone()).await.map_err(|halt| halt.at(slot))
}

async fn start(run: &Run<'_>, planned: &Gateway, slot: Slot) -> Flow<String> {
    let subnet = run.require(&Slot::Subnet(planned.subnet.clone()))?.clone();
    let address = run.require(&Slot::Address(planned.zone.clone()))?;
    let blueprint = Blueprint::NatGateway { subnet, address: address.clone() };

    let mut slot = run.slot(slot);
    if let Some(gateway) = slot.find(&blueprint).await? {
        return Ok(format!("{} is on {address}", gateway.id));
    }
    // Scarce things first: if the quota cannot serve every new zone, none starts to bill. A zone
    // that has had its gateway is repaired all the same.
    if !slot.record.cites(address) {
        for Gateway { zone, .. } in &run.plan().gateways {
            run.require(&Slot::Address(zone.clone()))?;
        }
    }
    futures::try_join!(seen_attached(run), seen_unassociated(run, address))?;
    Ok(format!("{} is on {address}", slot.create(blueprint).await?.id))
}

/// A gateway that is being replaced lets go of its address a little after it has gone.
async fn seen_unassociated(run: &Run<'_>, id: &ResourceId) -> Flow<()> {
    let address = run.cloud.find(Kind::Address, id).await?;
    match address.ok_or_else(|| Halt::wait(format!("{id} is too new to be seen")))?.holder() {
        Some(holder) => Err(Halt::wait(format!("{id} is associated with {holder}"))),
        None => Ok(()),
    }
}
