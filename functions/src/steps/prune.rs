//! Removes twins, and the slots that the plan no longer has. It runs after verification, so
//! nothing goes until what replaces it works.

use vpcward_model::{Kind, record::SlotRecord};

use crate::{flow::Flow, protocol::Until, run::Run};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let planned = run.plan().slots();
    let records = run.collect_twins(run.state.slots.values()).await?;
    let mut message = String::new();
    for kind in Kind::ALL {
        let of_kind: Vec<&SlotRecord> = records.iter().filter(|r| r.slot.kind() == kind).collect();
        let removal = run.remove(&of_kind, Until::Gone, |record, attempt| {
            !planned.contains(&record.slot) || record.current.as_ref() != Some(&attempt.id)
        });
        let removed = removal.await?;
        if !removed.is_empty() {
            message = removed;
        }
    }
    Ok(message)
}
