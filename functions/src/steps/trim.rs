//! Takes off our resources what the plan no longer has, where that is no resource itself: routes, an
//! endpoint's hold on a table, a regional gateway's zone, a group's open egress. It runs after
//! verification, so what replaces each of these works already.

use vpcward_cloud::Query;
use vpcward_model::{
    Kind, ResourceId, Slot,
    diff::retired_routes,
    inspect::open_egress,
    listing,
    resource::{Detail, EndpointChange},
};

use crate::{
    flow::{self, Flow, Halt, or_gone},
    run::Run,
};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let (a, b, c, d) =
        futures::join!(routes(run), egress(run), endpoints(run), regional_gateway(run));
    let going = flow::worst([a, b, c, d])?.concat();
    if going.is_empty() {
        Ok(String::new())
    } else {
        Err(Halt::wait(format!("taking off {}", listing(going))))
    }
}

/// Each of these asks for what must go, and returns what is not seen gone yet.
type Going = Flow<Vec<String>>;

async fn routes(run: &Run<'_>) -> Going {
    let mut planned = run.plan().tables();
    // Nothing can be left over in a table whose every destination is planned.
    planned.retain(|table| {
        !run.plan().retiring_routes.is_empty() || !table.has_defaults(run.plan().ipv6)
    });
    let found = run.tables(&planned.iter().map(|t| t.slot.clone()).collect::<Vec<_>>()).await?;
    let mut going = Vec::new();
    for planned in &planned {
        let id = run.require(&planned.slot)?;
        let Some(table) = found.iter().find(|table| table.id == *id) else { continue };
        for to in retired_routes(&run.state, planned, table).collect::<Vec<_>>() {
            let route = format!("the route for {to} in {id}");
            run.once(route.clone(), async { or_gone(run.cloud.delete_route(id, to).await) })
                .await?;
            going.push(route);
        }
    }
    Ok(going)
}

async fn egress(run: &Run<'_>) -> Going {
    let limited = run.plan().groups.iter().filter(|group| group.limits_egress);
    let groups: Vec<ResourceId> =
        limited.filter_map(|g| run.state.resource(&g.slot()).cloned()).collect();
    let rules = run.cloud.list(Kind::Rule, Query::Groups(&groups)).await?;
    let mut going = Vec::new();
    for (_, rule) in open_egress(&run.state, &rules) {
        run.once(rule.id.to_string(), async { or_gone(run.cloud.delete(rule).await) }).await?;
        going.push(rule.id.to_string());
    }
    Ok(going)
}

async fn endpoints(run: &Run<'_>) -> Going {
    let slots = run.plan().slots();
    let retiring = run.records(Kind::RouteTable).filter(|record| !slots.contains(&record.slot));
    let retiring: Vec<&ResourceId> = retiring.filter_map(|r| run.state.resource(&r.slot)).collect();
    let planned = run.plan().endpoints.iter().filter(|e| e.is_gateway && !retiring.is_empty());
    let ids: Vec<ResourceId> =
        planned.filter_map(|e| run.state.resource(&e.slot()).cloned()).collect();

    let mut going = Vec::new();
    for resource in run.cloud.list(Kind::Endpoint, Query::Ids(&ids)).await? {
        let Detail::Endpoint(mut endpoint) = resource.detail else { continue };
        endpoint.route_tables.retain(|table| retiring.contains(&table));
        if !endpoint.route_tables.is_empty() {
            let hold = format!("{} from {}", resource.id, listing(&endpoint.route_tables));
            let change =
                EndpointChange { remove_route_tables: endpoint.route_tables, ..Default::default() };
            run.once(hold.clone(), run.cloud.modify_endpoint(&resource.id, &change)).await?;
            going.push(hold);
        }
    }
    Ok(going)
}

async fn regional_gateway(run: &Run<'_>) -> Going {
    let zones = &run.plan().regional;
    let Some(id) = run.state.resource(&Slot::regional_gateway()).filter(|_| !zones.is_empty())
    else {
        return Ok(Vec::new());
    };
    let found = run.cloud.find(Kind::NatGateway, id).await?;
    let found = found.ok_or_else(|| Halt::wait(format!("{id} is not listed")))?;
    let addresses = found.nat_gateway().map_or(&[][..], |gateway| &gateway.addresses);
    // AWS takes one such change at a time.
    let surplus =
        addresses.iter().filter(|a| a.zone.as_ref().is_some_and(|zone| !zones.contains(zone)));
    let Some(address) = surplus.min_by_key(|address| address.is_settled) else {
        return Ok(Vec::new());
    };
    if let Some(association) = address.association.as_ref().filter(|_| address.is_settled) {
        run.once(association.to_string(), run.cloud.remove_nat_address(id, association)).await?;
    }
    Ok(vec![format!("{} from {id}", address.id)])
}
