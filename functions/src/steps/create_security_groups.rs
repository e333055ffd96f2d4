//! Creates all security groups before any rule, since rules reference other security groups.

use vpcward_model::{Slot, listing, resource::Blueprint};

use crate::{Flow, Run, flow};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let vpc = run.require(&Slot::Vpc)?;
    let mut jobs = Vec::new();
    for group in run.plan().groups.iter().filter(|group| !run.is_borrowed(&group.slot())) {
        // Neither name can hold a slash, so networks that share a VPC never ask for the same one.
        let name = format!("vpcward/{}/{}", run.state.network.spec.name, group.name);
        let description = group.description.clone();
        jobs.push(run.ensure(
            group.slot(),
            Blueprint::SecurityGroup { vpc: vpc.clone(), name, description },
        ));
    }
    Ok(listing(flow::all(jobs).await?.iter().map(|group| &group.id)))
}
