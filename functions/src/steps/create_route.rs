//! Points default routes at their gateway: in a zone's branch those of the private tables that it
//! routes, and outside one that of the public table.

use vpcward_cloud::Query;
use vpcward_model::{
    Kind, ResourceId, Slot, listing,
    resource::{Life, Resource},
    spec::Role,
    tags::Tags,
};

use super::create_internet_gateway::seen_attached;
use crate::{
    flow::{self, Flow, Halt, or_gone},
    run::Run,
};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let plan = run.plan();
    let (slots, egress): (Vec<Slot>, Option<Slot>) = match &run.input.zone {
        None if plan.internet_gateway => {
            (vec![Slot::PublicRouteTable], Some(Slot::InternetGateway))
        }
        None => return Ok(String::new()),
        Some(zone) => {
            let private: Vec<_> =
                plan.routed_by(zone).filter(|s| s.role == Role::Private).collect();
            (
                private.iter().map(|s| s.table()).collect(),
                private.first().and_then(|s| plan.egress(s)),
            )
        }
    };
    let ids: Vec<ResourceId> =
        slots.iter().filter_map(|slot| run.state.resource(slot).cloned()).collect();
    let tables = run.cloud.list(Kind::RouteTable, Query::Ids(&ids)).await?;
    if tables.len() < ids.len() {
        return Err(Halt::wait(format!("{} cannot be seen yet", listing(&ids))));
    }
    let Some(egress) = egress else {
        flow::all(tables.iter().map(|table| unroute(run, table))).await?;
        return Ok(String::new());
    };
    let gateway = seen_usable(run, &egress).await?;
    let jobs: Vec<_> =
        tables.iter().map(|table| route(run, table, egress.kind(), gateway)).collect();
    flow::all(jobs).await?;
    Ok(format!("{} routed to {gateway}", listing(&ids)))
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

async fn route(run: &Run<'_>, table: &Resource, kind: Kind, gateway: &ResourceId) -> Flow<()> {
    let change = format!("route {}", table.id);
    match table.default_route() {
        None => run.once(change, run.cloud.create_default_route(&table.id, kind, gateway)).await,
        Some(route) if route.target.as_ref() == Some(gateway) => Ok(()),
        Some(_) => {
            run.once(change, run.cloud.replace_default_route(&table.id, kind, gateway)).await
        }
    }
}

/// With `nat: none`, a route to a gateway of an earlier plan goes. The user's own route stays.
async fn unroute(run: &Run<'_>, table: &Resource) -> Flow<()> {
    let target = table.default_route().and_then(|route| route.target.as_ref());
    if target.is_some_and(|target| run.state.slot_of(target, &Tags::new()).is_some()) {
        or_gone(run.cloud.delete_default_route(&table.id).await)?;
    }
    Ok(())
}
