//! Records that the run succeeded, gives the lease up, and returns the execution's output.

use serde_json::{Value, json};
use vpcward_model::{
    Error,
    receipt::Receipt,
    record::{Action, State},
};

use crate::{Context, payload::Input, run::Run};

pub(crate) async fn run(context: &Context, input: &Input) -> Result<Value, Error> {
    // The reply to an earlier try may have been lost.
    let key = input.run_key()?;
    let own = context.ledger.run(&key.network, key.fence).await?;
    if let Some(own) = own.filter(|own| own.ended_at.is_some() && own.error.is_none())
        && let Some(seen) = context.ledger.by_id(&key.network).await?
    {
        return output(own.action, &seen.state);
    }
    let Run { mut state, lease, .. } = Run::load(context, input).await?;
    state.succeed(context.now());
    let output = output(state.run.action, &state)?;
    lease.end(&state.network, &state.run).await?;
    tracing::info!("{} is {}", state.network.spec.name, state.network.phase);
    Ok(output)
}

fn output(action: Action, state: &State) -> Result<Value, Error> {
    match (action, &state.network.outputs) {
        (Action::Up, Some(outputs)) => Ok(json!(outputs)),
        (Action::Up, None) => Err(Error::superseded("the network is being torn down")),
        _ => Ok(json!(Receipt::of(state).abridged())),
    }
}
