//! Whether an `up` may remove what its plan no longer has. This is asked before anything changes.

use super::{Blocker, Verdict, judge};
use crate::{Error, ResourceId, Slot, listing, plan::Plan, record::State, survey::Survey};

/// Refuses to remove a subnet that is in use, or a gateway that somebody's egress would go with.
pub fn check_removals(
    state: &State,
    plan: &Plan,
    removals: &[Slot],
    survey: &Survey,
) -> Result<(), Error> {
    let mut others = judge(state, survey);
    others.retain(|(_, verdict)| !matches!(verdict, Verdict::Ours | Verdict::Leaving));
    let users = |subnet: &ResourceId| -> Vec<&Blocker> {
        others.iter().map(|(blocker, _)| blocker).filter(|blocker| blocker.uses(subnet)).collect()
    };

    for (slot, id) in removals.iter().filter_map(|slot| Some((slot, state.resource(slot)?))) {
        let mut dependents: Vec<String> = users(id).iter().map(ToString::to_string).collect();
        for table in &survey.resources {
            if table.default_route().is_none_or(|route| route.target.as_ref() != Some(id)) {
                continue;
            }
            let Some(own) = state.slot_of(&table.id, &table.tags) else {
                dependents.push(format!("the route table {}", table.id));
                continue;
            };
            // Our own tables are repointed first, where the plan has anything to point them at.
            let cut_off =
                plan.subnets.iter().filter(|s| s.table() == *own && plan.egress(s).is_none());
            let cut_off = cut_off.filter_map(|subnet| state.resource(&subnet.slot()));
            dependents.extend(cut_off.flat_map(&users).map(ToString::to_string));
        }
        dependents.sort();
        dependents.dedup();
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
