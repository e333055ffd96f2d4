//! Follows a subnet's default route all the way to the internet.

use crate::ec2::nat_gateways::{NatGateway, NatState};
use crate::ec2::subnets::Subnet;
use crate::ec2::{internet_gateways, route_tables};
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
    /// Nowhere: the subnet has no default route.
    None,
    /// It has a default route that does not get there, for this reason.
    Broken(String),
}

/// `None` if the subnet is not in this region.
pub(crate) fn trace(store: &Store, subnet: &str) -> Option<Egress> {
    let subnet = store.get::<Subnet>(subnet)?;
    Some(match default_target(store, subnet) {
        None => Egress::None,
        Some(_) if is_public(store, subnet) => Egress::Internet,
        Some(target) => match store.get::<NatGateway>(target) {
            Some(gateway) => through_nat(store, gateway),
            None => Egress::Broken(format!(
                "{target} is neither a NAT gateway nor an attached internet gateway"
            )),
        },
    })
}

pub(crate) fn is_public(store: &Store, subnet: &Row<Subnet>) -> bool {
    let gateway = internet_gateways::attached_to(store, &subnet.vpc);
    gateway.is_some() && gateway == default_target(store, subnet)
}

fn default_target<'a>(store: &'a Store, subnet: &Row<Subnet>) -> Option<&'a str> {
    let routes = &route_tables::serving(store, subnet)?.data.routes;
    routes.iter().find(|route| route.destination == "0.0.0.0/0").map(|route| route.target.as_str())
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
