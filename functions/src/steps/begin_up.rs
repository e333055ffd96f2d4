//! Validates the spec, plans the network and takes its lease.

use vpcward_model::{
    Error,
    admission::Admission,
    listing,
    record::{Action, Network, State},
    request::UpRequest,
};

use crate::{
    Context,
    flow::Flow,
    opening::{Application, Opened, apply},
    payload::Input,
};

pub(crate) async fn run(context: &Context, input: &Input) -> Flow<Opened> {
    let UpRequest { spec, limits } = UpRequest::from_json(&input.request)?;
    let Application { applicant, seen, admission } =
        apply(context, input, Action::Up, &spec.name, limits.network_id).await?;

    let (network, last) = match (seen.as_ref().map(|seen| &seen.state), admission) {
        (Some(State { network, run, .. }), Admission::Holder) => {
            return Ok(Opened::accepted(network, run.fence, &network.plan.branches()));
        }
        (Some(state), Admission::Take) => {
            let proposal = context.propose(spec, Some(state)).await?;
            if !proposal.removals.iter().all(|slot| limits.allow_remove.contains(slot)) {
                return Err(Error::blocked(format!(
                    "this spec would remove {}; nothing was changed. To go ahead, confirm it in the \
                     CLI or list every one of these slots in `allowRemove`",
                    listing(&proposal.removals)
                ))
                .into());
            }
            context.check_removals(state, &proposal).await?;
            (proposal.network, Some(&state.run))
        }
        _ => {
            let network = context.propose(spec, None).await?.network;
            if let Some(id) = &applicant.network_id {
                return Err(Error::superseded(format!(
                    "the ledger has no network {id}; leave `networkId` out to build a new one"
                ))
                .into());
            }
            let ledger = context.ledger.id().await?;
            (Network { ledger, created_at: applicant.started_at, ..network }, None)
        }
    };
    let run = applicant.accepted(last, context.now());
    context.ledger.accept(seen.as_ref(), &network, &run).await?;
    Ok(Opened::accepted(&network, run.fence, &network.plan.branches()))
}
