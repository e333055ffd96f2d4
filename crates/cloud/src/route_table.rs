//! Route tables, their associations and their default routes.

use aws_sdk_ec2::types::{self as ec2, ResourceType, RouteState};
use vpcward_model::{
    AttemptId, Kind, ResourceId,
    resource::{Association, Detail, Life, Resource, Route, RouteTable},
    tags::Tags,
};

use crate::{
    Cloud, CloudError, Query, Result,
    error::During,
    resource::{id, read_all},
    tags,
};

const ANYWHERE: &str = "0.0.0.0/0";

impl Cloud {
    pub(crate) async fn create_route_table(
        &self,
        vpc: &ResourceId,
        tags: &Tags,
        token: &AttemptId,
    ) -> Result<Resource> {
        const ACTION: &str = "ec2:CreateRouteTable";
        let call = self
            .ec2_once
            .create_route_table()
            .vpc_id(vpc.as_str())
            .client_token(token.as_str())
            .tag_specifications(tags::at_creation(ResourceType::RouteTable, tags));
        let reply = call.send().await.during(ACTION)?;
        reply.route_table().and_then(read).ok_or(CloudError::incomplete(ACTION))
    }

    pub(crate) async fn list_route_tables(&self, query: Query<'_>) -> Result<Vec<Resource>> {
        const ACTION: &str = "ec2:DescribeRouteTables";
        let call =
            self.ec2.describe_route_tables().filters(query.filter("route-table-id", "vpc-id"));
        let items = call.into_paginator().items().send().try_collect().await.during(ACTION)?;
        read_all(ACTION, &items, read)
    }

    pub(crate) async fn delete_route_table(&self, table: &ResourceId) -> Result<()> {
        let call = self.ec2.delete_route_table().route_table_id(table.as_str());
        call.send().await.done("ec2:DeleteRouteTable")
    }

    /// Associates a subnet that has no table of its own.
    pub async fn associate(&self, table: &ResourceId, subnet: &ResourceId) -> Result<()> {
        let call = self.ec2.associate_route_table().route_table_id(table.as_str());
        call.subnet_id(subnet.as_str()).send().await.done("ec2:AssociateRouteTable")
    }

    /// Moves a subnet's association to `table`, with no moment in between.
    pub async fn reassociate(&self, table: &ResourceId, association: &ResourceId) -> Result<()> {
        let call = self.ec2.replace_route_table_association().route_table_id(table.as_str());
        let call = call.association_id(association.as_str());
        call.send().await.done("ec2:ReplaceRouteTableAssociation")
    }

    /// Adds a default route to a gateway of the given kind.
    pub async fn create_default_route(
        &self,
        table: &ResourceId,
        kind: Kind,
        gateway: &ResourceId,
    ) -> Result<()> {
        let call = self.ec2.create_route().route_table_id(table.as_str());
        let call = match kind {
            Kind::NatGateway => call.nat_gateway_id(gateway.as_str()),
            _ => call.gateway_id(gateway.as_str()),
        };
        call.destination_cidr_block(ANYWHERE).send().await.done("ec2:CreateRoute")
    }

    /// Points the default route at another gateway, with no moment in between.
    pub async fn replace_default_route(
        &self,
        table: &ResourceId,
        kind: Kind,
        gateway: &ResourceId,
    ) -> Result<()> {
        let call = self.ec2.replace_route().route_table_id(table.as_str());
        let call = match kind {
            Kind::NatGateway => call.nat_gateway_id(gateway.as_str()),
            _ => call.gateway_id(gateway.as_str()),
        };
        call.destination_cidr_block(ANYWHERE).send().await.done("ec2:ReplaceRoute")
    }

    /// Removes the default route.
    pub async fn delete_default_route(&self, table: &ResourceId) -> Result<()> {
        let call = self.ec2.delete_route().route_table_id(table.as_str());
        call.destination_cidr_block(ANYWHERE).send().await.done("ec2:DeleteRoute")
    }
}

fn read(table: &ec2::RouteTable) -> Option<Resource> {
    let is_main = |link: &&ec2::RouteTableAssociation| link.main() == Some(true);
    let links = table.associations().iter();
    let route =
        table.routes().iter().find(|route| route.destination_cidr_block() == Some(ANYWHERE));
    Some(Resource {
        id: id(table.route_table_id())?,
        vpc: id(table.vpc_id()),
        tags: tags::read(table.tags()),
        life: Life::Live,
        detail: Detail::RouteTable(RouteTable {
            is_main: links.clone().any(|link| is_main(&link)),
            associations: links.filter(|link| !is_main(link)).filter_map(association).collect(),
            default_route: route.map(|route| Route {
                target: id(route.nat_gateway_id()).or(id(route.gateway_id())),
                is_active: route.state() == Some(&RouteState::Active),
            }),
        }),
    })
}

fn association(link: &ec2::RouteTableAssociation) -> Option<Association> {
    let state = link.association_state().and_then(|state| state.state());
    Some(Association {
        id: id(link.route_table_association_id())?,
        subnet: id(link.subnet_id()),
        is_settled: match state.map_or("associated", |state| state.as_str()) {
            "associated" => true,
            "associating" => false,
            _ => return None,
        },
    })
}
