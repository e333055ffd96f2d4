//! A timeline as bars, with a group for each zone.

use std::collections::BTreeMap;

use jiff::Timestamp;
use vpcward_client::{Mark, Span, Timeline};
use vpcward_model::ZoneId;

use super::{cut, layout, minutes};

const COLUMNS: usize = 20;
/// Where lines are cut if there is no terminal to fit them to.
const WIDTH: usize = 130;

/// Draws the chart. Times are measured from `start`, the start of the run.
pub(crate) fn chart(timeline: &Timeline, start: Timestamp) -> String {
    let millis = |at: Timestamp| usize::try_from(at.duration_since(start).as_millis()).unwrap_or(0);
    let total = timeline.ended_at().map_or(0, millis).max(1);
    let column = |at| (millis(at) * COLUMNS / total).min(COLUMNS - 1);
    let bar = |span: &Span| -> String {
        let filled = column(span.started_at)..=column(span.ended_at);
        (0..COLUMNS).map(|at| if filled.contains(&at) { '#' } else { '.' }).collect()
    };
    let mut rows = vec![["ZONE", "STEP", "AT", "TOOK", "", ""].map(str::to_owned)];
    for (lane, mut spans) in lanes(timeline) {
        spans.sort_by_key(|span| span.started_at);
        rows.extend(spans.iter().enumerate().map(|(index, span)| {
            [
                if index == 0 { lane } else { "" }.to_owned(),
                span.step.clone(),
                minutes(span.started_at.duration_since(start)),
                minutes(span.ended_at.duration_since(span.started_at)),
                bar(span),
                format!("{} {}", sign(span.outcome), span.message),
            ]
        }));
    }
    let (table, width) = (layout::table_within(None, rows), layout::WIDTH.unwrap_or(WIDTH));
    table.lines().map(|line| cut(line, width)).collect::<Vec<_>>().join("\n")
}

/// Groups the spans that did any work: the network-wide ones first, and then each zone's.
pub(crate) fn lanes(timeline: &Timeline) -> impl Iterator<Item = (&str, Vec<&Span>)> {
    let mut lanes = BTreeMap::<_, Vec<_>>::new();
    for span in timeline.spans().iter().filter(|span| !span.message.is_empty()) {
        lanes.entry(span.zone.as_ref()).or_default().push(span);
    }
    lanes.into_iter().map(|(zone, spans)| (zone.map_or("network", ZoneId::as_str), spans))
}

pub(crate) fn sign(mark: Mark) -> &'static str {
    match mark {
        Mark::Done => "ok",
        Mark::Waiting => "..",
        _ => "!!",
    }
}
