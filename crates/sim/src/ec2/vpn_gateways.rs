//! Virtual private gateways. One that was detached goes on listing its old VPC, as `detached`.

use serde::{Deserialize, Serialize};

use super::filters::{each, one};
use super::listing::Listing;
use super::tags;
use super::vpcs::Vpc;
use crate::agenda::Event;
use crate::cloud::Cloud;
use crate::error::{ApiError, ApiResult};
use crate::service::Action;
use crate::settings::seconds;
use crate::store::{Resource, Row, states};
use crate::wire::{Params, Xml};

pub(super) const ACTIONS: &[Action] = &[
    ("CreateVpnGateway", "Type +tags", create),
    ("DescribeVpnGateways", "VpnGatewayId.N +filters", |cloud, params| {
        LISTING.describe(cloud, params)
    }),
    ("DeleteVpnGateway", "VpnGatewayId", delete),
    ("AttachVpnGateway", "VpnGatewayId VpcId", attach),
    ("DetachVpnGateway", "VpnGatewayId VpcId", detach),
];

states!(LinkState { Attached = "attached", Detaching = "detaching", Detached = "detached" });

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct VpnGateway {
    attachment: Option<Link>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Link {
    vpc: String,
    state: LinkState,
}

impl Link {
    fn render(&self) -> Xml {
        Xml::new().text("vpcId", &self.vpc).text("state", self.state.as_str())
    }
}

impl Resource for VpnGateway {
    const NOT_FOUND: &'static str = "InvalidVpnGatewayID.NotFound";

    fn vpc(&self) -> Option<&str> {
        self.attachment
            .as_ref()
            .filter(|link| link.state != LinkState::Detached)
            .map(|link| link.vpc.as_str())
    }
}

const LISTING: Listing<VpnGateway> = Listing {
    ids: "VpnGatewayId",
    set: "vpnGatewaySet",
    max_page: None,
    fields: &[
        ("vpn-gateway-id", |gateway, _| one(&gateway.id)),
        ("state", |gateway, _| one(gateway.state())),
        ("attachment.vpc-id", |gateway, _| each(gateway.attachment.iter().map(|link| &link.vpc))),
        ("attachment.state", |gateway, _| {
            each(gateway.attachment.iter().map(|link| link.state.as_str()))
        }),
    ],
    render,
};

fn render(gateway: &Row<VpnGateway>, _: &Cloud) -> Xml {
    Xml::new()
        .text("vpnGatewayId", &gateway.id)
        .text("state", gateway.state())
        .text("type", "ipsec.1")
        .items("attachments", gateway.attachment.iter().map(Link::render))
        .tag_set(&gateway.tags)
}

fn create(cloud: &mut Cloud, params: &Params) -> ApiResult<Xml> {
    params.choice("Type", &["ipsec.1"])?;
    let gateway = cloud.create(
        "vgw",
        tags::specified(params, "vpn-gateway")?,
        VpnGateway { attachment: None },
    );
    Ok(Xml::new().node("vpnGateway", &render(&gateway, cloud)))
}

fn delete(cloud: &mut Cloud, params: &Params) -> ApiResult<Xml> {
    let gateway = cloud.need::<VpnGateway>(params.required("VpnGatewayId")?)?;
    if let Some(vpc) = gateway.vpc() {
        return Err(ApiError::new(
            "IncorrectState",
            format!("{} is attached to {vpc}", gateway.id),
        ));
    }
    cloud.remove::<VpnGateway>(&gateway.id);
    Ok(Xml::done())
}

fn attach(cloud: &mut Cloud, params: &Params) -> ApiResult<Xml> {
    let mut gateway = cloud.need::<VpnGateway>(params.required("VpnGatewayId")?)?;
    let vpc = cloud.need::<Vpc>(params.required("VpcId")?)?.id;
    if gateway.vpc().is_some() || cloud.any::<VpnGateway>(|other| other.vpc() == Some(&vpc)) {
        return Err(ApiError::new(
            "VpnGatewayAttachmentLimitExceeded",
            "The gateway or the VPC has an attachment",
        ));
    }
    let link = Link { vpc, state: LinkState::Attached };
    let answer = Xml::new().node("attachment", &link.render());
    gateway.attachment = Some(link);
    cloud.put(gateway);
    Ok(answer)
}

fn detach(cloud: &mut Cloud, params: &Params) -> ApiResult<Xml> {
    let mut gateway = cloud.need::<VpnGateway>(params.required("VpnGatewayId")?)?;
    let vpc = params.required("VpcId")?;
    match &mut gateway.data.attachment {
        Some(link) if link.vpc == vpc && link.state == LinkState::Attached => {
            link.state = LinkState::Detaching;
        }
        Some(link) if link.vpc == vpc && link.state == LinkState::Detaching => {
            return Ok(Xml::done());
        }
        _ => {
            let message = format!("{} is not attached to {vpc}", gateway.id);
            return Err(ApiError::new("InvalidVpnGatewayAttachment.NotFound", message));
        }
    }
    cloud.schedule_within(&seconds(10, 40), Event::VpnGatewayDetached(gateway.id.clone()));
    cloud.put(gateway);
    Ok(Xml::done())
}

pub(crate) fn finish_detaching(cloud: &mut Cloud, id: &str) {
    cloud.update::<VpnGateway>(id, |gateway| {
        if let Some(link) = &mut gateway.attachment {
            link.state = LinkState::Detached;
        }
    });
}
