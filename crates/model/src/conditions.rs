//! How each part of a network stands.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    Kind, Slot,
    inspect::Finding,
    listing,
    record::{Phase, State},
};

/// How long a part may be not ready before that is worth a warning.
const PATIENCE: SignedDuration = SignedDuration::from_mins(15);

/// A part of a network that has a condition of its own.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
#[allow(missing_docs)]
pub enum Part {
    Vpc,
    Subnets,
    RouteTables,
    Nat,
    SecurityGroups,
    Endpoints,
    MountTargets,
}

impl From<Kind> for Part {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Vpc
            | Kind::Range
            | Kind::Ipv6Range
            | Kind::InternetGateway
            | Kind::EgressGateway => Self::Vpc,
            Kind::SecurityGroup | Kind::Rule => Self::SecurityGroups,
            Kind::Endpoint => Self::Endpoints,
            Kind::MountTarget => Self::MountTargets,
            Kind::Subnet => Self::Subnets,
            Kind::RouteTable => Self::RouteTables,
            Kind::Address | Kind::NatGateway => Self::Nat,
        }
    }
}

/// How much a condition should worry its reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Severity {
    Info,
    Warning,
    Error,
}

/// How one part looked when it was last verified.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// Whether it was as planned.
    pub status: bool,
    /// `Ready`, or the reason of the first finding.
    pub reason: String,
    /// What was found.
    pub message: String,
    /// How much that matters.
    pub severity: Severity,
    /// When `status` last changed.
    pub last_transition_time: Timestamp,
}

/// The condition of each part that a network has.
pub type Conditions = BTreeMap<Part, Condition>;

/// The conditions that `findings` amount to. Parts that are not ready get `severity`.
pub fn verified(
    state: &State,
    findings: &[Finding],
    severity: Severity,
    now: Timestamp,
) -> Conditions {
    let condition = |part: Part| {
        let found: Vec<_> = findings.iter().filter(|f| part == f.slot.kind().into()).collect();
        let status = found.is_empty();
        let unchanged = state.network.conditions.get(&part).filter(|old| old.status == status);
        Condition {
            status,
            reason: found.first().map_or("Ready", |finding| finding.reason).to_owned(),
            message: listing(found.iter().map(|finding| &finding.message)),
            severity: if status { Severity::Info } else { severity },
            last_transition_time: match unchanged {
                Some(old) => old.last_transition_time,
                None if status => now,
                None => state.run.accepted_at,
            },
        }
    };
    let parts = state.network.plan.slots().into_iter().map(|slot| Part::from(slot.kind()));
    parts.map(|part| (part, condition(part))).collect()
}

/// The conditions to show at `now`. Until an `up` has verified its work, its slots tell how far
/// each part has got. What has not been ready for long is a warning.
pub fn current(state: &State, now: Timestamp) -> Conditions {
    let mut conditions = state.network.conditions.clone();
    if state.network.phase == Phase::Building {
        let slots = state.network.plan.slots();
        let findings: Vec<_> = slots.iter().filter_map(|slot| unfinished(state, slot)).collect();
        let severity = if state.run.error.is_some() { Severity::Error } else { Severity::Info };
        let stored = std::mem::take(&mut conditions);
        for (part, progress) in verified(state, &findings, severity, now) {
            let condition = match stored.get(&part) {
                Some(old) if progress.status || old.severity == Severity::Error => old.clone(),
                None if progress.status => Condition {
                    reason: "Created".to_owned(),
                    message: "not verified yet".to_owned(),
                    last_transition_time: state.run.accepted_at,
                    ..progress
                },
                _ => progress,
            };
            conditions.insert(part, condition);
        }
    }
    for condition in conditions.values_mut().filter(|c| !c.status && c.severity == Severity::Info) {
        if now.duration_since(condition.last_transition_time) > PATIENCE {
            condition.severity = Severity::Warning;
        }
    }
    conditions
}

fn unfinished(state: &State, slot: &Slot) -> Option<Finding> {
    let is_pending = state.slots.get(slot).is_some_and(|record| record.is_pending);
    match state.resource(slot) {
        // A rule that was there already fills no slot.
        None if slot.kind() == Kind::Rule => None,
        None => Some(Finding::new(slot, "Missing", "not made yet")),
        Some(id) => {
            is_pending.then(|| Finding::new(slot, "Pending", format!("{id} is not available yet")))
        }
    }
}
