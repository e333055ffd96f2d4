//! Peering connections within the account and region. Each holds the VPCs at both of its ends.

use serde::{Deserialize, Serialize};

use super::blocks::{self, Block};
use super::filters::one;
use super::listing::Listing;
use super::tags;
use super::vpcs::Vpc;
use crate::cloud::Cloud;
use crate::error::{ApiError, ApiResult};
use crate::service::Action;
use crate::store::{Resource, Row, states};
use crate::wire::{Params, Xml};

pub(super) const ACTIONS: &[Action] = &[
    ("CreateVpcPeeringConnection", "VpcId PeerVpcId +tags", create),
    ("AcceptVpcPeeringConnection", "VpcPeeringConnectionId", accept),
    (
        "DescribeVpcPeeringConnections",
        "VpcPeeringConnectionId.N +filters +pages",
        |cloud, params| LISTING.describe(cloud, params),
    ),
    ("DeleteVpcPeeringConnection", "VpcPeeringConnectionId", delete),
];

states!(PeeringState { Offered = "pending-acceptance", Active = "active", Failed = "failed", Deleted = "deleted" });

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Peering {
    requester: String,
    accepter: String,
    state: PeeringState,
}

impl Peering {
    pub(crate) fn is_active(&self) -> bool {
        self.state == PeeringState::Active
    }

    pub(crate) fn joins(&self, vpc: &str) -> bool {
        self.requester == vpc || self.accepter == vpc
    }
}

impl Resource for Peering {
    const NOT_FOUND: &'static str = "InvalidVpcPeeringConnectionID.NotFound";
    const INDEXED_FILTERS: &'static [&'static str] =
        &["requester-vpc-info.vpc-id", "accepter-vpc-info.vpc-id"];

    fn vpc(&self) -> Option<&str> {
        Some(&self.requester)
    }

    fn links(&self) -> Vec<String> {
        vec![self.accepter.clone()]
    }

    fn state(&self) -> &'static str {
        self.state.as_str()
    }

    fn counts(&self) -> bool {
        matches!(self.state, PeeringState::Offered | PeeringState::Active)
    }

    fn blocks_deletion_of(&self, vpc: &str) -> bool {
        self.counts() && self.joins(vpc)
    }
}

const LISTING: Listing<Peering> = Listing {
    ids: "VpcPeeringConnectionId",
    set: "vpcPeeringConnectionSet",
    max_page: Some(1000),
    fields: &[
        ("vpc-peering-connection-id", |peering, _| one(&peering.id)),
        ("requester-vpc-info.vpc-id", |peering, _| one(&peering.requester)),
        ("accepter-vpc-info.vpc-id", |peering, _| one(&peering.accepter)),
        ("status-code", |peering, _| one(peering.state())),
    ],
    render,
};

fn render(peering: &Row<Peering>, cloud: &Cloud) -> Xml {
    let end = |vpc: &str| {
        Xml::new()
            .text("vpcId", vpc)
            .text("ownerId", cloud.account())
            .text("region", cloud.region)
            .optional("cidrBlock", cloud.store.get::<Vpc>(vpc).map(|vpc| vpc.cidr))
    };
    Xml::new()
        .text("vpcPeeringConnectionId", &peering.id)
        .node("requesterVpcInfo", &end(&peering.requester))
        .node("accepterVpcInfo", &end(&peering.accepter))
        .node("status", &Xml::new().text("code", peering.state()))
        .tag_set(&peering.tags)
}

/// Ranges that overlap are accepted, and the connection fails.
fn create(cloud: &mut Cloud, params: &Params) -> ApiResult<Xml> {
    let tags = tags::specified(params, "vpc-peering-connection")?;
    let requester = cloud.need::<Vpc>(params.required("VpcId")?)?;
    let accepter = cloud.need::<Vpc>(params.required("PeerVpcId")?)?;
    let live = |vpc: &Row<Vpc>| Vec::from_iter(vpc.all_blocks().filter(Block::is_live));
    let overlap = live(&requester)
        .iter()
        .any(|ours| live(&accepter).iter().any(|theirs| blocks::overlap(ours.cidr, theirs.cidr)));
    let state = if overlap { PeeringState::Failed } else { PeeringState::Offered };
    let peering = cloud.create(
        "pcx",
        tags,
        Peering { requester: requester.id, accepter: accepter.id, state },
    );
    if overlap {
        cloud.forget_in_an_hour::<Peering>(&peering.id);
    }
    Ok(Xml::new().node("vpcPeeringConnection", &render(&peering, cloud)))
}

fn move_to(cloud: &mut Cloud, params: &Params, state: PeeringState) -> ApiResult<Row<Peering>> {
    let mut peering = cloud.need::<Peering>(params.required("VpcPeeringConnectionId")?)?;
    if !peering.counts() {
        return Err(ApiError::new(
            "InvalidStateTransition",
            format!("{} is {}", peering.id, peering.state()),
        ));
    }
    peering.state = state;
    cloud.put(peering.clone());
    Ok(peering)
}

fn accept(cloud: &mut Cloud, params: &Params) -> ApiResult<Xml> {
    let peering = move_to(cloud, params, PeeringState::Active)?;
    Ok(Xml::new().node("vpcPeeringConnection", &render(&peering, cloud)))
}

fn delete(cloud: &mut Cloud, params: &Params) -> ApiResult<Xml> {
    let peering = move_to(cloud, params, PeeringState::Deleted)?;
    cloud.forget_in_an_hour::<Peering>(&peering.id);
    Ok(Xml::done())
}
