//! Routes. One whose target has gone stays in its table, as a blackhole.

use ipnet::{IpNet, Ipv4Net};
use serde::{Deserialize, Serialize};

use super::interfaces::Interface;
use super::internet_gateways::InternetGateway;
use super::nat_gateways::{NatGateway, NatState};
use super::route_tables::{RouteTable, same_vpc};
use crate::cloud::Cloud;
use crate::error::{ApiError, ApiResult, within_quota};
use crate::service::Action;
use crate::store::{Resource, Row, Store};
use crate::wire::{Params, Xml};

const WRITE_PARAMS: &str =
    "RouteTableId DestinationCidrBlock GatewayId NatGatewayId NetworkInterfaceId";

pub(super) const ACTIONS: &[Action] = &[
    ("CreateRoute", WRITE_PARAMS, create),
    ("ReplaceRoute", WRITE_PARAMS, replace),
    ("DeleteRoute", "RouteTableId DestinationCidrBlock", delete),
];

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Route {
    pub(crate) destination: String,
    /// An id, or `local`.
    pub(crate) target: String,
}

impl Route {
    pub(super) fn local(range: IpNet) -> Self {
        Self { destination: range.to_string(), target: "local".to_owned() }
    }

    /// `None` if the destination is a prefix list.
    pub(super) fn range(&self) -> Option<IpNet> {
        self.destination.parse().ok()
    }

    pub(super) fn destination_element(&self) -> &'static str {
        match self.range() {
            Some(IpNet::V4(_)) => "destinationCidrBlock",
            Some(IpNet::V6(_)) => "destinationIpv6CidrBlock",
            None => "destinationPrefixListId",
        }
    }

    fn target_type(&self) -> &str {
        self.target.split('-').next().unwrap_or_default()
    }

    pub(super) fn target_element(&self) -> &'static str {
        match self.target_type() {
            "nat" => "natGatewayId",
            "eni" => "networkInterfaceId",
            _ => "gatewayId",
        }
    }

    pub(super) fn state(&self, store: &Store, vpc: &str) -> &'static str {
        let id = &self.target;
        let active = match self.target_type() {
            "igw" => {
                store.get::<InternetGateway>(id).is_some_and(|gateway| gateway.vpc() == Some(vpc))
            }
            "nat" => store.get::<NatGateway>(id).is_some_and(|gateway| gateway.counts()),
            "eni" => {
                store.get::<Interface>(id).is_some_and(|interface| interface.attachment.is_some())
            }
            _ => true,
        };
        if active { "active" } else { "blackhole" }
    }

    pub(super) fn render(&self, store: &Store, vpc: &str) -> Xml {
        Xml::new()
            .text(self.destination_element(), &self.destination)
            .text(self.target_element(), &self.target)
            .text("state", self.state(store, vpc))
            .text("origin", if self.target == "local" { "CreateRouteTable" } else { "CreateRoute" })
    }
}

/// The table, the destination, and where in the table the route for it is.
fn locate(cloud: &Cloud, params: &Params) -> ApiResult<(Row<RouteTable>, Ipv4Net, Option<usize>)> {
    let destination = params.required_parsed::<Ipv4Net>("DestinationCidrBlock")?.trunc();
    let table = cloud.need::<RouteTable>(params.required("RouteTableId")?)?;
    let index = table.routes.iter().position(|route| route.destination == destination.to_string());
    let is_local = |route: &Route| {
        route.target == "local"
            && route.destination.parse().is_ok_and(|range: Ipv4Net| range.contains(&destination))
    };
    if table.routes.iter().any(is_local) {
        return Err(ApiError::invalid(format!("{destination} is covered by the local route")));
    }
    Ok((table, destination, index))
}

fn target(cloud: &Cloud, params: &Params, table: &Row<RouteTable>) -> ApiResult<String> {
    let (name, id) = params.one_of(&["GatewayId", "NatGatewayId", "NetworkInterfaceId"])?;
    let unknown = |code| ApiError::new(code, format!("There is no gateway '{id}' to route to"));
    let vpc = match name {
        "GatewayId" => {
            cloud
                .need::<InternetGateway>(id)
                .map_err(|_| unknown("InvalidGatewayID.NotFound"))?
                .data
                .vpc
        }
        "NatGatewayId" => match cloud.need::<NatGateway>(id) {
            Ok(gateway) if gateway.state == NatState::Available => Some(gateway.data.vpc),
            _ => return Err(unknown("InvalidNatGatewayID.NotFound")),
        },
        _ => Some(cloud.need::<Interface>(id)?.data.vpc),
    };
    same_vpc(
        table,
        &vpc.ok_or_else(|| ApiError::invalid(format!("{id} is not attached to {}", table.vpc)))?,
    )?;
    Ok(id.to_owned())
}

fn create(cloud: &mut Cloud, params: &Params) -> ApiResult<Xml> {
    let (mut table, destination, index) = locate(cloud, params)?;
    let target = target(cloud, params, &table)?;
    match index {
        Some(index) if table.routes[index].target == target => {}
        Some(_) => {
            return Err(ApiError::new(
                "RouteAlreadyExists",
                format!("{} has a route for {destination}", table.id),
            ));
        }
        None => {
            within_quota(
                table.routes.len(),
                cloud.settings.quotas.routes_per_table,
                "RouteLimitExceeded",
            )?;
            table.routes.push(Route { destination: destination.to_string(), target });
            cloud.put(table);
        }
    }
    Ok(Xml::done())
}

fn replace(cloud: &mut Cloud, params: &Params) -> ApiResult<Xml> {
    let (mut table, destination, index) = locate(cloud, params)?;
    let target = target(cloud, params, &table)?;
    let index = index
        .ok_or_else(|| ApiError::invalid(format!("{} has no route for {destination}", table.id)))?;
    table.routes[index].target = target;
    cloud.put(table);
    Ok(Xml::done())
}

fn delete(cloud: &mut Cloud, params: &Params) -> ApiResult<Xml> {
    let (mut table, destination, index) = locate(cloud, params)?;
    let Some(index) = index else {
        return Err(ApiError::new(
            "InvalidRoute.NotFound",
            format!("{} has no route for {destination}", table.id),
        ));
    };
    table.routes.remove(index);
    cloud.put(table);
    Ok(Xml::done())
}
