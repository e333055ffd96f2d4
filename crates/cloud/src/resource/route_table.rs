//! Route tables and their associations.

use aws_sdk_ec2::types::{self as ec2, ResourceType};
use vpcward_model::{
    AttemptId, ResourceId,
    resource::{Association, Detail, Life, Resource, RouteTable},
    spec::Tags,
};

use crate::{Cloud, Query, Reply, Result, all_pages, id, route, tags};

impl Cloud {
    pub(crate) async fn create_route_table(
        &self,
        vpc: &ResourceId,
        tags: &Tags,
        token: &AttemptId,
    ) -> Result<Resource> {
        let call = self.ec2_once.create_route_table().vpc_id(vpc.as_str());
        let call = call.tag_specifications(tags::at_creation(ResourceType::RouteTable, tags));
        let reply = call.client_token(token.as_str()).send().await;
        reply.one("ec2:CreateRouteTable", |reply| read(reply.route_table()?))
    }

    pub(crate) async fn list_route_tables(&self, query: Query<'_>) -> Result<Vec<Resource>> {
        let filters = query.filters("route-table-id", "vpc-id");
        let call = self.ec2.describe_route_tables().set_filters(filters);
        all_pages!(call).each("ec2:DescribeRouteTables", read)
    }

    pub(crate) async fn delete_route_table(&self, table: &ResourceId) -> Result<()> {
        let call = self.ec2.delete_route_table().route_table_id(table.as_str());
        call.send().await.done("ec2:DeleteRouteTable")
    }

    /// Associates a subnet that has no explicit route table association.
    pub async fn associate(&self, table: &ResourceId, subnet: &ResourceId) -> Result<()> {
        let call = self.ec2.associate_route_table().route_table_id(table.as_str());
        let result = call.subnet_id(subnet.as_str()).send().await.done("ec2:AssociateRouteTable");
        self.naming(&[table, subnet], &[], result).await
    }

    /// Ends a subnet's or a gateway's association with its route table.
    pub async fn disassociate(&self, association: &ResourceId) -> Result<()> {
        let call = self.ec2.disassociate_route_table().association_id(association.as_str());
        call.send().await.done("ec2:DisassociateRouteTable")
    }

    /// Moves a subnet's association to `table` atomically.
    pub async fn reassociate(&self, table: &ResourceId, association: &ResourceId) -> Result<()> {
        let call = self.ec2.replace_route_table_association().route_table_id(table.as_str());
        let call = call.association_id(association.as_str());
        let result = call.send().await.done("ec2:ReplaceRouteTableAssociation");
        self.naming(&[table], &[], result).await
    }
}

fn read(table: &ec2::RouteTable) -> Option<Resource> {
    let is_main = |link: &&ec2::RouteTableAssociation| link.main() == Some(true);
    let links = table.associations().iter();
    Some(Resource {
        id: id(table.route_table_id())?,
        vpc: id(table.vpc_id()),
        tags: tags::read(table.tags()),
        life: Life::Live,
        detail: Detail::RouteTable(RouteTable {
            is_main: links.clone().any(|link| is_main(&link)),
            associations: links.filter(|link| !is_main(link)).filter_map(association).collect(),
            routes: table.routes().iter().filter_map(route::read).collect(),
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
