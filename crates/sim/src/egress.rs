//! Follows a subnet's default route all the way to the internet.

use crate::ec2::egress_only_gateways::EgressOnlyGateway;
use crate::ec2::nat_gateways::{NatGateway, NatState};
use crate::ec2::subnets::Subnet;
use crate::ec2::{internet_gateways, route_tables, transit_attachments};
use crate::store::{Row, Store};

/// Where a subnet's traffic for the internet goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Egress {
    /// Straight to an attached internet gateway.
    Internet,
    /// Through an available NAT gateway whose own subnet reaches the internet.
    Nat {
        /// The gateway's id.
        gateway: String,
        /// The gateway's zone.
        zone_id: String,
        /// The address that the traffic comes from.
        public_ip: String,
    },
    /// Through an egress-only internet gateway, which takes IPv6 only.
    EgressOnly {
        /// The gateway's id.
        gateway: String,
    },
    /// To a transit gateway that the VPC is attached to. What lies behind it is not simulated.
    Transit {
        /// The gateway's id.
        gateway: String,
    },
    /// Nowhere: the subnet has no default route.
    None,
    /// It has a default route that does not get there, for this reason.
    Broken(String),
}

const ALL_IPV4: &str = "0.0.0.0/0";
const ALL_IPV6: &str = "::/0";

/// `None` if the subnet is not in this region.
pub(crate) fn trace(store: &Store, subnet: &str) -> Option<Egress> {
    let subnet = store.get::<Subnet>(subnet)?;
    let Some(target) = target(store, subnet, ALL_IPV4) else { return Some(Egress::None) };
    Some(match store.get::<NatGateway>(target) {
        Some(gateway) => through_nat(store, gateway),
        None => through_gateway(store, &subnet.vpc, target),
    })
}

/// `None` if the subnet is not in this region.
pub(crate) fn trace_ipv6(store: &Store, subnet: &str) -> Option<Egress> {
    let subnet = store.get::<Subnet>(subnet)?;
    let Some(target) = target(store, subnet, ALL_IPV6) else { return Some(Egress::None) };
    Some(if subnet.blocks.iter().any(|block| block.is_associated()) {
        through_gateway(store, &subnet.vpc, target)
    } else {
        Egress::Broken(format!("{} has no IPv6 block", subnet.id))
    })
}

pub(crate) fn is_public(store: &Store, subnet: &Row<Subnet>) -> bool {
    let gateway = internet_gateways::attached_to(store, &subnet.vpc);
    gateway.is_some() && gateway == target(store, subnet, ALL_IPV4)
}

fn target<'a>(store: &'a Store, subnet: &Row<Subnet>, destination: &str) -> Option<&'a str> {
    route_tables::serving(store, subnet)?.data.target_for(destination)
}

fn through_gateway(store: &Store, vpc: &str, target: &str) -> Egress {
    if internet_gateways::attached_to(store, vpc) == Some(target) {
        Egress::Internet
    } else if store.get::<EgressOnlyGateway>(target).is_some() {
        Egress::EgressOnly { gateway: target.to_owned() }
    } else if transit_attachments::connects(store, vpc, target) {
        Egress::Transit { gateway: target.to_owned() }
    } else {
        Egress::Broken(format!("{target} is not a gateway that leads from {vpc} to the internet"))
    }
}

fn through_nat(store: &Store, gateway: &Row<NatGateway>) -> Egress {
    let id = &gateway.id;
    if gateway.state != NatState::Available {
        return Egress::Broken(format!("{id} is {}", gateway.state.as_str()));
    }
    let Some(public_ip) = gateway.public_ip else {
        return Egress::Broken(format!("{id} has no public address"));
    };
    if !store.get(&gateway.subnet).is_some_and(|subnet| is_public(store, subnet)) {
        let subnet = &gateway.subnet;
        return Egress::Broken(format!(
            "{id} is in {subnet}, which has no route to an attached internet gateway"
        ));
    }
    Egress::Nat {
        gateway: id.clone(),
        zone_id: gateway.zone_id.clone(),
        public_ip: public_ip.to_string(),
    }
}
