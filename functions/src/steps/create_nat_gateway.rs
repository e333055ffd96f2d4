//! Creates one branch's NAT gateway with that branch's Elastic IPs, and does not wait for it.

use std::collections::BTreeMap;

use vpcward_model::{Kind, ResourceId, Slot, ZoneId, listing, resource::Blueprint};

use super::create_internet_gateway::seen_attached;
use crate::{Flow, Halt, Run, flow};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let Some((slot, addresses)) = run.plan().nat_gateway_of(run.zone()?) else {
        return Ok(String::new());
    };
    start(run, slot.clone(), addresses).await.map_err(|halt| halt.in_slot(&slot))
}

async fn start(run: &Run<'_>, slot: Slot, slots: BTreeMap<ZoneId, Slot>) -> Flow<String> {
    let mut addresses = BTreeMap::new();
    for (zone, slot) in slots {
        addresses.insert(zone, run.require(&slot)?.clone());
    }
    let ids: Vec<ResourceId> = addresses.values().cloned().collect();
    let blueprint = match (run.plan().gateway_in(run.zone()?), ids.first()) {
        (Some(planned), Some(address)) => {
            let subnet = run.require(&Slot::Subnet(planned.subnet.clone()))?.clone();
            Blueprint::NatGateway { subnet, address: address.clone() }
        }
        _ => Blueprint::RegionalNatGateway { vpc: run.require(&Slot::Vpc)?.clone(), addresses },
    };

    let mut slot = run.slot(slot);
    if let Some(gateway) = slot.find(&blueprint).await? {
        return Ok(format!("{} is for {}", gateway.id, listing(&ids)));
    }
    // Every new zone must have its Elastic IP first, so that no NAT gateway is billed if the quota runs
    // out. A zone that has had a NAT gateway before is repaired regardless.
    if !ids.iter().all(|address| slot.record.references(address)) {
        for address in run.plan().nat_gateways().iter().flat_map(|(_, slots)| slots.values()) {
            run.require(address)?;
        }
    }
    let free: Vec<_> = ids.iter().map(|address| seen_unassociated(run, address)).collect();
    futures::try_join!(seen_attached(run), flow::all(free))?;
    Ok(format!("{} is for {}", slot.create(blueprint).await?.id, listing(&ids)))
}

/// Waits until the Elastic IP is free. A replaced NAT gateway frees it shortly after it is deleted.
pub(super) async fn seen_unassociated(run: &Run<'_>, id: &ResourceId) -> Flow<()> {
    let address = run.cloud.find(Kind::Address, id).await?;
    match address.ok_or_else(|| Halt::wait(format!("{id} is too new to be seen")))?.holder() {
        Some(holder) => Err(Halt::wait(format!("{id} is associated with {holder}"))),
        None => Ok(()),
    }
}
