//! Creates the egress-only internet gateway, through which private subnets send IPv6 traffic.

use vpcward_model::{Slot, resource::Blueprint};

use crate::{Flow, Run};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let slot = Slot::EgressGateway;
    if !run.plan().slots().contains(&slot) || run.is_borrowed(&slot) {
        return Ok(String::new());
    }
    let vpc = run.require(&Slot::Vpc)?.clone();
    Ok(format!("{} is attached", run.ensure(slot, Blueprint::EgressGateway { vpc }).await?.id))
}
