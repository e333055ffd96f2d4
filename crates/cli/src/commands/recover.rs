//! `recover`.

use vpcward_cloud::Query;
use vpcward_model::{
    Error, Kind, NetworkId,
    rebuild::rebuild,
    record::{Action, Network, Phase, Place, Run},
    tags,
};

use super::{Done, status::Status};
use crate::{
    backend::Backend,
    console::{Console, note},
};

pub(super) async fn run(backend: &Backend, id: &NetworkId, console: Console) -> Done {
    let (context, ledger) = (&backend.context, &backend.context.ledger);
    let known = ledger.by_id(id).await?.map(|seen| seen.state);
    if let Some(state) = known.as_ref().filter(|state| state.network.phase != Phase::Released) {
        let name = &state.network.spec.name;
        return Err(Error::invalid(format!(
            "this ledger has not lost {id}; see `vpcward status {name}`"
        ))
        .into());
    }
    let region = match &known {
        Some(state) => state.network.region.clone(),
        None => context.aws.default_region()?,
    };
    let cloud = context.aws.region(&region);
    let place = Place {
        id: id.clone(),
        ledger: ledger.id().await?,
        account: cloud.account().await?,
        region,
    };
    let tagged = cloud.list_all(&Kind::ALL, Query::Tag(tags::ID, id.as_str())).await?;
    let (mut network, slots) = rebuild(place, &tagged, &cloud.zones().await?, context.now())?;

    let name = network.spec.name.clone();
    let seen = ledger.by_name(&name).await?;
    let last = seen.as_ref().map(|seen| &seen.state.network);
    if let Some(other) =
        last.filter(|last| last.id != *id && (known.is_some() || !last.phase.is_over()))
    {
        let message = format!(
            "in this ledger the name {name} has passed to {}; recover {id} into another",
            other.id
        );
        return Err(Error::blocked(message).into());
    }
    if let Some(state) = &known {
        // It was only released, and its own records say more than its tags.
        network = Network { phase: Phase::Building, teardown: None, ..state.network.clone() };
    } else {
        ledger.restore_slots(id, &slots).await?;
        note(
            "Tags do not hold the spec's `tags` or policies. Run `up` with your spec to restore them.",
        );
    }
    let run = Run::instant(Action::Recover, known.as_ref().map(|state| &state.run), context.now());
    ledger.accept(seen.as_ref(), &network, &run).await?;

    let state = backend.network(&name).await?.state;
    let claim = tags::Tags::from([(tags::LEDGER.to_owned(), state.network.ledger.to_string())]);
    for resource in
        tagged.iter().filter(|r| !r.life.is_over() && state.slot_of(&r.id, &r.tags).is_some())
    {
        cloud.tag(&resource.id, &claim).await?;
    }
    let status = Status::of(context, state).await?;
    console.result(&status, &status)
}
