//! Allocates the address of one zone's NAT gateway. No address is ever picked for looking free.

use vpcward_model::{Slot, resource::Blueprint};

use crate::{flow::Flow, run::Run};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let Some(gateway) = run.plan().gateway_in(run.zone()?) else { return Ok(String::new()) };
    let address = run.ensure(Slot::Address(gateway.zone.clone()), Blueprint::Address).await?;
    Ok(format!("{} is held", address.id))
}
