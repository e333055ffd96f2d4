//! `history`.

use serde::Serialize;
use serde_json::json;
use vpcward_model::{Error, ErrorKind, Name, record::Run};

use super::Done;
use crate::{
    backend::Backend, console::Console, hints, render, stack::console_url, timeline::Timeline,
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    #[serde(flatten)]
    run: Run,
    outcome: &'static str,
    console_url: Option<String>,
}

pub(super) async fn run(
    backend: &Backend,
    name: &Name,
    wanted: Option<&str>,
    console: Console,
) -> Done {
    let (context, state) = (&backend.context, backend.network(name).await?.state);
    let is_held = context.is_held(&state).await?;
    let entry = |run: Run| Entry {
        outcome: outcome(&run, is_held && run.fence == state.run.fence),
        console_url: console_url(&run.id),
        run,
    };
    let runs = Vec::from_iter(context.ledger.runs(&state.network.id).await?.into_iter().map(entry));
    let is_wanted = |Entry { run, .. }: &&Entry| {
        wanted.is_none_or(|text| text == run.id.as_str() || text.parse() == Ok(run.fence))
    };
    let drawn = runs.iter().rfind(is_wanted).ok_or_else(|| {
        Error::invalid(format!(
            "{name} has no run {:?}; `vpcward history {name}` lists those that it has",
            wanted.unwrap_or_default()
        ))
    })?;
    let mut timeline = Timeline::default();
    for event in backend.events(&drawn.run).await? {
        timeline.add(&event);
    }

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

fn outcome(run: &Run, is_going: bool) -> &'static str {
    match (run.error.as_ref().map(|error| error.kind), run.ended_at) {
        (Some(ErrorKind::Blocked), _) => "blocked",
        (Some(ErrorKind::Superseded), _) => "superseded",
        (Some(_), _) => "failed",
        (None, Some(_)) => "succeeded",
        (None, None) if is_going => "running",
        (None, None) => "interrupted",
    }
}

fn listing(runs: &[Entry]) -> String {
    let header = ["RUN", "ACTION", "OUTCOME", "STARTED", "TOOK"].map(str::to_owned);
    let rows = runs.iter().map(|Entry { run, outcome, .. }| {
        let took = run.ended_at.map(|end| render::minutes(end.duration_since(run.started_at)));
        [
            run.fence.to_string(),
            run.action.to_string(),
            (*outcome).to_owned(),
            format!("{:.0}", run.started_at),
            render::or_blank(took),
        ]
    });
    render::table([header].into_iter().chain(rows))
}

fn drawing(entry: &Entry, timeline: &Timeline) -> impl Iterator<Item = String> {
    let Entry { run, outcome, console_url } = entry;
    let chart = if timeline.0.is_empty() {
        "No steps are on record for it.".to_owned()
    } else {
        render::chart(timeline, run.started_at)
    };
    [format!("Run {}: {}, {outcome} ({})", run.fence, run.action, run.id), chart]
        .into_iter()
        .chain(run.error.as_ref().map(|error| hints::complete(&error.message)))
        .chain(console_url.clone())
}
