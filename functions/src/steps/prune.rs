//! Removes duplicates, slots that the plan has dropped and, if the spec says so, leaked pod network
//! interfaces. It runs after verification, so nothing is removed until its replacement works.

use vpcward_model::{
    Kind, Slot, listing, record::SlotRecord, resource::Thing, rules::blocker::aged_leaks,
    spec::LeakPolicy,
};

use crate::{Flow, Run, Until, flow, flow::or_gone};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let planned = run.plan().slots();
    let records = run.collect_duplicates(run.state.slots.values()).await?;
    let mut done = Vec::new();
    for kind in Kind::ALL {
        let of_kind: Vec<&SlotRecord> = records.iter().filter(|r| r.slot.kind() == kind).collect();
        let dropped = of_kind.iter().filter(|record| !planned.contains(&record.slot));
        if dropped.flat_map(|record| &record.attempts).any(|a| a.awaits_delete(run.now())) {
            run.confirm_unused(kind).await?;
        }
        let removal = run.remove(&of_kind, Until::Gone, |record, attempt| {
            !planned.contains(&record.slot) || record.current.as_ref() != Some(&attempt.id)
        });
        // Kinds are removed in order, and a slow one must not use up the deadline of the later ones.
        let has_advanced = done.iter().any(|deleted: &String| !deleted.is_empty());
        done.push(removal.await.map_err(|halt| if has_advanced { halt.anew() } else { halt })?);
    }
    if run.state.network.spec.leaked_interfaces == LeakPolicy::Remove {
        done.push(remove_leaks(run).await?);
    }
    Ok(flow::joined(done))
}

async fn remove_leaks(run: &Run<'_>) -> Flow<String> {
    let interfaces = run.cloud.interfaces(run.require(&Slot::Vpc)?).await?;
    let leaks = aged_leaks(&run.state, interfaces, run.now());
    let mut jobs = Vec::new();
    for id in &leaks {
        jobs.push(async move {
            tracing::info!(resource = %id, "deleting a leaked interface");
            Ok(or_gone(run.cloud.delete_leftover(Thing::Interface, id).await)?)
        });
    }
    run.in_batches(Thing::Interface, jobs, Ok(())).await?;
    Ok(if leaks.is_empty() {
        String::new()
    } else {
        format!("deleted the leaked {}", listing(leaks))
    })
}
