//! Waits until one branch's NAT gateway is available, and a regional one in each of its zones. EC2
//! answers a create with HTTP 200 and may fail it later, so this is where a failure shows.

use std::collections::BTreeMap;

use vpcward_model::{
    Slot, ZoneId,
    resource::{Life, Resource},
};

use super::create_nat_gateway::seen_unassociated;
use crate::{Flow, Halt, Run};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let Some((slot, addresses)) = run.plan().nat_gateway_of(run.zone()?) else {
        return Ok(String::new());
    };
    let id = run.require(&slot)?;

    let mut filling = run.slot(slot.clone());
    match filling.observe().await? {
        Some(gateway) if gateway.life == Life::Live => {
            if slot == Slot::regional_gateway() {
                extend(run, &gateway, &addresses).await?;
            }
            Ok(format!("{id} is available"))
        }
        Some(_) => Err(Halt::wait_for(75..150, format!("{id} is pending"))),
        None => Err(Halt::Back(match filling.record.failure_of(id) {
            Some(why) => format!("{id} failed: {why}"),
            None => format!("{id} has been deleted"),
        })),
    }
}

/// Extends a regional NAT gateway to the zones that were added after it was created. AWS accepts only
/// one such change at a time.
async fn extend(run: &Run<'_>, gateway: &Resource, addresses: &BTreeMap<ZoneId, Slot>) -> Flow<()> {
    for (zone, slot) in addresses {
        let (id, address) = (&gateway.id, run.require(slot)?);
        match gateway.nat_gateway().and_then(|gateway| gateway.address(address)) {
            Some(link) if link.is_settled => continue,
            Some(_) => {}
            None => {
                seen_unassociated(run, address).await?;
                run.once(format!("extend {zone}"), run.cloud.add_nat_address(id, zone, address))
                    .await?;
            }
        }
        return Err(Halt::wait(format!("{id} is being extended to {zone}")));
    }
    Ok(())
}
