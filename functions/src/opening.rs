//! What the first steps of both machines share.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use vpcward_cloud::{Cloud, Query};
use vpcward_ledger::Snapshot;
use vpcward_model::{
    Error, Kind, Name, NetworkId, ZoneId,
    admission::{Admission, Applicant},
    record::{Action, Fence, Network},
    tags,
};

use crate::{
    Context, Outcome,
    flow::{Flow, Halt},
    payload::{Input, RunKey},
};

/// What a first step ends with.
pub(crate) struct Opened {
    pub(crate) outcome: Outcome,
    pub(crate) message: String,
    pub(crate) result: Value,
}

impl Opened {
    /// The run holds the lease, and its Map states are to visit `zones`.
    pub(crate) fn accepted(network: &Network, fence: Fence, zones: &[ZoneId]) -> Self {
        let run = RunKey { network: network.id.clone(), fence };
        let message = format!("{} ({}) in {}", network.spec.name, network.id, network.region);
        Self { outcome: Outcome::Done, message, result: json!({ "run": run, "zones": zones }) }
    }
}

/// A run that has looked its network up and need not wait for another.
pub(crate) struct Application {
    pub(crate) applicant: Applicant,
    /// The network that last had the name.
    pub(crate) seen: Option<Snapshot>,
    pub(crate) admission: Admission,
}

pub(crate) async fn apply(
    context: &Context,
    input: &Input,
    action: Action,
    name: &Name,
    network_id: Option<NetworkId>,
) -> Flow<Application> {
    let execution =
        input.execution.as_ref().ok_or_else(|| Error::failed("this step needs an `execution`"))?;
    tracing::Span::current().record("network", name.as_str()).record("run", execution.id.as_str());
    let applicant = Applicant {
        id: execution.id.clone(),
        action,
        started_at: execution.started_at,
        network_id,
    };

    let seen = context.ledger.by_name(name).await?;
    let Some(Snapshot { state, .. }) = &seen else {
        return Ok(Application { applicant, seen, admission: Admission::Vacant });
    };
    match applicant.admit(state, context.is_held(state).await?)? {
        Admission::Wait => Err(Halt::wait(format!(
            "the `{}` that started at {} holds {name}: {}",
            state.run.action, state.run.started_at, state.run.id
        ))),
        admission => Ok(Application { applicant, seen, admission }),
    }
}

/// The ledger can be lost. Before a name is taken to be free, AWS is asked too.
pub(crate) async fn refuse_unrecorded(context: &Context, cloud: &Cloud, name: &Name) -> Flow<()> {
    // Everything else is inside a VPC.
    let kinds = [Kind::Vpc, Kind::InternetGateway, Kind::Address];
    let tagged = cloud.list_all(&kinds, Query::Tag(tags::NETWORK, name.as_str())).await?;
    let mut asked = BTreeSet::new();
    for resource in &tagged {
        let id = resource.tag(tags::ID).and_then(|id| id.parse::<NetworkId>().ok());
        if let Some(id) = id.filter(|id| asked.insert(id.clone()))
            && context.ledger.by_id(&id).await?.is_none()
        {
            return Err(Error::blocked(format!(
                "{} belongs to a network named {name} that this ledger does not know ({id}). If \
                 another stack or state folder manages it, use that one or another name. If its \
                 ledger was lost, run `vpcward recover {id}`",
                resource.id
            ))
            .into());
        }
    }
    Ok(())
}
