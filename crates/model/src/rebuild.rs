//! Rebuilds a network's records from the tags on its resources.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::{
    Error, Name, ResourceId, Slot, listing,
    plan::{Gateway, Plan, Zone},
    record::{Attempt, AttemptState, Network, Place, SlotRecord},
    resource::{Blueprint, Detail, Resource},
    spec::{Cidr, NatMode, Role, Spec, SubnetSpec},
    tags,
};

/// The network and its slots, from every resource that carries its id.
///
/// Tags are the only evidence here, and they can be copied. So whatever is ambiguous is refused for
/// a person to settle, and what does not fit the slot that its tag names is left out.
pub fn rebuild(
    place: Place,
    tagged: &[Resource],
    zones: &[Zone],
    now: Timestamp,
) -> Result<(Network, Vec<SlotRecord>), Error> {
    let found = by_slot(tagged)?;
    let name = found.values().find_map(|resource| resource.tag(tags::NETWORK)?.parse().ok());
    let name = name.ok_or_else(|| {
        Error::invalid(format!(
            "nothing in {} of account {} carries the tags of the network {}; check the id and the \
             region",
            place.region, place.account, place.id
        ))
    })?;
    let spec = spec(name, &place, &found)?;
    let mut plan = Plan::new(&Spec { nat: Some(NatMode::None), ..spec.clone() }, zones, None)?;
    plan.gateways = found.iter().filter_map(|(slot, nat)| gateway(slot, nat, &found)).collect();

    let record = |(slot, resource): (&Slot, &&Resource)| {
        let attempt = Attempt {
            id: resource.tag(tags::ATTEMPT)?.into(),
            state: AttemptState::Made { resource: resource.id.clone(), at: now },
            ..Attempt::open(Attempt::RECOVERED, blueprint(resource)?, now)
        };
        let current = Some(attempt.id.clone());
        let tag_keys =
            resource.tags.keys().filter(|key| key.starts_with(tags::PREFIX)).cloned().collect();
        Some(SlotRecord { slot: slot.clone(), attempts: vec![attempt], current, tag_keys })
    };
    Ok((Network::new(place, now, spec, plan), found.iter().filter_map(record).collect()))
}

fn by_slot(tagged: &[Resource]) -> Result<BTreeMap<Slot, &Resource>, Error> {
    let mut claims: BTreeMap<Slot, Vec<&Resource>> = BTreeMap::new();
    for resource in tagged.iter().filter(|r| !r.life.is_over() && r.tag(tags::ATTEMPT).is_some()) {
        let slot = resource.tag(tags::SLOT).and_then(|slot| slot.parse::<Slot>().ok());
        if let Some(slot) = slot.filter(|slot| slot.kind() == resource.kind()) {
            claims.entry(slot).or_default().push(resource);
        }
    }
    let mut found: BTreeMap<Slot, &Resource> = BTreeMap::new();
    // The VPC sorts last, and what is in another one cannot be this network's.
    for (slot, mut resources) in claims.into_iter().rev() {
        let vpc: Option<&ResourceId> = found.get(&Slot::Vpc).map(|vpc| &vpc.id);
        resources.retain(|r| slot == Slot::Vpc || r.vpc.is_none() || r.vpc.as_ref() == vpc);
        match resources[..] {
            [] => {}
            [resource] => drop(found.insert(slot, resource)),
            _ => {
                return Err(Error::blocked(format!(
                    "{} all carry the tags of the slot {slot}; take the tag {} off those that are \
                     not this network's, and recover again",
                    listing(resources.iter().map(|resource| &resource.id)),
                    tags::ID
                )));
            }
        }
    }
    Ok(found)
}

fn blueprint(resource: &Resource) -> Option<Blueprint> {
    Some(match resource.detail.clone() {
        Detail::Vpc { cidr } => Blueprint::Vpc { cidr },
        Detail::InternetGateway => Blueprint::InternetGateway,
        Detail::Subnet { zone, cidr, .. } => {
            Blueprint::Subnet { vpc: resource.vpc.clone()?, zone, cidr: cidr? }
        }
        Detail::RouteTable(_) => Blueprint::RouteTable { vpc: resource.vpc.clone()? },
        Detail::Address { .. } => Blueprint::Address,
        Detail::NatGateway { subnet, addresses, .. } => {
            Blueprint::NatGateway { subnet: subnet?, address: addresses.into_iter().next()? }
        }
    })
}

fn gateway(slot: &Slot, nat: &Resource, found: &BTreeMap<Slot, &Resource>) -> Option<Gateway> {
    let (Slot::NatGateway(zone), Detail::NatGateway { subnet, .. }) = (slot, &nat.detail) else {
        return None;
    };
    match found.iter().find(|(_, resource)| Some(&resource.id) == subnet.as_ref())? {
        (Slot::Subnet(name), _) => Some(Gateway { zone: zone.clone(), subnet: name.clone() }),
        _ => None,
    }
}

/// A spec that describes what stands. The user's tags and teardown policy cannot be told from it.
fn spec(name: Name, place: &Place, found: &BTreeMap<Slot, &Resource>) -> Result<Spec, Error> {
    let mut spec = Spec::named(name);
    spec.region = Some(place.region.clone());
    spec.nat =
        Some(match found.keys().filter(|slot| matches!(slot, Slot::NatGateway(_))).count() {
            0 => NatMode::None,
            1 => NatMode::Single,
            _ => NatMode::PerZone,
        });
    let mut clusters = Vec::new();
    for (slot, resource) in found {
        match (slot, &resource.detail) {
            (_, Detail::Vpc { cidr }) => {
                spec.cidr = Cidr::try_from(*cidr).map_err(Error::invalid)?;
                spec.protect = resource.tags.contains_key(tags::PROTECT);
            }
            (Slot::Subnet(name), Detail::Subnet { zone, cidr: Some(cidr), .. }) => {
                let is_public = resource.tags.contains_key(tags::role_key(Role::Public));
                spec.subnets.push(SubnetSpec {
                    name: Some(name.clone()),
                    zone: zone.to_string(),
                    role: if is_public { Role::Public } else { Role::Private },
                    cidr: Some(Cidr::try_from(*cidr).map_err(Error::invalid)?),
                    tags: tags::Tags::new(),
                });
                let keys = resource.tags.keys();
                clusters.extend(keys.filter_map(|key| key.strip_prefix(tags::CLUSTER_PREFIX)));
            }
            _ => {}
        }
    }
    // The cluster's name licenses deleting its leftovers, so it is not guessed among several.
    if let Some(cluster) = clusters.first().filter(|first| clusters.iter().all(|c| c == *first)) {
        spec.cluster = cluster.parse().ok();
    }
    Ok(spec)
}
