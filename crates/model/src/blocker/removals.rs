//! Whether something of ours may go, or somebody else depends on it. This is asked before anything
//! changes.

use std::collections::BTreeSet;

use ipnet::Ipv4Net;

use super::{Verdict, judge};
use crate::{
    Error, NetworkId, ResourceId, Slot, listing,
    plan::Plan,
    record::{Phase, State},
    resource::Resource,
    spec::Destination,
    survey::Survey,
};

/// Refuses to remove a subnet, a group or a range that is in use, or a gateway that somebody's
/// egress would go with.
pub fn check_removals(
    state: &State,
    plan: &Plan,
    removals: &[Slot],
    survey: &Survey,
) -> Result<(), Error> {
    let mut others = judge(state, survey);
    others.retain(|(_, verdict)| !matches!(verdict, Verdict::Ours | Verdict::Leaving));
    let users = |id: &ResourceId| -> Vec<String> {
        let blockers = others.iter().map(|(blocker, _)| blocker);
        blockers.filter(|blocker| blocker.uses(id)).map(ToString::to_string).collect()
    };
    let tables = plan.tables();

    for (slot, id) in removals.iter().filter_map(|slot| Some((slot, state.resource(slot)?))) {
        let mut dependents = BTreeSet::from_iter(users(id));
        dependents.extend(citers(state, survey, id).map(|group| format!("a rule of {group}")));
        if let Slot::Range(range) = slot {
            dependents.extend(
                foreign_subnets(state, survey, *range).map(|id| format!("the subnet {id}")),
            );
        }
        for table in survey.resources.iter().filter(|table| !survey.is_gateways_table(&table.id)) {
            let Some(own) = state.slot_of(&table.id, &table.tags) else {
                dependents
                    .extend(table.leads_to(id).then(|| format!("the route table {}", table.id)));
                continue;
            };
            // Our own tables are repointed first, where the plan has anything to point them at.
            let is_cut_off = [Destination::ANYWHERE, Destination::ANYWHERE_IPV6].iter().any(|to| {
                table.route(to).is_some_and(|route| route.target.as_ref() == Some(id))
                    && tables
                        .iter()
                        .any(|planned| planned.slot == *own && planned.hop(to).is_none())
            });
            let subnets = plan.subnets.iter().filter(|subnet| is_cut_off && subnet.table() == *own);
            dependents.extend(subnets.filter_map(|s| state.resource(&s.slot())).flat_map(&users));
        }
        if !dependents.is_empty() {
            return Err(Error::blocked(format!(
                "this spec would remove {slot} ({id}), which is used by {}; nothing was changed. \
                 Move those off it, or keep it",
                listing(dependents)
            )));
        }
    }
    Ok(())
}

/// The groups in which somebody else's rule cites `group`, and so keeps it from being deleted.
fn citers<'a>(
    state: &'a State,
    survey: &'a Survey,
    group: &'a ResourceId,
) -> impl Iterator<Item = &'a ResourceId> {
    let citers = survey.groups.iter().filter(move |other| {
        other
            .citations
            .iter()
            .any(|citation| citation.cited == *group && !state.has_recorded(&citation.rule))
    });
    citers.map(|other| &other.id)
}

fn foreign_subnets<'a>(
    state: &'a State,
    survey: &'a Survey,
    range: Ipv4Net,
) -> impl Iterator<Item = &'a ResourceId> {
    let inside = survey.resources.iter().filter(move |resource: &&Resource| {
        resource.subnet().and_then(|subnet| subnet.cidr).is_some_and(|cidr| range.contains(&cidr))
    });
    inside.filter(|subnet| !state.has_made(subnet)).map(|subnet| &subnet.id)
}

/// The other networks that have made something in the surveyed VPC.
pub fn neighbours(state: &State, survey: &Survey) -> BTreeSet<NetworkId> {
    let tags = survey.resources.iter().map(|resource| &resource.tags);
    let tags = tags.chain(survey.groups.iter().map(|group| &group.tags));
    tags.filter_map(|tags| state.rival_claim(tags)?.parse().ok()).collect()
}

/// Refuses to empty `slots` while a neighbour has borrowed what is in one of them.
pub fn check_borrowers<'a>(
    state: &State,
    slots: impl IntoIterator<Item = &'a Slot>,
    neighbours: &[State],
) -> Result<(), Error> {
    let own = slots.into_iter().filter_map(|slot| state.slots.get(slot)?.current()?.resource());
    let own: Vec<&ResourceId> = own.collect();
    for neighbour in neighbours.iter().filter(|other| other.network.phase != Phase::Deleted) {
        let borrowed = neighbour.network.plan.borrowed.values();
        let lent: BTreeSet<_> = borrowed.filter(|id| own.contains(id)).collect();
        if !lent.is_empty() {
            let (name, other) = (&state.network.spec.name, &neighbour.network.spec.name);
            return Err(Error::blocked(format!(
                "the network {other} has borrowed {} from {name}; nothing was changed. Tear {other} \
                 down first, or change its spec",
                listing(lent)
            )));
        }
    }
    Ok(())
}
