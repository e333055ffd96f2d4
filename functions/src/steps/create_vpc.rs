//! Creates the VPC, with DNS on.

use vpcward_model::{Slot, record::State, resource::Blueprint, rules::unrecorded::Progress};

use crate::{Flow, Run};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    if run.plan().borrows_vpc() {
        return Ok(format!("{} is borrowed", run.require(&Slot::Vpc)?));
    }
    let cidr = run.plan().cidr;
    let vpc = run.ensure(Slot::Vpc, Blueprint::Vpc { cidr }).await?;
    let (dns_off, unopposed) = futures::join!(run.cloud.dns_off(&vpc.id), give_way(run));
    unopposed?;
    for attribute in dns_off? {
        run.cloud.enable_dns(&vpc.id, attribute).await?;
    }
    Ok(format!("{} has {cidr}", vpc.id))
}

/// Another ledger may have started to build this name since planning. If reads already show that, the
/// losing run stops here, before it creates anything billable. Otherwise `VerifyUp` stops it.
async fn give_way(run: &Run<'_>) -> Flow<()> {
    let state @ State { network, .. } = &run.state;
    if network.outputs.is_some() {
        return Ok(());
    }
    let found = run.context.under_name(&run.cloud, &network.spec.name, Some(state)).await?;
    found.check_for_up(state, Progress::Begun)?;
    Ok(())
}
