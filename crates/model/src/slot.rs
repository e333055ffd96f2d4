//! The places that a network has for resources.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{SubnetName, ZoneId};

/// A kind of resource that vpcward creates, in an order in which they can be deleted.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub enum Kind {
    #[strum(to_string = "NAT gateway")]
    NatGateway,
    #[strum(to_string = "address")]
    Address,
    #[strum(to_string = "subnet")]
    Subnet,
    #[strum(to_string = "route table")]
    RouteTable,
    #[strum(to_string = "internet gateway")]
    InternetGateway,
    #[strum(to_string = "VPC")]
    Vpc,
}

impl Kind {
    /// Every kind, in an order in which they can be deleted.
    pub const ALL: [Self; 6] = [
        Self::NatGateway,
        Self::Address,
        Self::Subnet,
        Self::RouteTable,
        Self::InternetGateway,
        Self::Vpc,
    ];

    /// Whether the create call takes a client token, which makes it safe to send twice.
    pub fn takes_client_token(self) -> bool {
        matches!(self, Self::NatGateway | Self::RouteTable)
    }
}

/// The place of one resource. Slots are fixed at planning, so no two branches of a run ever choose
/// between the same resources. Ordered like [`Kind`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Slot {
    /// `nat/use1-az1`
    NatGateway(ZoneId),
    /// `address/use1-az1`: the address of that zone's NAT gateway, and of no other.
    Address(ZoneId),
    /// `subnet/private-use1-az1`
    Subnet(SubnetName),
    /// `route-table/private-use1-az1`: the table of the private subnet of that name.
    PrivateRouteTable(SubnetName),
    /// `route-table/public`: the table of all public subnets.
    PublicRouteTable,
    /// `internet-gateway`
    InternetGateway,
    /// `vpc`
    Vpc,
}

impl Slot {
    /// What the slot holds.
    pub fn kind(&self) -> Kind {
        match self {
            Self::NatGateway(_) => Kind::NatGateway,
            Self::Address(_) => Kind::Address,
            Self::Subnet(_) => Kind::Subnet,
            Self::PrivateRouteTable(_) | Self::PublicRouteTable => Kind::RouteTable,
            Self::InternetGateway => Kind::InternetGateway,
            Self::Vpc => Kind::Vpc,
        }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self {
            Self::NatGateway(zone) => format!("nat/{zone}"),
            Self::Address(zone) => format!("address/{zone}"),
            Self::Subnet(name) => format!("subnet/{name}"),
            Self::PrivateRouteTable(name) => format!("route-table/{name}"),
            Self::PublicRouteTable => "route-table/public".to_owned(),
            Self::InternetGateway => "internet-gateway".to_owned(),
            Self::Vpc => "vpc".to_owned(),
        })
    }
}

impl FromStr for Slot {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const ALLOWED: &str = "expected a slot: vpc, internet-gateway, subnet/NAME, \
                               route-table/NAME, address/ZONE-ID or nat/ZONE-ID";
        // Zone ids are held to the same alphabet as names, since slots come in from users and tags.
        let label = |text: &str| text.parse::<SubnetName>().map_err(|_| ALLOWED);
        Ok(match text.split_once('/') {
            None if text == "vpc" => Self::Vpc,
            None if text == "internet-gateway" => Self::InternetGateway,
            Some(("route-table", "public")) => Self::PublicRouteTable,
            Some(("route-table", name)) => Self::PrivateRouteTable(label(name)?),
            Some(("subnet", name)) => Self::Subnet(label(name)?),
            Some(("address", zone)) => Self::Address(label(zone)?.as_str().into()),
            Some(("nat", zone)) => Self::NatGateway(label(zone)?.as_str().into()),
            _ => return Err(ALLOWED),
        })
    }
}

impl From<Slot> for String {
    fn from(slot: Slot) -> Self {
        slot.to_string()
    }
}

impl TryFrom<String> for Slot {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_read_back_from_their_text_and_sort_in_deletion_order() {
        let texts = [
            "nat/use1-az1",
            "address/use1-az1",
            "subnet/public-use1-az1",
            "route-table/db",
            "route-table/public",
            "internet-gateway",
            "vpc",
        ];
        let slots = texts.map(|text| text.parse::<Slot>().unwrap());
        assert_eq!(slots.each_ref().map(Slot::to_string), texts);
        assert!(slots.is_sorted());
        assert!(slots.each_ref().map(Slot::kind).is_sorted());
    }

    #[test]
    fn other_text_is_no_slot() {
        for text in ["", "nat", "nat/", "vpc/a", "subnet/a/b", "nat/*"] {
            assert!(text.parse::<Slot>().is_err(), "{text}");
        }
    }
}
