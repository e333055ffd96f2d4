//! A VPC's attachments to transit gateways. The gateways themselves are taken to be another
//! account's and shared with this one, so any well-formed id will do.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::filters::one;
use super::listing::Listing;
use super::vpcs::Vpc;
use super::{endpoints, interfaces, tags, transit_gateways};
use crate::agenda::Event;
use crate::cloud::Cloud;
use crate::error::{ApiError, ApiResult};
use crate::service::Action;
use crate::settings::seconds;
use crate::store::{Resource, Row, Store, Tags, states};
use crate::wire::{Params, Xml};

pub(super) const ACTIONS: &[Action] = &[
    (
        "CreateTransitGatewayVpcAttachment",
        "TransitGatewayId VpcId SubnetIds.N TagSpecifications.N.ResourceType \
         TagSpecifications.N.Tag.N.Key TagSpecifications.N.Tag.N.Value",
        create,
    ),
    (
        "DescribeTransitGatewayVpcAttachments",
        "TransitGatewayAttachmentIds.N +filters +pages",
        |cloud, params| LISTING.describe(cloud, params),
    ),
    ("DeleteTransitGatewayVpcAttachment", "TransitGatewayAttachmentId", delete),
];

states!(TransitState { Pending = "pending", Available = "available", Deleting = "deleting", Deleted = "deleted" });

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct TransitAttachment {
    gateway: String,
    vpc: String,
    subnets: Vec<String>,
    state: TransitState,
    created: Timestamp,
}

impl Resource for TransitAttachment {
    const NOT_FOUND: &'static str = "InvalidTransitGatewayAttachmentID.NotFound";

    fn vpc(&self) -> Option<&str> {
        Some(&self.vpc)
    }

    fn state(&self) -> &'static str {
        self.state.as_str()
    }

    fn counts(&self) -> bool {
        self.state != TransitState::Deleted
    }
}

/// Whether the VPC has an available attachment to the gateway.
pub(crate) fn connects(store: &Store, vpc: &str, gateway: &str) -> bool {
    store.linked::<TransitAttachment>(vpc).any(|attachment| {
        attachment.state == TransitState::Available
            && attachment.vpc == vpc
            && attachment.gateway == gateway
    })
}

const LISTING: Listing<TransitAttachment> = Listing {
    ids: "TransitGatewayAttachmentIds",
    set: "transitGatewayVpcAttachments",
    max_page: Some(1000),
    fields: &[
        ("transit-gateway-attachment-id", |attachment, _| one(&attachment.id)),
        ("transit-gateway-id", |attachment, _| one(&attachment.gateway)),
        ("vpc-id", |attachment, _| one(&attachment.vpc)),
        ("state", |attachment, _| one(attachment.state())),
    ],
    render,
};

fn render(attachment: &Row<TransitAttachment>, cloud: &Cloud) -> Xml {
    Xml::new()
        .text("transitGatewayAttachmentId", &attachment.id)
        .text("transitGatewayId", &attachment.gateway)
        .text("vpcId", &attachment.vpc)
        .text("vpcOwnerId", cloud.account())
        .text("state", attachment.state())
        .time("creationTime", attachment.created)
        .items("subnetIds", attachment.subnets.iter().map(Xml::value))
        .tag_set(&attachment.tags)
}

fn create(cloud: &mut Cloud, params: &Params) -> ApiResult<Xml> {
    let [tags] = tags::specified_for(params, "TagSpecifications", ["transit-gateway-attachment"])?;
    let gateway = params.required("TransitGatewayId")?.to_owned();
    if !gateway.starts_with("tgw-") {
        return Err(ApiError::new(
            "InvalidTransitGatewayID.Malformed",
            format!("'{gateway}' is no transit gateway"),
        ));
    }
    let vpc = cloud.need::<Vpc>(params.required("VpcId")?)?.id;
    let subnets = params.required_list("SubnetIds")?;
    let subnets = endpoints::subnets_by_zone(cloud, &vpc, &subnets, "DuplicateSubnetsInSameZone")?;
    if cloud.any::<TransitAttachment>(|other| {
        other.counts() && other.vpc == vpc && other.gateway == gateway
    }) {
        return Err(ApiError::new(
            "DuplicateTransitGatewayAttachment",
            format!("{vpc} is attached to {gateway}"),
        ));
    }
    let id = cloud.new_id("tgw-attach");
    let description = format!("Network Interface for Transit Gateway Attachment {id}");
    for card in
        interfaces::for_service(cloud, &subnets, &id, "transit_gateway", None, &description)?
    {
        cloud.create("eni", Tags::new(), card);
    }
    transit_gateways::share(cloud, &gateway);
    let subnets = subnets.into_iter().map(|subnet| subnet.id).collect();
    let data = TransitAttachment {
        gateway,
        vpc,
        subnets,
        state: TransitState::Pending,
        created: cloud.now,
    };
    Ok(begin_transition(cloud, Row { id, tags, data }))
}

fn delete(cloud: &mut Cloud, params: &Params) -> ApiResult<Xml> {
    let mut attachment =
        cloud.need::<TransitAttachment>(params.required("TransitGatewayAttachmentId")?)?;
    if attachment.state != TransitState::Available {
        return Err(ApiError::new(
            "IncorrectState",
            format!("{} is {}", attachment.id, attachment.state()),
        ));
    }
    attachment.state = TransitState::Deleting;
    Ok(begin_transition(cloud, attachment))
}

fn begin_transition(cloud: &mut Cloud, attachment: Row<TransitAttachment>) -> Xml {
    let answer = Xml::new().node("transitGatewayVpcAttachment", &render(&attachment, cloud));
    cloud
        .schedule_within(&seconds(40, 100), Event::TransitAttachmentSettled(attachment.id.clone()));
    cloud.put(attachment);
    answer
}

pub(crate) fn finish_transition(cloud: &mut Cloud, id: &str) {
    let Some(mut attachment) = cloud.store.get::<TransitAttachment>(id).cloned() else { return };
    match attachment.state {
        TransitState::Pending => attachment.state = TransitState::Available,
        TransitState::Deleting => {
            attachment.state = TransitState::Deleted;
            interfaces::release(cloud, id);
            cloud.forget_in_an_hour::<TransitAttachment>(id);
        }
        TransitState::Available | TransitState::Deleted => return,
    }
    cloud.put(attachment);
}
