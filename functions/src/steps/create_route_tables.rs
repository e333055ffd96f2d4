//! Makes route tables and associates subnets with them: in a zone's branch the tables of the
//! subnets that it routes, and outside one the public table that all zones share.

use vpcward_cloud::Query;
use vpcward_model::{
    Kind, ResourceId, Slot, listing,
    plan::Subnet,
    resource::{Blueprint, Resource},
    spec::Role,
};

use crate::{
    flow::{self, Flow},
    run::Run,
};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let vpc = run.require(&Slot::Vpc)?;
    let Some(zone) = &run.input.zone else {
        if !run.plan().internet_gateway {
            return Ok(String::new());
        }
        return Ok(format!(
            "{} is for public subnets",
            table(run, vpc, Slot::PublicRouteTable).await?
        ));
    };
    let tables = &run.cloud.list(Kind::RouteTable, Query::Vpc(vpc)).await?;
    let jobs: Vec<_> =
        run.plan().routed_by(zone).map(|subnet| route(run, vpc, tables, subnet)).collect();
    Ok(listing(flow::all(jobs).await?))
}

async fn table(run: &Run<'_>, vpc: &ResourceId, slot: Slot) -> Flow<ResourceId> {
    Ok(run.ensure(slot, Blueprint::RouteTable { vpc: vpc.clone() }).await?.id)
}

async fn route(
    run: &Run<'_>,
    vpc: &ResourceId,
    tables: &[Resource],
    planned: &Subnet,
) -> Flow<String> {
    let subnet = run.require(&planned.slot())?;
    let table = match planned.role {
        Role::Public => run.require(&planned.table())?.clone(),
        Role::Private => table(run, vpc, planned.table()).await?,
    };
    let change = format!("associate {subnet}");
    match tables.iter().find_map(|other| Some((&other.id, other.association(subnet)?))) {
        None => run.once(change, run.cloud.associate(&table, subnet)).await?,
        Some((other, link)) if *other != table => {
            run.once(change, run.cloud.reassociate(&table, &link.id)).await?;
        }
        Some(_) => {}
    }
    Ok(format!("{subnet} uses {table}"))
}
