//! Decides where NAT gateways stand.

use super::{Existing, Gateway, Subnet};
use crate::{
    Error, Slot, ZoneId,
    spec::{NatMode, Role, Spec},
};

pub(super) fn place(
    spec: &Spec,
    subnets: &[Subnet],
    existing: Option<Existing>,
) -> Result<Vec<Gateway>, Error> {
    let of_role = |role: Role| subnets.iter().filter(move |subnet| subnet.role == role);
    let standing = |zone: &ZoneId| {
        let Existing { plan, occupied, .. } = existing?;
        plan.gateway_in(zone).filter(|_| occupied.contains(&Slot::NatGateway(zone.clone())))
    };
    let mode = spec.nat_mode();

    let mut zones: Vec<&ZoneId> = Vec::new();
    match mode {
        NatMode::None => {}
        NatMode::PerZone => zones.extend(of_role(Role::Private).map(|subnet| &subnet.zone)),
        NatMode::Single => {
            if let Some(private) = of_role(Role::Private).next() {
                // A gateway that stands already keeps the network's egress address.
                let public = of_role(Role::Public).min_by_key(|s| standing(&s.zone).is_none());
                zones.push(&public.unwrap_or(private).zone);
            }
        }
    }

    let mut gateways: Vec<Gateway> = Vec::new();
    for zone in zones {
        if gateways.iter().any(|gateway| gateway.zone == *zone) {
            continue;
        }
        let mut public = of_role(Role::Public).filter(|subnet| subnet.zone == *zone);
        let subnet = match standing(zone) {
            None => public.next().ok_or_else(|| {
                let why = format!(
                    "the zone {zone} has a private subnet but no public one for a NAT gateway; \
                     expected a public subnet there, or another `nat`"
                );
                Error::bad_value("nat", mode, why)
            }),
            Some(old) => public.find(|subnet| subnet.name == old.subnet).ok_or_else(|| {
                Error::invalid(format!(
                    "`subnets` must keep the public subnet {}: the NAT gateway of {zone} is in it",
                    old.subnet
                ))
            }),
        }?;
        gateways.push(Gateway { zone: zone.clone(), subnet: subnet.name.clone() });
    }
    Ok(gateways)
}
