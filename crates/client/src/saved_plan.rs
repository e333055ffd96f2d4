//! The file that `plan --out` writes, and `up --plan` applies.

use std::{collections::BTreeSet, fmt::Write};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use vpcward_model::{
    Account, Error, NetworkId, Region,
    rules::{
        diff::{Change, Verb},
        request::{Limits, UpRequest},
    },
    spec::Spec,
};

use crate::Forecast;

const FORMAT: u32 = 1;
/// How many differences from a fresh plan an error lists.
const SHOWN: usize = 8;

/// A spec, and the digest of what was planned for it. The rest only serves to explain a refusal.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedPlan {
    vpcward_plan: u32,
    account: Account,
    region: Region,
    network_id: Option<NetworkId>,
    plan_digest: String,
    changes: Vec<String>,
    spec: Value,
}

impl SavedPlan {
    /// The size of the largest file that is read.
    pub const MAX_BYTES: usize = 16 << 20;

    /// The file for a plan.
    pub fn of(forecast: &Forecast) -> Self {
        let line = |Change { action, slot, id, detail, .. }: &Change| {
            let id = id.as_ref().map(|id| format!(" ({id})")).unwrap_or_default();
            format!("{} {slot}{id} {detail}", action.sign()).trim_end().to_owned()
        };
        let changes = forecast.review.changes.iter().filter(|it| it.action != Verb::Borrow);
        let policies = forecast.review.policies.iter().map(|policy| format!("~ {policy}"));
        Self {
            vpcward_plan: FORMAT,
            account: forecast.account.clone(),
            region: forecast.region.clone(),
            network_id: forecast.network_id.clone(),
            plan_digest: forecast.review.plan_digest.clone(),
            changes: changes.map(line).chain(policies).collect(),
            spec: json!(forecast.foreseen.network.spec),
        }
    }

    /// Reads a file's contents.
    pub fn read(bytes: &[u8]) -> Result<Self, Error> {
        let refuse = |why: String| {
            Error::invalid(format!("this is not a plan that `plan --out` has saved: {why}"))
        };
        if bytes.len() > Self::MAX_BYTES {
            return Err(refuse(format!("it is larger than {} MiB", Self::MAX_BYTES >> 20)));
        }
        let json: Value = serde_json::from_str(&encoding_rs::UTF_8.decode(bytes).0)
            .map_err(|error| refuse(format!("it is not JSON ({error})")))?;
        if json["vpcwardPlan"].as_u64().is_some_and(|format| format > FORMAT.into()) {
            return Err(Error::invalid("a later release has saved this plan; upgrade vpcward"));
        }
        serde_json::from_value(json).map_err(|error| refuse(error.to_string()))
    }

    /// The spec that was planned.
    pub fn spec(&self) -> Result<Spec, Error> {
        Spec::from_json(&self.spec)
    }

    /// The request that applies this plan, given a `fresh` plan of the same spec. If the two differ, the
    /// error says how. The run compares the digest again before it takes the lease.
    pub fn request(&self, fresh: Forecast) -> Result<UpRequest, Error> {
        fresh.review.check_approved(&self.plan_digest).map_err(|mut error| {
            let differences = self.differences(&Self::of(&fresh));
            for line in differences.iter().take(SHOWN) {
                // Backticks in a tag would make it pass for a command that the message suggests.
                let line = line.replace(char::is_control, " ").replace('`', "\\u{60}");
                let _ = write!(error.message, "\n  {line}");
            }
            if let more @ 1.. = differences.len().saturating_sub(SHOWN) {
                let _ = write!(error.message, "\n  and {more} more");
            }
            error
        })?;
        let limits = Limits {
            network_id: fresh.network_id,
            allow_remove: fresh.review.allow_remove,
            plan_digest: Some(fresh.review.plan_digest),
            ..Limits::default()
        };
        Ok(UpRequest { spec: fresh.foreseen.network.spec, limits })
    }

    fn differences(&self, fresh: &Self) -> Vec<String> {
        let [saved, now] = [self, fresh].map(|Self { account, region, network_id, .. }| {
            let id = network_id.as_ref().map(|id| format!("the network {id}"));
            let network = id.as_deref().unwrap_or("a new network");
            format!("{network} in {region} of account {account}")
        });
        if saved != now {
            return vec![format!("It is for {saved}, but `up` would work on {now}.")];
        }
        let only = |lead: &str, these: &Self, those: &Self| {
            let those = those.changes.iter().collect::<BTreeSet<_>>();
            let lines = these.changes.iter().filter(|line| !those.contains(line));
            Vec::from_iter(lines.map(|line| format!("{lead} {line}")))
        };
        [only("needed now:", fresh, self), only("no longer needed:", self, fresh)].concat()
    }
}
