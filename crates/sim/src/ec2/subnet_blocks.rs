//! A subnet's IPv6 block, of which it has one at most.

use ipnet::{IpNet, Ipv6Net};

use super::blocks::{self, Block};
use super::subnets::{self, Subnet};
use super::vpcs::Vpc;
use crate::agenda::Event;
use crate::cloud::Cloud;
use crate::error::{ApiError, ApiResult};
use crate::service::Action;
use crate::store::Row;
use crate::wire::{Params, Xml};

pub(super) const ACTIONS: &[Action] = &[
    ("AssociateSubnetCidrBlock", "SubnetId Ipv6CidrBlock", associate),
    ("DisassociateSubnetCidrBlock", "AssociationId", disassociate),
];

/// Checks the range and begins to associate it. The caller must store the block.
pub(super) fn begin(cloud: &mut Cloud, vpc: &Row<Vpc>, cidr: Ipv6Net) -> ApiResult<Block> {
    let cidr = IpNet::from(cidr.trunc());
    let fits = (44..=64).contains(&cidr.prefix_len()) && cidr.prefix_len().is_multiple_of(4);
    subnets::check_range(cloud, vpc, cidr, fits)?;
    Ok(Block::begin(cloud, "subnet-cidr-assoc", cidr, Event::SubnetBlockSettled))
}

fn answer(subnet: &str, block: &Block) -> Xml {
    Xml::new().text("subnetId", subnet).node(block.element(), &block.render())
}

fn associate(cloud: &mut Cloud, params: &Params) -> ApiResult<Xml> {
    let cidr = params.required_parsed("Ipv6CidrBlock")?;
    let mut subnet = cloud.need::<Subnet>(params.required("SubnetId")?)?;
    if subnet.blocks.iter().any(Block::is_live) {
        return Err(ApiError::new("CidrLimitExceeded", format!("{} has an IPv6 block", subnet.id)));
    }
    let vpc = cloud.need::<Vpc>(&subnet.vpc)?;
    let block = begin(cloud, &vpc, cidr)?;
    let answer = answer(&subnet.id, &block);
    subnet.blocks.push(block);
    cloud.put(subnet);
    Ok(answer)
}

fn disassociate(cloud: &mut Cloud, params: &Params) -> ApiResult<Xml> {
    let id = params.required("AssociationId")?;
    let found = cloud.store.linked::<Subnet>(id).find_map(|subnet| {
        let index = subnet.blocks.iter().position(|block| block.id == id && block.is_live())?;
        Some((subnet.clone(), index))
    });
    let Some((mut subnet, index)) = found else {
        let message = format!("There is no association '{id}'");
        return Err(ApiError::new("InvalidSubnetCidrBlockAssociationID.NotFound", message));
    };
    if subnet.assign_ipv6 {
        return Err(blocks::in_use(format!("{} assigns IPv6 addresses on creation", subnet.id)));
    }
    subnet.blocks[index].end(cloud, Event::SubnetBlockSettled)?;
    let answer = answer(&subnet.id, &subnet.blocks[index]);
    cloud.put(subnet);
    Ok(answer)
}

pub(crate) fn settle(cloud: &mut Cloud, id: &str) {
    let has_it = |subnet: &&Row<Subnet>| subnet.blocks.iter().any(|block| block.id == id);
    let Some(mut subnet) = cloud.store.linked(id).find(has_it).cloned() else { return };
    blocks::advance(cloud, &mut subnet.blocks, id, Event::SubnetBlockSettled);
    cloud.put(subnet);
}
