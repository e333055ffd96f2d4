//! Records the run's success, gives up the lease, publishes an event and returns the execution's output.

use serde_json::{Value, json};
use vpcward_model::{
    Error,
    record::{Action, State},
    rules::{event::News, receipt::Receipt},
};

use crate::{Context, Run, payload::Input};

pub(crate) async fn run(context: &Context, input: &Input) -> Result<Value, Error> {
    // The reply to an earlier try may have been lost.
    let key = input.run_key()?;
    let own = context.ledger.run(&key.network, key.fence).await?;
    if let Some(own) = own.filter(|own| own.ended_at.is_some() && own.error.is_none())
        && let Some(seen) = context.ledger.by_id(&key.network).await?
    {
        return conclude(context, &State { run: own, ..seen.state }).await;
    }
    let Run { mut state, lease, .. } = Run::load(context, input).await?;
    context.ledger.enlist(&state).await?;
    state.succeed(context.now());
    lease.end(&state.network, &state.run).await?;
    // Done last, since `list` skips what the active-network index marks as over. A failure is harmless.
    if state.network.phase.is_over() {
        context.ledger.enlist(&state).await.ok();
    }
    tracing::info!("{} is {}", state.network.spec.name, state.network.phase);
    conclude(context, &state).await
}

async fn conclude(context: &Context, state: &State) -> Result<Value, Error> {
    let (output, news) = match (state.run.action, state.network.outputs.clone()) {
        (Action::Up, Some(outputs)) => (json!(outputs), News::Ready { outputs: Box::new(outputs) }),
        (Action::Up, None) => {
            let name = &state.network.spec.name;
            return Err(Error::superseded(format!(
                "{name} is being torn down by a later run; see `vpcward status {name}`"
            )));
        }
        _ => {
            let receipt = Receipt::of(state).abridged();
            (json!(receipt), News::Deleted { receipt })
        }
    };
    context.announce_end(state, news).await;
    Ok(output)
}
