//! `status`.

use vpcward_model::{
    Error, Name, import,
    record::{Phase, State},
};

use super::Done;
use crate::{args::StatusFormat, backend::Backend, console::Console, render};

pub(super) async fn run(
    backend: &Backend,
    name: &Name,
    wants_spec: bool,
    format: StatusFormat,
    console: Console,
) -> Done {
    let state = backend.network(name).await?.state;
    let network = &state.network;
    match format {
        _ if wants_spec => {
            network.check_readable()?;
            console.verbatim(&network.spec, &import::to_yaml(&network.spec)?)
        }
        StatusFormat::Text => show(backend, &state, console).await,
        StatusFormat::Mermaid if network.phase == Phase::Deleted => Err(Error::invalid(format!(
            "{name} is deleted, so there is nothing to draw; `vpcward status {name}` shows its receipt"
        ))
        .into()),
        StatusFormat::Mermaid => console.formatted("mermaid", &render::mermaid(&state, &[])),
    }
}

pub(super) async fn show(backend: &Backend, state: &State, console: Console) -> Done {
    let status = backend.client.status(state).await?;
    console.result(&status, render::status(&status, backend.client.now()))
}
