//! A run's events, gathered into a span for each visit to a step.

use jiff::Timestamp;
use serde::Serialize;
use vpcward_functions::Outcome;
use vpcward_local::{Event, Reply};
use vpcward_model::ZoneId;

/// How a step stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Mark {
    Done,
    Waiting,
    /// It sent the run back to an earlier step.
    Back,
    Failed,
}

impl Mark {
    pub(crate) fn of(event: &Event) -> Self {
        let Reply::Report(report) = &event.reply else { return Self::Failed };
        match report.outcome {
            Outcome::Done | Outcome::Over => Self::Done,
            Outcome::Wait => Self::Waiting,
            Outcome::Back => Self::Back,
        }
    }

    pub(crate) fn sign(self) -> &'static str {
        match self {
            Self::Done => "ok",
            Self::Waiting => "..",
            Self::Back | Self::Failed => "!!",
        }
    }
}

/// One visit to a step, with its polls and retries.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Span {
    pub(crate) step: String,
    pub(crate) zone: Option<ZoneId>,
    pub(crate) started_at: Timestamp,
    /// When it last answered.
    pub(crate) ended_at: Timestamp,
    pub(crate) invocations: u32,
    pub(crate) outcome: Mark,
    /// The last thing that it said, on one line.
    pub(crate) message: String,
}

/// Spans in the order of their first answers.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Timeline(pub(crate) Vec<Span>);

impl Timeline {
    /// Adds an event, and returns its span if it says something new.
    pub(crate) fn add(&mut self, event: &Event) -> Option<&Span> {
        let is_same = |span: &Span| span.step == event.step && span.zone == event.zone;
        let is_open = |at: &usize| matches!(self.0[*at].outcome, Mark::Waiting | Mark::Failed);
        let at = self.0.iter().rposition(is_same).filter(is_open).unwrap_or(self.0.len());
        if at == self.0.len() {
            self.0.push(Span {
                step: event.step.clone(),
                zone: event.zone.clone(),
                started_at: event.since,
                ended_at: event.at,
                invocations: 0,
                outcome: Mark::Done,
                message: String::new(),
            });
        }
        let span = &mut self.0[at];
        let message = event.message().replace(char::is_control, " ");
        let is_news = !message.is_empty() && message != span.message;
        span.invocations += 1;
        (span.ended_at, span.outcome, span.message) = (event.at, Mark::of(event), message);
        is_news.then_some(span)
    }

    pub(crate) fn started_at(&self) -> Option<Timestamp> {
        self.0.iter().map(|span| span.started_at).min()
    }

    pub(crate) fn ended_at(&self) -> Option<Timestamp> {
        self.0.iter().map(|span| span.ended_at).max()
    }

    /// The spans that had something to do: the whole network's first, and then each zone's.
    pub(crate) fn lanes(&self) -> Vec<(&str, Vec<&Span>)> {
        let mut lanes = std::collections::BTreeMap::<_, Vec<_>>::new();
        for span in self.0.iter().filter(|span| !span.message.is_empty()) {
            lanes.entry(span.zone.as_ref()).or_default().push(span);
        }
        lanes
            .into_iter()
            .map(|(zone, spans)| (zone.map_or("network", ZoneId::as_str), spans))
            .collect()
    }
}
