//! What passes between the state machines and the steps. States pass keys; the ledger holds the rest.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use vpcward_model::{
    Error, NetworkId, RunId, ZoneId,
    record::Fence,
    rules::{outputs::SubnetIds, receipt::Receipt},
};

/// The state of the machine, as a step receives it.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Input {
    /// The execution's own input. Only the first step gets it.
    pub(crate) request: Value,
    /// Only the first step gets it.
    pub(crate) execution: Option<Execution>,
    /// Every later step gets it.
    pub(crate) run: Option<RunKey>,
    /// Inside a Map.
    pub(crate) zone: Option<ZoneId>,
    /// What the last step reported, which is this one if it is being polled.
    pub(crate) step: Option<Report>,
    /// What Parallel and Map states have returned, nested as they are.
    pub(crate) branches: Value,
    /// The error that sent the run down its failure path.
    pub(crate) error: Option<Caught>,
    /// What went wrong on that path.
    pub(crate) cleanup_error: Option<Caught>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Execution {
    pub(crate) id: RunId,
    pub(crate) started_at: Timestamp,
}

/// Identifies an accepted run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RunKey {
    pub(crate) network: NetworkId,
    pub(crate) fence: Fence,
}

/// An error as `Catch` passes it on, and as a Fail state takes it.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Caught {
    pub(crate) error: String,
    #[serde(default)]
    pub(crate) cause: Option<String>,
}

impl From<&Caught> for Error {
    fn from(caught: &Caught) -> Self {
        Self::from_execution(&caught.error, caught.cause.as_deref().unwrap_or_default())
    }
}

impl Input {
    /// The failures that branches caught so that their siblings could finish, as one error.
    pub(crate) fn branch_failure(&self) -> Option<Error> {
        fn collect(value: &Value, errors: &mut Vec<Error>) {
            match (value, Caught::deserialize(&value["error"])) {
                (_, Ok(caught)) => errors.push((&caught).into()),
                (Value::Array(items), _) => items.iter().for_each(|item| collect(item, errors)),
                (Value::Object(keys), _) => keys.values().for_each(|item| collect(item, errors)),
                _ => {}
            }
        }
        let mut errors = Vec::new();
        collect(&self.branches, &mut errors);
        Error::merge(errors)
    }
}

/// Where a step sends its state machine next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    /// On to the next step.
    Done,
    /// To a Wait state, and then to this step again.
    Wait,
    /// Back to an earlier step, whose work has come undone.
    Back,
    /// To the end: there is nothing for this run to do.
    Over,
}

/// What a step returns. It shows in the execution's history, and the CLI prints it as progress.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The step's name.
    pub name: String,
    /// The zone that it worked for.
    pub zone: Option<ZoneId>,
    /// Where the machine goes next.
    pub outcome: Outcome,
    /// What it did, or what it waits for. Empty if it had nothing to do.
    pub message: String,
    /// How long to wait.
    pub seconds: u32,
    /// When the step was first invoked, which its deadline counts from.
    pub since: Timestamp,
    /// The changes that AWS has accepted from it, and that it need not ask for again while it waits.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) accepted: BTreeSet<String>,
    /// The data that it passes to later states.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub(crate) result: Value,
}

impl Report {
    /// Stands for an invocation that has not begun, and that the state machine will make again.
    pub fn delayed(name: String, zone: Option<ZoneId>, since: Timestamp, message: String) -> Self {
        let (seconds, accepted, result) = Default::default();
        Self { name, zone, outcome: Outcome::Wait, message, seconds, since, accepted, result }
    }

    /// What a teardown is about to do, if this is the report with which it begins.
    pub fn preview(&self) -> Option<Receipt> {
        Receipt::deserialize(&self.result["preview"]).ok()
    }

    /// The subnet ids, if this report announces that the subnets are ready.
    pub fn subnets(&self) -> Option<SubnetIds> {
        SubnetIds::deserialize(&self.result).ok()
    }
}
