//! Creates the mount targets, and waits until they work.

use vpcward_model::{
    Slot, listing,
    plan::{Mount, mount_group},
    resource::Blueprint,
};

use crate::{Flow, Run, flow};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let jobs: Vec<_> = run.plan().mounts.iter().map(|planned| mount(run, planned)).collect();
    Ok(listing(flow::all(jobs).await?))
}

async fn mount(run: &Run<'_>, planned: &Mount) -> Flow<String> {
    let Some(subnet) = &planned.subnet else {
        return Ok(format!("{} is borrowed", run.require(&planned.slot())?));
    };
    let blueprint = Blueprint::MountTarget {
        file_system: planned.file_system.clone(),
        subnet: run.require(&Slot::Subnet(subnet.clone()))?.clone(),
        group: run.require(&mount_group())?.clone(),
    };
    let made = run.ensure_within(60..150, planned.slot(), blueprint).await?;
    Ok(format!("{} serves {}", made.id, planned.file_system))
}
