//! Validates the spec, plans the network and takes its lease.

use vpcward_cloud::Query;
use vpcward_model::{
    Error, Kind, NetworkId, Slot,
    admission::{Admission, Applicant},
    blocker::check_removals,
    listing,
    plan::Plan,
    record::{Action, Network, Place, State},
    request::UpRequest,
    spec::Spec,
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
            return Ok(Opened::accepted(network, run.fence, &network.plan.zones()));
        }
        (Some(state), Admission::Take) => {
            (update(context, state, spec, &limits.allow_remove).await?, Some(&state.run))
        }
        _ => (create(context, &applicant, spec).await?, None),
    };
    let run = applicant.accepted(last, context.now());
    context.ledger.accept(seen.as_ref(), &network, &run).await?;
    Ok(Opened::accepted(&network, run.fence, &network.plan.zones()))
}

async fn create(context: &Context, applicant: &Applicant, spec: Spec) -> Flow<Network> {
    let region = spec.region.clone().map_or_else(|| context.aws.default_region(), Ok)?;
    let cloud = context.aws.region(&region);
    let (account, zones) = futures::try_join!(cloud.account(), cloud.zones())?;
    spec.check_place(&account, &region)?;
    let plan = Plan::new(&spec, &zones, None)?;

    context.refuse_unrecorded(&spec.name, &region).await?;
    if let Some(id) = &applicant.network_id {
        let message =
            format!("the ledger has no network {id}; leave `networkId` out to build a new one");
        return Err(Error::superseded(message).into());
    }
    let place =
        Place { id: NetworkId::generate(), ledger: context.ledger.id().await?, account, region };
    Ok(Network::new(place, applicant.started_at, spec, plan))
}

async fn update(context: &Context, state: &State, spec: Spec, allowed: &[Slot]) -> Flow<Network> {
    let cloud = context.aws.region(&state.network.region);
    let (account, zones) = futures::try_join!(cloud.account(), cloud.zones())?;
    state.network.check_account(&account)?;
    let vpc = state.resource(&Slot::Vpc);
    let subnets = match vpc {
        Some(vpc) => cloud.list(Kind::Subnet, Query::Vpc(vpc)).await?,
        None => Vec::new(),
    };
    let (network, removals) = state.replan(spec, &zones, &subnets, context.now())?;

    if !removals.iter().all(|slot| allowed.contains(slot)) {
        return Err(Error::blocked(format!(
            "this spec would remove {}; nothing was changed. To go ahead, confirm it in the CLI or \
             list every one of these slots in `allowRemove`",
            listing(&removals)
        ))
        .into());
    }
    if let Some(vpc) = vpc.filter(|_| !removals.is_empty()) {
        check_removals(state, &network.plan, &removals, &cloud.survey(vpc).await?)?;
    }
    Ok(network)
}
