//! Links that few VPCs have. They are read only to explain a VPC, or why AWS will not delete it.

use futures::join;
use vpcward_model::{
    ResourceId,
    resource::survey::{Link, LinkKind, Survey},
};

use super::{if_possible, in_vpc, link::link, only_in};
use crate::{Cloud, MAX_FILTER_VALUES, Reply, Result, all_pages, filter};

impl Cloud {
    /// Adds carrier gateways, local gateway associations and security group VPC associations to the
    /// survey of `vpc`, as far as they can be read.
    pub async fn add_rare_links(&self, vpc: &ResourceId, survey: &mut Survey) -> Result<()> {
        let groups = survey.groups.iter().filter(|group| !group.is_default());
        let groups: Vec<&str> = groups.map(|group| group.id.as_str()).collect();
        let (carriers, outposts, associations) = join!(
            Box::pin(self.carrier_gateways(vpc)),
            Box::pin(self.local_gateway_associations(vpc)),
            Box::pin(self.group_associations(vpc, &groups)),
        );
        for (found, what) in [
            (carriers, "carrier gateways"),
            (outposts, "local gateway route table associations"),
            (associations, "security group VPC associations"),
        ] {
            survey.links.extend(if_possible(found, what, &mut survey.unchecked)?);
        }
        Ok(())
    }

    async fn carrier_gateways(&self, vpc: &ResourceId) -> Result<Vec<Link>> {
        let call = self.ec2.describe_carrier_gateways().filters(in_vpc(vpc));
        let items = all_pages!(call).during("ec2:DescribeCarrierGateways")?;
        let links = only_in(vpc, items, |item| item.vpc_id()).into_iter().filter_map(|gateway| {
            let (id, state) = (gateway.carrier_gateway_id(), gateway.state()?);
            link(LinkKind::CarrierGateway, id, state.as_str(), gateway.tags())
        });
        Ok(links.collect())
    }

    async fn local_gateway_associations(&self, vpc: &ResourceId) -> Result<Vec<Link>> {
        let call = self.ec2.describe_local_gateway_route_table_vpc_associations();
        let items = all_pages!(call.filters(in_vpc(vpc)))
            .during("ec2:DescribeLocalGatewayRouteTableVpcAssociations")?;
        let links = only_in(vpc, items, |item| item.vpc_id()).into_iter().filter_map(|item| {
            let id = item.local_gateway_route_table_vpc_association_id();
            let link = link(LinkKind::LocalGatewayAssociation, id, item.state()?, item.tags())?;
            Some(Link { peer: item.local_gateway_route_table_id, ..link })
        });
        Ok(links.collect())
    }

    /// Associations of other VPCs' security groups with this VPC, and of its `groups` with other VPCs.
    async fn group_associations(&self, vpc: &ResourceId, groups: &[&str]) -> Result<Vec<Link>> {
        let mut filters = vec![in_vpc(vpc)];
        for ids in groups.chunks(MAX_FILTER_VALUES) {
            filters.push(filter("group-id", ids.iter().copied()));
        }
        let mut links = Vec::new();
        for filter in filters {
            let call = self.ec2.describe_security_group_vpc_associations().filters(filter);
            let items = all_pages!(call);
            for item in items.during("ec2:DescribeSecurityGroupVpcAssociations")? {
                let is_wanted = item.vpc_id() == Some(vpc.as_str())
                    || item.group_id().is_some_and(|id| groups.contains(&id));
                let state = item.state().map_or("", |state| state.as_str());
                let link = link(LinkKind::GroupAssociation, item.group_id(), state, &[]);
                links.extend(link.filter(|_| is_wanted).map(|it| Link { peer: item.vpc_id, ..it }));
            }
        }
        links.sort_by(|a, b| (&a.id, &a.peer).cmp(&(&b.id, &b.peer)));
        links.dedup_by(|a, b| (&a.id, &a.peer) == (&b.id, &b.peer));
        Ok(links)
    }
}
