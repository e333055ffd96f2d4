//! Compares a network with its plan.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Kind, Slot, listing,
    plan::Subnet,
    record::State,
    resource::{DnsAttribute, Life, Resource},
    spec::Role,
    tags,
};

/// What AWS showed of a network.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    /// The resource in each slot, where one was found.
    pub resources: BTreeMap<Slot, Resource>,
    /// The VPC's DNS attributes that are off.
    pub dns_off: Vec<DnsAttribute>,
}

/// One way in which a network is not as planned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// Where.
    pub slot: Slot,
    /// A stable word for programs.
    pub reason: &'static str,
    /// A sentence for people.
    pub message: String,
}

impl Finding {
    /// Whether it cannot be a read that lags behind our own work.
    pub fn is_certain(&self) -> bool {
        matches!(self.reason, "Deleted" | "Failed")
    }
}

/// Every way in which `seen` differs from the plan. None means ready.
pub fn inspect(state: &State, seen: &Observation) -> Vec<Finding> {
    let mut inspection = Inspection { state, seen, findings: Vec::new() };
    for slot in state.network.plan.slots() {
        inspection.resource(&slot);
    }
    for attribute in &seen.dns_off {
        inspection.note(&Slot::Vpc, "DnsOff", format!("{attribute} is off"));
    }
    if let Some(gateway) = seen.resources.get(&Slot::InternetGateway)
        && (gateway.vpc.is_none() || gateway.vpc.as_ref() != state.resource(&Slot::Vpc))
    {
        let message = format!("{} is not attached to the VPC", gateway.id);
        inspection.note(&Slot::InternetGateway, "Detached", message);
    }
    for subnet in &state.network.plan.subnets {
        inspection.subnet(subnet);
    }
    inspection.findings
}

struct Inspection<'a> {
    state: &'a State,
    seen: &'a Observation,
    findings: Vec<Finding>,
}

impl Inspection<'_> {
    fn note(&mut self, slot: &Slot, reason: &'static str, message: impl std::fmt::Display) {
        let finding = Finding { slot: slot.clone(), reason, message: format!("{slot}: {message}") };
        if !self.findings.contains(&finding) {
            self.findings.push(finding);
        }
    }

    fn resource(&mut self, slot: &Slot) {
        let attempt = self.state.slots.get(slot).and_then(|record| record.current());
        let (Some(attempt), Some(resource)) = (attempt, self.seen.resources.get(slot)) else {
            return self.note(slot, "Missing", format!("no {} was found", slot.kind()));
        };
        let id = &resource.id;
        match &resource.life {
            Life::Live => {}
            Life::Pending => self.note(slot, "Pending", format!("{id} is not available yet")),
            Life::Leaving | Life::Deleted => self.note(slot, "Deleted", format!("{id} is deleted")),
            Life::Failed(why) => self.note(slot, "Failed", format!("{id} failed: {why}")),
        }
        let wanted = tags::wanted(&self.state.network, slot, &attempt.id);
        let missing = tags::missing(&wanted, &resource.tags);
        if !missing.is_empty() {
            self.note(
                slot,
                "TagsMissing",
                format!("{id} lacks the tags {}", listing(missing.keys())),
            );
        }
    }

    fn subnet(&mut self, planned: &Subnet) {
        let (slot, table_slot) = (planned.slot(), planned.table());
        let Some(subnet) = self.seen.resources.get(&slot) else { return };
        if planned.role == Role::Public && !subnet.assigns_public_ips() {
            self.note(&slot, "NoPublicAddresses", "it gives instances no public address");
        }
        let Some(table) = self.seen.resources.get(&table_slot) else { return };
        if !table.association(&subnet.id).is_some_and(|link| link.is_settled) {
            self.note(&table_slot, "NotAssociated", format!("it is not associated with {slot}"));
        }
        let Some(egress) = self.state.network.plan.egress(planned) else { return };
        let (reason, fault) = match table.default_route() {
            None => ("RouteMissing", "is missing"),
            Some(route) if !route.is_active => ("RouteBlackholed", "is a blackhole"),
            Some(route) if route.target.as_ref() != self.state.resource(&egress) => {
                ("RouteMisdirected", "leads elsewhere")
            }
            Some(_) => return,
        };
        self.note(&table_slot, reason, format!("its default route to {egress} {fault}"));
    }
}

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
}

impl From<Kind> for Part {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Vpc | Kind::InternetGateway => Self::Vpc,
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
pub fn conditions(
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
            last_transition_time: unchanged.map_or(now, |old| old.last_transition_time),
        }
    };
    let parts = state.network.plan.slots().into_iter().map(|slot| Part::from(slot.kind()));
    parts.map(|part| (part, condition(part))).collect()
}
