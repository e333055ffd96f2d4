//! Creates all route tables, so that routes and endpoints can be added while NAT gateways are pending.

use vpcward_model::{Slot, listing, resource::Blueprint};

use crate::{Flow, Run, flow};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let vpc = run.require(&Slot::Vpc)?;
    let tables = run.plan().tables().into_iter();
    let jobs =
        tables.map(|table| run.ensure(table.slot, Blueprint::RouteTable { vpc: vpc.clone() }));
    Ok(listing(flow::all(jobs).await?.iter().map(|table| &table.id)))
}
