//! Somebody has asked on the stack's bus for a network, or has released one.

use vpcward_model::{
    Error, ErrorKind,
    event::Event as Answer,
    record::{Action, Phase},
    request::{DownRequest, UpRequest},
    watch::{Reason, Release},
};

use super::{Event, records};
use crate::{Context, Order, Request};

pub(crate) async fn run(context: &Context, event: &Event) -> Result<Vec<Order>, Error> {
    let id = event.id.as_deref().unwrap_or_default();
    let (action, result) = match event.detail_type.as_str() {
        "Network Requested" => (Action::Up, request(context, event, id).await),
        "Network Released" => (Action::Down, release(context, event, id).await),
        _ => return Ok(Vec::new()),
    };
    match result {
        // Trying again would not help, and the sender is waiting for an answer.
        Err(error) if matches!(error.kind, ErrorKind::Invalid | ErrorKind::Superseded) => {
            tracing::warn!(error = error.kind.name(), "{error}");
            context.announce(&Answer::refusal(&event.detail, Some(id.into()), action, error)).await;
            Ok(Vec::new())
        }
        other => other.map(|order| vec![order]),
    }
}

async fn request(context: &Context, event: &Event, id: &str) -> Result<Order, Error> {
    let mut request = UpRequest::from_json(&event.detail)?;
    let (name, at) =
        (request.spec.name.clone(), records::time(event).unwrap_or_else(|| context.now()));
    let release = context.ledger.release(&name).await?;
    if let Some(release) =
        release.as_ref().filter(|release| release.at > at && release.network_id.is_none())
    {
        let message =
            format!("{name} was requested at {at}, and has been released since, at {}", release.at);
        return Err(Error::superseded(message));
    }
    // One that is going, or about to, is followed by a new one.
    let standing =
        context.ledger.by_name(&name).await?.map(|seen| seen.state.network).filter(|network| {
            matches!(network.phase, Phase::Building | Phase::Ready)
                && release.is_none_or(|release| !release.applies_to(network))
        });
    request.limits.network_id = request.limits.network_id.or(standing.map(|network| network.id));
    request.limits.requested_at = Some(at);
    Ok(Order::new(&name, &format!("requested-{id}"), Request::Up(Box::new(request))))
}

async fn release(context: &Context, event: &Event, id: &str) -> Result<Order, Error> {
    let DownRequest { name, network_id, .. } = DownRequest::from_json(&event.detail)?;
    if let Some(seen) = context.ledger.by_name(&name).await? {
        seen.state.network.check_identity(network_id.as_ref())?;
    }
    let at = records::time(event).unwrap_or_else(|| context.now());
    context
        .ledger
        .put_release(&Release { name: name.clone(), at, network_id: network_id.clone() })
        .await?;
    // Whichever network has the name when the run looks, it goes only if it is older than the event.
    let request = DownRequest {
        name: name.clone(),
        network_id,
        allow_remove: Vec::new(),
        reason: Some(Reason::Released),
    };
    Ok(Order::new(&name, &format!("released-{id}"), Request::Down(request)))
}
