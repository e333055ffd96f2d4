//! Makes the VPC, with DNS on.

use vpcward_model::{Slot, resource::Blueprint};

use crate::{flow::Flow, run::Run};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    if run.plan().borrows_vpc() {
        return Ok(format!("{} is borrowed", run.require(&Slot::Vpc)?));
    }
    let cidr = run.plan().cidr;
    let vpc = run.ensure(Slot::Vpc, Blueprint::Vpc { cidr }).await?;
    for attribute in run.cloud.dns_off(&vpc.id).await? {
        run.cloud.enable_dns(&vpc.id, attribute).await?;
    }
    Ok(format!("{} has {cidr}", vpc.id))
}
