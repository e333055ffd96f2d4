//! Checks that nobody lives in the network, and only then takes its lease. Until then a running
//! `up` goes on, and a `down` that is refused has changed nothing, not even the ledger.

use std::collections::BTreeSet;

use serde_json::json;
use vpcward_model::{
    Slot, ZoneId,
    admission::Admission,
    blocker::judge,
    receipt::Receipt,
    record::{Action, Phase, State},
    request::DownRequest,
};

use crate::{
    Context, Outcome,
    flow::Flow,
    opening::{Application, Opened, apply},
    payload::Input,
    protocol::require_vacant,
};

pub(crate) async fn run(context: &Context, input: &Input) -> Flow<Opened> {
    let DownRequest { name, network_id, .. } = DownRequest::from_json(&input.request)?;
    let Application { applicant, seen, admission } =
        apply(context, input, Action::Down, &name, network_id).await?;

    let state = match (seen.as_ref().map(|seen| &seen.state), admission) {
        (Some(state), Admission::Take) => state,
        (Some(state), Admission::Holder) => {
            return Ok(Opened::accepted(&state.network, state.run.fence, &zones(state)));
        }
        (Some(state), Admission::Joined) => {
            return Ok(over(format!("another run has deleted {name}"), Receipt::of(state)));
        }
        _ => {
            let region = context.aws.default_region()?;
            context.refuse_unrecorded(&context.aws.region(&region), &name).await?;
            return Ok(over(
                format!("there is no network named {name}"),
                Receipt::absent(name, region),
            ));
        }
    };
    state.network.check_unprotected()?;
    let cloud = context.reach(&state.network).await?;
    if let Some(vpc) = state.resource(&Slot::Vpc).filter(|_| state.network.phase != Phase::Deleted)
    {
        let survey = cloud.survey(vpc).await?;
        context.refuse_lent(state, &Vec::from_iter(state.slots.keys().cloned()), &survey).await?;
        require_vacant(state, &judge(state, &survey))?;
    }

    let run = applicant.accepted(Some(&state.run), context.now());
    let network = state.network.condemned(run.fence);
    context.ledger.accept(seen.as_ref(), &network, &run).await?;
    Ok(Opened::accepted(&network, run.fence, &zones(state)))
}

fn over(message: String, receipt: Receipt) -> Opened {
    Opened { outcome: Outcome::Over, message, result: json!(receipt.abridged()) }
}

/// The plan's branches, in which an `up` that is being superseded may yet open an intent, and any
/// that earlier plans have left a slot in.
fn zones(state: &State) -> Vec<ZoneId> {
    let recorded = state.slots.keys().filter_map(Slot::branch);
    Vec::from_iter(recorded.chain(state.network.plan.branches()).collect::<BTreeSet<_>>())
}
