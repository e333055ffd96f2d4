//! Makes the subnets of one zone.

use vpcward_model::{Slot, listing, plan::Subnet, resource::Blueprint, spec::Role};

use crate::{
    flow::{self, Flow},
    run::Run,
};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let zone = run.zone()?;
    let subnets: Vec<&Subnet> = run.plan().subnets.iter().filter(|s| s.zone == *zone).collect();
    Ok(listing(flow::all(subnets.into_iter().map(|planned| subnet(run, planned))).await?))
}

async fn subnet(run: &Run<'_>, planned: &Subnet) -> Flow<String> {
    let vpc = run.require(&Slot::Vpc)?.clone();
    let blueprint = Blueprint::Subnet { vpc, zone: planned.zone.clone(), cidr: planned.cidr };
    let subnet = run.ensure(planned.slot(), blueprint).await?;
    if planned.role == Role::Public && !subnet.assigns_public_ips() {
        run.once(format!("publish {}", subnet.id), run.cloud.assign_public_ips(&subnet.id)).await?;
    }
    Ok(format!("{} {} has {}", planned.role, subnet.id, planned.cidr))
}
