//! Turns a spec into a layout. Every choice is made here, once, and later plans keep it.

mod gateways;
mod ranges;
mod subnets;
mod zones;

use std::collections::BTreeSet;

use ipnet::Ipv4Net;
use serde::{Deserialize, Serialize};

pub(crate) use ranges::overlap;
pub use zones::Zone;

use crate::{
    Error, ResourceId, Slot, SubnetName, ZoneId,
    spec::{Role, Spec},
    tags::Tags,
};

/// The layout of a network, with nothing left to choose.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    /// The VPC's range.
    pub cidr: Ipv4Net,
    /// Whether there is an internet gateway, and with it a public route table.
    pub internet_gateway: bool,
    /// The subnets.
    pub subnets: Vec<Subnet>,
    /// The NAT gateways.
    pub gateways: Vec<Gateway>,
    /// Subnets of earlier plans that may still exist. Their ranges are not handed out again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub retiring: Vec<Subnet>,
}

/// A planned subnet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Subnet {
    pub name: SubnetName,
    pub role: Role,
    pub zone: ZoneId,
    pub zone_name: String,
    pub cidr: Ipv4Net,
    #[serde(default, skip_serializing_if = "Tags::is_empty")]
    pub tags: Tags,
}

/// A planned NAT gateway, with its address.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gateway {
    /// Its zone, which names its slot and its address's.
    pub zone: ZoneId,
    /// The public subnet that it stands in.
    pub subnet: SubnetName,
}

/// The plan that a network has now, and how much of it may exist.
#[derive(Clone, Copy, Debug)]
pub struct Existing<'a> {
    /// The recorded plan.
    pub plan: &'a Plan,
    /// The slots that hold a resource, or may yet turn out to.
    pub occupied: &'a BTreeSet<Slot>,
    /// The subnets that others have made in the VPC.
    pub foreign: &'a [(ResourceId, Ipv4Net)],
}

impl Subnet {
    /// Its own slot.
    pub fn slot(&self) -> Slot {
        Slot::Subnet(self.name.clone())
    }

    /// The slot of its route table.
    pub fn table(&self) -> Slot {
        match self.role {
            Role::Public => Slot::PublicRouteTable,
            Role::Private => Slot::PrivateRouteTable(self.name.clone()),
        }
    }
}

impl Plan {
    /// Lays out `spec` in a region that offers `zones`, keeping the choices in `existing`.
    pub fn new(spec: &Spec, zones: &[Zone], existing: Option<Existing>) -> Result<Self, Error> {
        let cidr = spec.cidr.net();
        if let Some(Existing { plan, occupied, .. }) = existing
            && plan.cidr != cidr
            && occupied.contains(&Slot::Vpc)
        {
            let why = format!("a VPC's range cannot be changed; expected {}", plan.cidr);
            return Err(Error::bad_value("cidr", cidr, why));
        }
        let existing = existing.filter(|existing| existing.plan.cidr == cidr);
        let (subnets, retiring) = subnets::lay_out(spec, zones, existing)?;
        let gateways = gateways::place(spec, &subnets, existing)?;
        let internet_gateway = spec.internet_gateway;
        Ok(Self { cidr, internet_gateway, subnets, gateways, retiring })
    }

    /// The zones that have a subnet, in the order in which they were chosen.
    pub fn zones(&self) -> Vec<ZoneId> {
        let mut seen = BTreeSet::new();
        let zones = self.subnets.iter().map(|subnet| &subnet.zone);
        zones.filter(|zone| seen.insert(*zone)).cloned().collect()
    }

    /// Every slot that is to hold a resource.
    pub fn slots(&self) -> BTreeSet<Slot> {
        let mut slots = BTreeSet::from([Slot::Vpc]);
        if self.internet_gateway {
            slots.extend([Slot::InternetGateway, Slot::PublicRouteTable]);
        }
        slots.extend(self.subnets.iter().flat_map(|subnet| [subnet.slot(), subnet.table()]));
        for Gateway { zone, .. } in &self.gateways {
            slots.extend([Slot::Address(zone.clone()), Slot::NatGateway(zone.clone())]);
        }
        slots
    }

    /// The occupied slots that this plan has no use for.
    pub fn removals(&self, occupied: &BTreeSet<Slot>) -> Vec<Slot> {
        occupied.difference(&self.slots()).cloned().collect()
    }

    /// The NAT gateway that stands in `zone`.
    pub fn gateway_in(&self, zone: &ZoneId) -> Option<&Gateway> {
        self.gateways.iter().find(|gateway| gateway.zone == *zone)
    }

    /// The NAT gateway that private subnets in `zone` leave by: their own zone's, or the only one.
    fn gateway_for(&self, zone: &ZoneId) -> Option<&Gateway> {
        self.gateway_in(zone).or(self.gateways.first())
    }

    /// The slot that the default route of `subnet` leads to.
    pub fn egress(&self, subnet: &Subnet) -> Option<Slot> {
        match subnet.role {
            Role::Public => Some(Slot::InternetGateway),
            Role::Private => Some(Slot::NatGateway(self.gateway_for(&subnet.zone)?.zone.clone())),
        }
    }

    /// The subnets whose routing the branch of `zone` builds. A private subnet belongs to the branch
    /// of its NAT gateway, so no branch ever waits for another.
    pub fn routed_by<'a>(&'a self, zone: &'a ZoneId) -> impl Iterator<Item = &'a Subnet> {
        self.subnets.iter().filter(move |subnet| {
            let gateway = self.gateway_for(&subnet.zone).filter(|_| subnet.role == Role::Private);
            gateway.map_or(&subnet.zone, |gateway| &gateway.zone) == zone
        })
    }
}

#[cfg(test)]
mod tests;
