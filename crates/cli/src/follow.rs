//! Follows a run in the foreground: shows its progress, and on Ctrl-C says whether it continues.

use vpcward_client::{Client, Listener, Output, Request};
use vpcward_model::{Cause, Error, Name};

use crate::{
    console::note,
    interrupt,
    progress::{Progress, Shown},
};

/// Starts a run for the network `name`, and follows it until it ends.
pub(crate) async fn run(
    client: &Client,
    name: &Name,
    request: &Request,
    shown: Shown,
) -> Result<Output, Error> {
    let Some(stack) = client.stack() else {
        let progress = Progress::start(shown);
        return until_interrupted(client.run(request, progress.listener()), ended(name)).await;
    };
    let unsure = Error::superseded(format!(
        "interrupted, but the run may have started. `vpcward list` shows whether {name} has one"
    ));
    let execution = until_interrupted(stack.start(request), unsure).await?;
    note(format_args!("Started {}. It continues if this command stops.", execution.id));
    let progress = Progress::start(shown);
    until_interrupted(stack.follow(&execution, progress.listener()), goes_on(name)).await
}

/// Shows the events that `follow` reports for a run that is independent of this process.
pub(crate) async fn watch<T, F: Future<Output = Result<T, Error>>>(
    name: &Name,
    follow: impl FnOnce(Listener) -> F,
) -> Result<T, Error> {
    let progress = Progress::start(Shown::Steps);
    until_interrupted(follow(progress.listener()), goes_on(name)).await
}

/// Awaits `work`. On Ctrl-C, drops it and returns `interruption` instead.
async fn until_interrupted<T>(
    work: impl Future<Output = Result<T, Error>>,
    interruption: Error,
) -> Result<T, Error> {
    let result = interrupt::unless_pressed(work).await;
    result.unwrap_or_else(|| Err(interruption.about(Cause::Interrupted)))
}

fn goes_on(name: &Name) -> Error {
    Error::superseded(format!(
        "the run continues without this command. Follow it with `vpcward wait {name}`"
    ))
}

fn ended(name: &Name) -> Error {
    Error::failed(format!(
        "interrupted, and the run has ended with this command. Its progress is recorded, and \
         the next `up` or `down` carries on from there. See `vpcward status {name}`"
    ))
}
