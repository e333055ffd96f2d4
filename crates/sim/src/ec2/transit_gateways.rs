//! Transit gateways, which are taken to be another account's and shared with this one.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::filters::one;
use super::listing::Listing;
use crate::cloud::Cloud;
use crate::service::Action;
use crate::store::{Resource, Row, Tags};
use crate::wire::Xml;

pub(super) const ACTIONS: &[Action] =
    &[("DescribeTransitGateways", "TransitGatewayIds.N +filters +pages", |cloud, params| {
        LISTING.describe(cloud, params)
    })];

const OWNER: &str = "999988887777";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct TransitGateway {
    created: Timestamp,
}

impl Resource for TransitGateway {
    const NOT_FOUND: &'static str = "InvalidTransitGatewayID.NotFound";

    fn vpc(&self) -> Option<&str> {
        None
    }

    fn counts(&self) -> bool {
        false
    }
}

const LISTING: Listing<TransitGateway> = Listing {
    ids: "TransitGatewayIds",
    set: "transitGatewaySet",
    max_page: Some(1000),
    fields: &[
        ("transit-gateway-id", |gateway, _| one(&gateway.id)),
        ("state", |gateway, _| one(gateway.state())),
        ("owner-id", |_, _| one(OWNER)),
    ],
    render: |gateway, cloud| {
        let (partition, region, id) = (cloud.partition(), cloud.region, &gateway.id);
        Xml::new()
            .text("transitGatewayId", id)
            .text(
                "transitGatewayArn",
                format!("arn:{partition}:ec2:{region}:{OWNER}:transit-gateway/{id}"),
            )
            .text("state", gateway.state())
            .text("ownerId", OWNER)
            .time("creationTime", gateway.created)
            .tag_set(&gateway.tags)
    },
};

/// Makes the gateway known in this account, if it is not yet.
pub(crate) fn share(cloud: &mut Cloud, id: &str) {
    if cloud.store.get::<TransitGateway>(id).is_none() {
        let data = TransitGateway { created: cloud.now };
        cloud.put(Row { id: id.to_owned(), tags: Tags::new(), data });
    }
}
