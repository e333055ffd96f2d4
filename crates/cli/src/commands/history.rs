//! `history`.

use serde_json::json;
use vpcward_client::{RunEntry, Timeline};
use vpcward_model::{Error, Name};

use super::Done;
use crate::{backend::Backend, console::Console, render};

pub(super) async fn run(
    backend: &Backend,
    name: &Name,
    wanted: Option<&str>,
    console: Console,
) -> Done {
    let state = backend.network(name).await?.state;
    let runs = backend.client.history(&state).await?;
    let is_wanted = |RunEntry { run, .. }: &&RunEntry| {
        wanted.is_none_or(|text| text == run.id.as_str() || text.parse() == Ok(run.fence))
    };
    let drawn = runs.iter().rfind(is_wanted).ok_or_else(|| {
        Error::invalid(format!(
            "{name} has no run {:?}; `vpcward history {name}` lists its runs",
            wanted.unwrap_or_default()
        ))
    })?;
    let timeline = backend.client.timeline(&drawn.run).await?;

    let mut parts = Vec::from_iter(wanted.is_none().then(|| listing(&runs)));
    parts.extend(drawing(drawn, &timeline));
    let document = json!({
        "name": name,
        "networkId": state.network.id,
        "runs": runs,
        "timeline": { "run": drawn, "steps": timeline },
    });
    console.result(&document, parts.join("\n\n"))
}

fn listing(runs: &[RunEntry]) -> String {
    let header = ["RUN", "ACTION", "OUTCOME", "STARTED", "TOOK"].map(str::to_owned);
    let rows = runs.iter().map(|RunEntry { run, outcome, .. }| {
        let took = run.ended_at.map(|end| render::minutes(end.duration_since(run.started_at)));
        [
            run.fence.to_string(),
            run.action.to_string(),
            outcome.to_string(),
            format!("{:.0}", run.started_at),
            render::or_blank(took),
        ]
    });
    render::table([header].into_iter().chain(rows))
}

fn drawing(entry: &RunEntry, timeline: &Timeline) -> impl Iterator<Item = String> {
    let RunEntry { run, outcome, console_url, .. } = entry;
    let chart = if timeline.spans().is_empty() {
        "No steps are on record for this run.".to_owned()
    } else {
        render::chart(timeline, run.started_at)
    };
    [format!("Run {}: {}, {outcome} ({})", run.fence, run.action, run.id), chart]
        .into_iter()
        .chain(run.error.as_ref().map(render::prose))
        .chain(console_url.clone())
}
