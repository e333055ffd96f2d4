//! Network ACLs, as far as they stand in the way of deleting a VPC. Their entries cannot change.

use serde::{Deserialize, Serialize};

use super::filters::{each, one};
use super::listing::Listing;
use super::subnets::Subnet;
use super::vpcs::Vpc;
use super::{tags, tokens};
use crate::cloud::Cloud;
use crate::error::{ApiError, ApiResult, within_quota};
use crate::service::Action;
use crate::store::{Resource, Row};
use crate::wire::{Params, Xml};

pub(super) const ACTIONS: &[Action] = &[
    ("CreateNetworkAcl", "VpcId ClientToken +tags", |cloud, params| {
        Ok(tokens::response(params, "networkAcl", &tokens::once(cloud, params, create, render)?))
    }),
    ("DescribeNetworkAcls", "NetworkAclId.N +filters +pages", |cloud, params| {
        LISTING.describe(cloud, params)
    }),
    ("DeleteNetworkAcl", "NetworkAclId", delete),
];

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct NetworkAcl {
    pub(crate) vpc: String,
    pub(crate) default: bool,
}

impl NetworkAcl {
    /// Every subnet stays with its VPC's default ACL.
    fn subnets(&self, cloud: &Cloud) -> Vec<String> {
        let subnets = cloud.seen_under::<Subnet>(std::slice::from_ref(&self.vpc), "");
        each(
            subnets
                .filter(|subnet| self.default && subnet.vpc == self.vpc)
                .map(|subnet| &subnet.id),
        )
    }
}

impl Resource for NetworkAcl {
    const NOT_FOUND: &'static str = "InvalidNetworkAclID.NotFound";

    fn vpc(&self) -> Option<&str> {
        Some(&self.vpc)
    }

    fn counts(&self) -> bool {
        !self.default
    }
}

const LISTING: Listing<NetworkAcl> = Listing {
    ids: "NetworkAclId",
    set: "networkAclSet",
    max_page: Some(1000),
    fields: &[
        ("network-acl-id", |acl, _| one(&acl.id)),
        ("vpc-id", |acl, _| one(&acl.vpc)),
        ("default", |acl, _| one(&acl.default)),
        ("association.subnet-id", |acl, cloud| acl.subnets(cloud)),
    ],
    render,
};

fn render(acl: &Row<NetworkAcl>, cloud: &Cloud) -> Xml {
    let rules: &[_] =
        if acl.default { &[(100, "allow"), (32767, "deny")] } else { &[(32767, "deny")] };
    let entries = [true, false].into_iter().flat_map(|egress| {
        rules.iter().map(move |(number, action)| {
            Xml::new()
                .text("ruleNumber", number)
                .text("protocol", "-1")
                .text("ruleAction", action)
                .text("egress", egress)
                .text("cidrBlock", "0.0.0.0/0")
        })
    });
    let associations = acl.subnets(cloud).into_iter().map(|subnet| {
        Xml::new()
            .text("networkAclAssociationId", subnet.replace("subnet-", "aclassoc-"))
            .text("networkAclId", &acl.id)
            .text("subnetId", subnet)
    });
    Xml::new()
        .text("networkAclId", &acl.id)
        .text("vpcId", &acl.vpc)
        .text("ownerId", cloud.account())
        .text("default", acl.default)
        .items("entrySet", entries)
        .items("associationSet", associations)
        .tag_set(&acl.tags)
}

fn create(cloud: &mut Cloud, params: &Params) -> ApiResult<Row<NetworkAcl>> {
    let tags = tags::specified(params, "network-acl")?;
    let vpc = cloud.need::<Vpc>(params.required("VpcId")?)?.id;
    let used = cloud.count_at::<NetworkAcl>(&vpc, |acl| acl.vpc == vpc);
    within_quota(used, cloud.settings.quotas.network_acls_per_vpc, "NetworkAclLimitExceeded")?;
    Ok(cloud.create("acl", tags, NetworkAcl { vpc, default: false }))
}

fn delete(cloud: &mut Cloud, params: &Params) -> ApiResult<Xml> {
    let acl = cloud.need::<NetworkAcl>(params.required("NetworkAclId")?)?;
    if acl.default {
        return Err(ApiError::invalid(format!(
            "{} is a default ACL, which goes only with its VPC",
            acl.id
        )));
    }
    cloud.remove::<NetworkAcl>(&acl.id);
    Ok(Xml::done())
}
