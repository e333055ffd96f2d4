//! Egress-only internet gateways, which are made attached and cannot be listed by VPC.

use serde::{Deserialize, Serialize};

use super::listing::Listing;
use super::vpcs::Vpc;
use super::{tags, tokens};
use crate::cloud::Cloud;
use crate::error::{ApiResult, within_quota};
use crate::service::Action;
use crate::store::{Resource, Row};
use crate::wire::{Params, Xml};

pub(super) const ACTIONS: &[Action] = &[
    ("CreateEgressOnlyInternetGateway", "VpcId ClientToken +tags", |cloud, params| {
        Ok(tokens::response(
            params,
            "egressOnlyInternetGateway",
            &tokens::once(cloud, params, create, render)?,
        ))
    }),
    (
        "DescribeEgressOnlyInternetGateways",
        "EgressOnlyInternetGatewayId.N +filters +pages",
        |cloud, params| LISTING.describe(cloud, params),
    ),
    ("DeleteEgressOnlyInternetGateway", "EgressOnlyInternetGatewayId", delete),
];

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct EgressOnlyGateway {
    vpc: String,
}

impl Resource for EgressOnlyGateway {
    const NOT_FOUND: &'static str = "InvalidEgressOnlyInternetGatewayId.NotFound";

    fn vpc(&self) -> Option<&str> {
        Some(&self.vpc)
    }
}

const LISTING: Listing<EgressOnlyGateway> = Listing {
    ids: "EgressOnlyInternetGatewayId",
    set: "egressOnlyInternetGatewaySet",
    max_page: Some(255),
    fields: &[],
    render,
};

fn render(gateway: &Row<EgressOnlyGateway>, _: &Cloud) -> Xml {
    Xml::new()
        .text("egressOnlyInternetGatewayId", &gateway.id)
        .items("attachmentSet", [Xml::new().text("vpcId", &gateway.vpc).text("state", "attached")])
        .tag_set(&gateway.tags)
}

fn create(cloud: &mut Cloud, params: &Params) -> ApiResult<Row<EgressOnlyGateway>> {
    const FULL: &str = "EgressOnlyInternetGatewayLimitExceeded";
    let tags = tags::specified(params, "egress-only-internet-gateway")?;
    let vpc = cloud.need::<Vpc>(params.required("VpcId")?)?.id;
    within_quota(cloud.count_at::<EgressOnlyGateway>(&vpc, |other| other.vpc == vpc), 1, FULL)?;
    within_quota(
        cloud.store.len::<EgressOnlyGateway>(),
        cloud.settings.quotas.egress_only_gateways,
        FULL,
    )?;
    Ok(cloud.create("eigw", tags, EgressOnlyGateway { vpc }))
}

fn delete(cloud: &mut Cloud, params: &Params) -> ApiResult<Xml> {
    let id = params.required("EgressOnlyInternetGatewayId")?;
    cloud
        .need::<EgressOnlyGateway>(id)
        .map_err(|error| error.with_code("InvalidGatewayID.NotFound"))?;
    cloud.remove::<EgressOnlyGateway>(id);
    Ok(Xml::new().text("returnCode", true))
}
