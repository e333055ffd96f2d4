//! `check`.

use std::time::Duration;

use serde_json::json;
use vpcward_model::{Error, Name, record::Phase};

use super::Done;
use crate::{
    backend::Backend,
    console::{Console, Failure, note},
};

/// One read can lag or miss, so what it shows amiss is looked at again after this long.
const SECOND_LOOK: Duration = Duration::from_secs(5);

/// The exit code.
const DRIFTED: u8 = 3;

pub(super) async fn run(backend: &Backend, name: &Name, console: Console) -> Done {
    let (context, state) = (&backend.context, backend.network(name).await?.state);
    let phase = state.network.phase;
    if context.is_held(&state).await? {
        let message = format!("a run of {name} is going on; check it when that has ended");
        return Err(Error::superseded(message).into());
    }
    if !matches!(phase, Phase::Building | Phase::Ready) {
        return Err(Error::invalid(format!("{name} is {phase}; there is nothing to check")).into());
    }
    let mut findings = context.drift(&state).await?;
    if !findings.is_empty() {
        tokio::time::sleep(SECOND_LOOK).await;
        let again = context.drift(&state).await?;
        findings.retain(|finding| again.contains(finding));
    }
    state.network.plan.notes.iter().for_each(|text| note(format_args!("warning: {text}")));

    let document = json!({ "name": name, "networkId": state.network.id, "findings": findings });
    if findings.is_empty() {
        return console.result(&document, format_args!("{name} is as planned."));
    }
    let lines: Vec<String> = findings.iter().map(|found| format!("  {}", found.message)).collect();
    let text = format!(
        "{name} has drifted:\n{}\n\nRun `up` with its spec to repair it.",
        lines.join("\n")
    );
    console.result(&document, text).and(Err(Failure::Reported(DRIFTED)))
}
