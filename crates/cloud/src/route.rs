//! Routes, and the things other than our own gateways that they can name.

use aws_sdk_ec2::types::{self as ec2, RouteState};
use ipnet::IpNet;
use vpcward_model::{ResourceId, resource::Route, spec::Destination};

use crate::{Cloud, Reply, Result, all_pages, filter, id};

/// The three calls on routes have the same members, but no common type.
macro_rules! to {
    ($call:expr, $table:expr, $destination:expr) => {{
        let (call, text) = ($call.route_table_id($table.as_str()), $destination.to_string());
        match $destination {
            Destination::Range(IpNet::V4(_)) => call.destination_cidr_block(text),
            Destination::Range(IpNet::V6(_)) => call.destination_ipv6_cidr_block(text),
            Destination::PrefixList(_) => call.destination_prefix_list_id(text),
        }
    }};
}

macro_rules! via {
    ($call:expr, $target:expr) => {{
        let (call, id) = ($call, $target.as_str());
        match id.split('-').next() {
            Some("nat") => call.nat_gateway_id(id),
            Some("eigw") => call.egress_only_internet_gateway_id(id),
            Some("tgw") => call.transit_gateway_id(id),
            Some("pcx") => call.vpc_peering_connection_id(id),
            _ => call.gateway_id(id),
        }
    }};
}

impl Cloud {
    /// Adds a route.
    pub async fn create_route(
        &self,
        table: &ResourceId,
        to: &Destination,
        via: &ResourceId,
    ) -> Result<()> {
        let result =
            via!(to!(self.ec2.create_route(), table, to), via).send().await.done("ec2:CreateRoute");
        self.naming(&[table], &[], result).await
    }

    /// Points a route at another target atomically.
    pub async fn replace_route(
        &self,
        table: &ResourceId,
        to: &Destination,
        via: &ResourceId,
    ) -> Result<()> {
        let result = via!(to!(self.ec2.replace_route(), table, to), via)
            .send()
            .await
            .done("ec2:ReplaceRoute");
        self.naming(&[table], &[], result).await
    }

    /// Removes a route.
    pub async fn delete_route(&self, table: &ResourceId, to: &Destination) -> Result<()> {
        let result = to!(self.ec2.delete_route(), table, to).send().await.done("ec2:DeleteRoute");
        self.naming(&[table], &[], result).await
    }

    /// Those of these prefix lists that exist.
    pub async fn prefix_lists(&self, ids: &[ResourceId]) -> Result<Vec<ResourceId>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let wanted = filter("prefix-list-id", ids.iter().map(ResourceId::as_str));
        let call = self.ec2.describe_managed_prefix_lists().filters(wanted);
        let items = all_pages!(call).during("ec2:DescribeManagedPrefixLists")?;
        Ok(items.iter().filter_map(|list| id(list.prefix_list_id())).collect())
    }

    /// Those of these transit gateways that exist, or are shared with the account.
    pub async fn transit_gateways(&self, ids: &[ResourceId]) -> Result<Vec<ResourceId>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let wanted = filter("transit-gateway-id", ids.iter().map(ResourceId::as_str));
        let call = self.ec2.describe_transit_gateways().filters(wanted);
        let mut items = all_pages!(call).during("ec2:DescribeTransitGateways")?;
        items.retain(|gateway| gateway.state().is_some_and(|s| !s.as_str().starts_with("delet")));
        Ok(items.iter().filter_map(|gateway| id(gateway.transit_gateway_id())).collect())
    }
}

pub(crate) fn read(route: &ec2::Route) -> Option<Route> {
    let cidr = route.destination_cidr_block().or(route.destination_ipv6_cidr_block());
    let targets = [
        route.nat_gateway_id(),
        route.egress_only_internet_gateway_id(),
        route.transit_gateway_id(),
        route.vpc_peering_connection_id(),
        route.gateway_id(),
        route.network_interface_id(),
        route.instance_id(),
        route.carrier_gateway_id(),
        route.local_gateway_id(),
        route.core_network_arn(),
    ];
    Some(Route {
        destination: cidr.or(route.destination_prefix_list_id())?.parse().ok()?,
        target: targets.into_iter().find_map(id),
        is_active: route.state() == Some(&RouteState::Active),
    })
}
