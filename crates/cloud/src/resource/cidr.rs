//! A VPC's CIDRs other than its primary one.

use aws_sdk_ec2::types::{
    Vpc, VpcCidrBlockAssociation, VpcCidrBlockState, VpcIpv6CidrBlockAssociation,
};
use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use vpcward_model::{
    Kind, ResourceId,
    resource::{Detail, Life, Resource},
    spec::Tags,
};

use crate::{Cloud, Query, Reply, Result, all_pages, id};

impl Cloud {
    /// With no `cidr`, asks for an Amazon-provided IPv6 CIDR.
    pub(crate) async fn associate_cidr(
        &self,
        vpc: &ResourceId,
        cidr: Option<Ipv4Net>,
    ) -> Result<Resource> {
        let call = self.ec2_once.associate_vpc_cidr_block().vpc_id(vpc.as_str());
        let call = match cidr {
            Some(cidr) => call.cidr_block(cidr.to_string()),
            None => call.amazon_provided_ipv6_cidr_block(true),
        };
        call.send().await.one("ec2:AssociateVpcCidrBlock", |reply| match cidr {
            Some(_) => read_v4(vpc, reply.cidr_block_association()?),
            None => read_v6(vpc, reply.ipv6_cidr_block_association()?),
        })
    }

    pub(crate) async fn list_cidrs(&self, kind: Kind, query: Query<'_>) -> Result<Vec<Resource>> {
        let family = if kind == Kind::Ipv6Range { "ipv6-" } else { "" };
        let by_id = format!("{family}cidr-block-association.association-id");
        let call = self.ec2.describe_vpcs().set_filters(query.filters(&by_id, "vpc-id"));
        Ok(all_pages!(call).each("ec2:DescribeVpcs", |vpc| read(kind, vpc))?.concat())
    }

    pub(crate) async fn disassociate_cidr(&self, cidr: &ResourceId) -> Result<()> {
        let call = self.ec2.disassociate_vpc_cidr_block().association_id(cidr.as_str());
        call.send().await.done("ec2:DisassociateVpcCidrBlock")
    }
}

fn read(kind: Kind, vpc: &Vpc) -> Option<Vec<Resource>> {
    let own = &id(vpc.vpc_id())?;
    if kind == Kind::Ipv6Range {
        return vpc.ipv6_cidr_block_association_set().iter().map(|b| read_v6(own, b)).collect();
    }
    let blocks = vpc.cidr_block_association_set().iter();
    blocks.filter(|b| b.cidr_block() != vpc.cidr_block()).map(|b| read_v4(own, b)).collect()
}

fn read_v4(vpc: &ResourceId, block: &VpcCidrBlockAssociation) -> Option<Resource> {
    let cidr = block.cidr_block()?.parse().ok()?;
    resource(vpc, block.association_id(), cidr, block.cidr_block_state()?)
}

fn read_v6(vpc: &ResourceId, block: &VpcIpv6CidrBlockAssociation) -> Option<Resource> {
    // AWS may not have chosen the CIDR while it is still associating.
    let cidr = block.ipv6_cidr_block().and_then(|cidr| cidr.parse::<Ipv6Net>().ok());
    let cidr = IpNet::V6(cidr.unwrap_or_default());
    resource(vpc, block.association_id(), cidr, block.ipv6_cidr_block_state()?)
}

fn resource(
    vpc: &ResourceId,
    own: Option<&str>,
    cidr: IpNet,
    state: &VpcCidrBlockState,
) -> Option<Resource> {
    Some(Resource {
        id: id(own)?,
        vpc: Some(vpc.clone()),
        tags: Tags::new(),
        life: match state.state()?.as_str() {
            "associated" => Life::Live,
            "disassociating" => Life::Leaving,
            "disassociated" => Life::Deleted,
            "failed" => {
                Life::Failed(state.status_message().unwrap_or("AWS gave no reason").to_owned())
            }
            _ => Life::Pending,
        },
        detail: Detail::Range(cidr),
    })
}
