//! Points default routes at their gateway: in a branch those of the private tables that it routes,
//! and outside one that of the public table.

use vpcward_cloud::Query;
use vpcward_model::{
    Kind, ResourceId, Slot, listing,
    plan::Hop,
    resource::{Life, Resource, table_of},
    spec::Destination,
    timing::CONSISTENCY,
};

use super::create_internet_gateway::seen_attached;
use crate::{
    flow::{self, Flow, Halt},
    observe::{dead_end, own_table},
    run::Run,
};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let egress = run.input.zone.clone().map_or(Slot::InternetGateway, Slot::NatGateway);
    let hop = Hop::Gateway(egress.clone());
    let mut planned = run.plan().tables();
    planned.retain(|table| table.hop(&Destination::ANYWHERE) == Some(&hop));
    if planned.is_empty() {
        return Ok(String::new());
    }
    let slots: Vec<Slot> = planned.into_iter().map(|table| table.slot).collect();
    let (tables, gateway) = futures::try_join!(run.tables(&slots), seen_usable(run, &egress))?;
    // First, since the tables may be taken off a gateway that works.
    if egress == Slot::regional_gateway() {
        Box::pin(mend_own_table(run, gateway)).await?;
    } else if let Some(zonal) = run.input.zone.as_ref().and_then(|zone| run.plan().gateway_in(zone))
        && tables.iter().filter_map(way_out).any(|target| target != gateway)
    {
        Box::pin(seen_public(run, run.require(&Slot::Subnet(zonal.subnet.clone()))?)).await?;
    }
    let jobs: Vec<_> =
        tables.iter().map(|t| run.route(t, &Destination::ANYWHERE, gateway)).collect();
    flow::all(jobs).await?;
    Ok(format!("{} routed to {gateway}", listing(tables.iter().map(|table| &table.id))))
}

/// Where a table's default route leads, if that is there.
fn way_out(table: &Resource) -> Option<&ResourceId> {
    table.route(&Destination::ANYWHERE).filter(|route| route.is_active)?.target.as_ref()
}

/// Waits to see that a gateway's subnet leads to the internet. If it does not, the tables stay as
/// they are, and verification sends the run back to repair it.
async fn seen_public(run: &Run<'_>, subnet: &ResourceId) -> Flow<()> {
    let tables = run.cloud.list(Kind::RouteTable, Query::Vpc(run.require(&Slot::Vpc)?)).await?;
    if table_of(subnet, &tables).and_then(way_out).is_some_and(|target| target.is_a("igw")) {
        return Ok(());
    }
    let why = format!("the gateway's subnet {subnet} has no route to the internet");
    let is_certain = run.now() > run.since + CONSISTENCY;
    Err(if is_certain { Halt::Skip(format!("skipped: {why}")) } else { Halt::wait(why) })
}

/// Gives a regional gateway's table back its way out, if it has lost that.
async fn mend_own_table(run: &Run<'_>, gateway: &ResourceId) -> Flow<()> {
    if let Some(found) = run.cloud.find(Kind::NatGateway, gateway).await?
        && let Some(table) = seen_own_table(run, &found).await?
        && dead_end(&table).is_some()
    {
        run.route(&table, &Destination::ANYWHERE, seen_attached(run).await?).await?;
    }
    Ok(())
}

/// The table that AWS made for a regional gateway, once it can be seen.
pub(super) async fn seen_own_table(run: &Run<'_>, gateway: &Resource) -> Flow<Option<Resource>> {
    let Some(id) = own_table(gateway) else { return Ok(None) };
    let table = run.cloud.find(Kind::RouteTable, id).await?;
    table.map(Some).ok_or_else(|| Halt::wait(format!("{id} cannot be seen yet")))
}

/// The gateway, once this very invocation has seen that it can carry traffic.
async fn seen_usable<'a>(run: &'a Run<'_>, slot: &Slot) -> Flow<&'a ResourceId> {
    if *slot == Slot::InternetGateway {
        return seen_attached(run).await;
    }
    let id = run.require(slot)?;
    match run.cloud.find(Kind::NatGateway, id).await? {
        Some(gateway) if gateway.life == Life::Live => Ok(id),
        Some(gateway) if gateway.life != Life::Pending => Err(Halt::Back(format!("{id} has gone"))),
        _ => Err(Halt::wait(format!("{id} is not seen available"))),
    }
}
