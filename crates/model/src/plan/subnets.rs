//! Gives each subnet its zone, its name and its range.

use ipnet::Ipv4Net;

use super::{Existing, Subnet, Zone, ranges, zones};
use crate::{
    Error, SubnetName,
    spec::{Cidr, Role, Spec},
    tags::Tags,
};

/// A subnet that the spec asks for, with whatever has been settled so far.
struct Draft<'a> {
    zone: &'a Zone,
    role: Role,
    name: Option<SubnetName>,
    cidr: Option<Ipv4Net>,
    tags: Tags,
}

impl Draft<'_> {
    fn fits(&self, old: &Subnet) -> bool {
        (&self.zone.id, self.role) == (&old.zone, old.role)
            && self.cidr.is_none_or(|cidr| cidr == old.cidr)
    }
}

/// The planned subnets, and the existing ones that are no longer planned.
pub(super) fn lay_out(
    spec: &Spec,
    offered: &[Zone],
    existing: Option<Existing>,
) -> Result<(Vec<Subnet>, Vec<Subnet>), Error> {
    let mut drafts = drafts(spec, offered, existing)?;
    let mut old: Vec<&Subnet> = Vec::new();
    if let Some(Existing { plan, occupied, .. }) = existing {
        old.extend(plan.subnets.iter().chain(&plan.retiring));
        old.retain(|subnet| occupied.contains(&subnet.slot()));
    }
    let standing = old.clone();
    match_up(&mut drafts, &mut old)?;
    refuse_taken_ranges(&drafts, &standing)?;

    let vpc = spec.cidr.net();
    let mut ranges: Vec<Ipv4Net> = drafts.iter().filter_map(|draft| draft.cidr).collect();
    ranges.extend(old.iter().map(|subnet| subnet.cidr));
    for (id, cidr) in existing.iter().flat_map(|existing| existing.foreign) {
        if let Some(wanted) =
            drafts.iter().find_map(|d| d.cidr.filter(|own| ranges::overlap(*own, *cidr)))
        {
            return Err(Error::blocked(format!(
                "the spec needs {wanted}, but {id}, which is not ours, has {cidr}; delete that subnet or choose another range"
            )));
        }
        ranges.push(*cidr);
    }
    let mut names: Vec<SubnetName> = drafts.iter().filter_map(|d| d.name.clone()).collect();
    names.extend(old.iter().map(|subnet| subnet.name.clone()));

    let mut subnets = Vec::new();
    for Draft { zone, role, name, cidr, tags } in drafts {
        let name = name.unwrap_or_else(|| free_name(role, zone, &names));
        let cidr = cidr.or_else(|| ranges::carve(vpc, role, &ranges)).ok_or_else(|| {
            let size = ranges::prefix_len(vpc, role);
            let why = format!(
                "it has no /{size} left for the subnet {name}; expected a larger range, fewer \
                 zones, or `subnets` that each give a `cidr`"
            );
            Error::bad_value("cidr", vpc, why)
        })?;
        ranges.push(cidr);
        names.push(name.clone());
        let (zone, zone_name) = (zone.id.clone(), zone.name.clone());
        subnets.push(Subnet { name, role, zone, zone_name, cidr, tags });
    }
    // Their tags are no longer managed, and would only swell the record.
    let retiring = old.into_iter().map(|old| Subnet { tags: Tags::new(), ..old.clone() });
    Ok((subnets, retiring.collect()))
}

fn drafts<'a>(
    spec: &Spec,
    offered: &'a [Zone],
    existing: Option<Existing>,
) -> Result<Vec<Draft<'a>>, Error> {
    let mut drafts = Vec::new();
    for (index, subnet) in spec.subnets.iter().enumerate() {
        drafts.push(Draft {
            zone: zones::resolve(&format!("subnets[{index}].zone"), &subnet.zone, offered)?,
            role: subnet.role,
            name: subnet.name.clone(),
            cidr: subnet.cidr.map(Cidr::net),
            tags: subnet.tags.clone(),
        });
    }
    if drafts.is_empty() {
        let kept = existing.map(|existing| existing.plan.zones()).unwrap_or_default();
        let roles = spec.internet_gateway.then_some(Role::Public).into_iter();
        for zone in zones::choose(spec.zones.as_ref(), offered, &kept)? {
            for role in roles.clone().chain([Role::Private]) {
                drafts.push(Draft { zone, role, name: None, cidr: None, tags: Tags::new() });
            }
        }
    }
    Ok(drafts)
}

/// Hands each draft the name and range of the existing subnet that it stands for, and takes that
/// subnet out of `old`. Drafts that say more about themselves choose first.
fn match_up(drafts: &mut [Draft], old: &mut Vec<&Subnet>) -> Result<(), Error> {
    let mut order: Vec<usize> = (0..drafts.len()).collect();
    order.sort_by_key(|&index| (drafts[index].name.is_none(), drafts[index].cidr.is_none()));
    for index in order {
        let draft = &mut drafts[index];
        let found = old.iter().position(|old| match &draft.name {
            Some(name) => old.name == *name,
            None => draft.fits(old),
        });
        let Some(old) = found.map(|at| old.remove(at)) else { continue };
        if !draft.fits(old) {
            let why = format!(
                "a {} subnet of that name has {} in {}, and none of these can be changed; \
                 expected the same again, or a new name and range",
                old.role, old.cidr, old.zone
            );
            return Err(Error::bad_value(format!("subnets[{index}].name"), &old.name, why));
        }
        (draft.name, draft.cidr) = (Some(old.name.clone()), Some(old.cidr));
    }
    Ok(())
}

/// New subnets are built before old ones are removed, so they cannot share a range.
fn refuse_taken_ranges(drafts: &[Draft], standing: &[&Subnet]) -> Result<(), Error> {
    for (index, draft) in drafts.iter().enumerate() {
        let Some(cidr) = draft.cidr else { continue };
        let mut others = standing.iter().filter(|old| Some(&old.name) != draft.name.as_ref());
        if let Some(old) = others.find(|old| ranges::overlap(old.cidr, cidr)) {
            let why = format!(
                "it overlaps the existing subnet {} ({}); expected a free range, or an earlier \
                 `up` that removes that subnet",
                old.name, old.cidr
            );
            return Err(Error::bad_value(format!("subnets[{index}].cidr"), cidr, why));
        }
    }
    Ok(())
}

/// `private-use1-az1`, or failing that `private-use1-az1-2` and so on.
fn free_name(role: Role, zone: &Zone, taken: &[SubnetName]) -> SubnetName {
    let stem = format!("{role}-{}", zone.id);
    let mut name = stem.clone();
    let mut number = 1;
    while taken.iter().any(|other| other.as_str() == name) {
        number += 1;
        name = format!("{stem}-{number}");
    }
    SubnetName::derived(name)
}
