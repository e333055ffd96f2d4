//! `wait`, and the `--no-wait` option of `up` and `down`.

use serde_json::json;
use vpcward_client::{Finished, LastRun, Request};
use vpcward_model::{Error, Name, record::Action};

use super::{Done, down, up};
use crate::{
    args::Options,
    backend::{Backend, unknown},
    console::{Console, note, warn},
    follow, render,
};

/// Starts a run on the stack, and prints the command that waits for it.
pub(super) async fn leave(backend: &Backend, request: &Request, console: Console) -> Done {
    let stack = backend.client.stack().ok_or_else(needs_stack)?;
    let execution = stack.start(request).await?;
    let (name, id) = (&execution.name, &execution.id);
    let join = match stack.await_listing(&execution).await {
        Ok(()) => format!("`vpcward wait {name}`"),
        Err(error) => {
            warn(format_args!("`wait` may need the run's id to find it: {error}"));
            format!("`vpcward wait {name} {id}`")
        }
    };
    let (action, url) = (execution.action(), execution.console_url());
    let document = json!({ "name": name, "action": action, "run": id, "consoleUrl": url });
    console.result(&document, render::prose(format_args!("Started {id}\nJoin it with {join}.")))
}

pub(super) fn needs_stack() -> Error {
    Error::invalid(
        "--no-wait needs a deployed stack: with --local and --sandbox a run ends with this \
         process. Leave it out, and run the command in the background if you cannot wait",
    )
}

pub(super) async fn run(
    backend: &Backend,
    name: &Name,
    wanted: Option<&str>,
    options: &Options,
    console: Console,
) -> Done {
    let (client, last) = (&backend.client, backend.find(name).await?.map(|seen| seen.state));
    let unnamed = || Error::invalid("only a stack's runs can be named; leave RUN out");
    let stack = client.stack().ok_or_else(unnamed);
    let run = match wanted {
        Some(arn) => LastRun::Execution(stack.clone()?.execution(name, arn).await?),
        None => client.last_run(name, last.as_ref()).await?.ok_or_else(|| unknown(name))?,
    };
    match run {
        LastRun::Execution(execution) => {
            note(format_args!("Joined {}.", execution.id));
            let stack = stack?;
            let output = follow::watch(name, |listener| stack.follow(&execution, listener)).await;
            if execution.action() == Action::Up {
                return up::ready(backend, &output?.outputs()?, console).await;
            }
            down::ended(backend, name, output.and_then(|it| it.receipt()), options, console).await
        }
        LastRun::Recorded(state) => {
            if state.run.ended_at.is_none() {
                follow::watch(name, |listener| client.watch(&state.run, listener)).await?;
            }
            match client.result(state).await? {
                Finished::Ready(outputs) => up::ready(backend, &outputs, console).await,
                Finished::Deleted(receipt) => console.result(&receipt, render::receipt(&receipt)),
                Finished::Other(status) => {
                    console.result(&status, render::status(&status, client.now()))
                }
            }
        }
    }
}
