//! What an `up` would do.

use std::collections::BTreeSet;

use serde::Serialize;
use vpcward_cloud::{Cloud, CloudError, Query};
use vpcward_functions::observe;
use vpcward_model::{
    Account, Error, Kind, Name, NetworkId, Region, Slot,
    record::State,
    resource::Resource,
    rules::{
        cost::Cost,
        inspect::{Finding, inspect},
        quota::{Demand, demands},
        review::{Review, effects},
    },
    spec::Spec,
};

use crate::{Client, check::SECOND_LOOK};

/// What an `up` would change, what the network would cost, and whether the quotas have room.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Forecast {
    pub name: Name,
    /// `None` for a new network.
    pub network_id: Option<NetworkId>,
    pub account: Account,
    pub region: Region,
    #[serde(flatten)]
    pub review: Review,
    /// `None` for a new network.
    pub cost_before: Option<Cost>,
    pub cost: Cost,
    pub quotas: Vec<Headroom>,
    pub warnings: Vec<String>,
    /// The network's records as they would be once the `up` has been accepted.
    #[serde(skip)]
    pub foreseen: State,
}

/// What an `up` would take away from a network.
#[derive(Debug)]
#[non_exhaustive]
pub struct Removals {
    /// The slots that it would empty, each with what it holds. The run does so only if its request
    /// lists them in `allow_remove`.
    pub slots: Vec<(Slot, String)>,
    /// What that means for the network's users.
    pub effects: Vec<String>,
}

/// How much of a quota a change needs, with the current usage and limit if they could be read.
#[derive(Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Headroom {
    #[serde(flatten)]
    pub demand: Demand,
    pub used: Option<usize>,
    pub limit: Option<usize>,
}

impl Headroom {
    /// A warning, if the quota is too low for the change.
    pub fn shortfall(&self) -> Option<String> {
        let Demand { quota, scope, needed } = &self.demand;
        let (used, limit) = (self.used?, self.limit?);
        let scope = scope.as_ref().map(|scope| format!(" ({scope})")).unwrap_or_default();
        (used + needed > limit).then(|| {
            format!(
                "`up` would run out of {}{scope}: it needs {needed} more, and {used} of {limit} are \
                 used. Raise {} of {} in Service Quotas",
                quota.name, quota.code, quota.service
            )
        })
    }
}

impl Client {
    /// What an `up` with `spec` would take away. This reads less than [`Client::plan`].
    pub async fn removals(&self, spec: Spec, standing: &State) -> Result<Removals, Error> {
        let proposal = self.context.propose(spec, Some(standing)).await?;
        let (before, removals) = (proposal.before.as_ref().unwrap_or(standing), &proposal.removals);
        Ok(Removals {
            slots: removals.iter().map(|slot| (slot.clone(), proposal.describe(slot))).collect(),
            effects: effects(before, &proposal.foreseen(self.now()), removals),
        })
    }

    /// What an `up` with `spec` would change in the existing network, or build for a new one. Read-only.
    pub async fn plan(&self, spec: Spec, standing: Option<&State>) -> Result<Forecast, Error> {
        let last_run = match standing {
            Some(state) => Some(state.run.clone()),
            None => self.find(&spec.name).await?.map(|seen| seen.state.run),
        };
        // Reads lag, and would show the last run's final changes as still to be made.
        if let Some(end) = standing.and_then(|state| state.run.ended_at) {
            let elapsed = self.now().duration_since(end).unsigned_abs();
            tokio::time::sleep(SECOND_LOOK.saturating_sub(elapsed)).await;
        }
        let proposal = self.context.propose(spec, standing).await?;
        let before = proposal.before.as_ref();
        if let Some(state) = before {
            self.context.check_removals(state, &proposal).await?;
        }
        let (cloud, now) = (&proposal.cloud, self.now());
        let state = proposal.foreseen(now);
        let observed = observe(cloud, &state).await?;
        let last_run = last_run.as_ref().map(|run| &run.id);
        let review = Review::new(before, &state, &observed, &proposal.removals, last_run, now);
        let mut beyond_up = inspect(&state, &observed);
        beyond_up.retain(Finding::is_an_accounts_setting);
        let (network, plan) = (&state.network, &state.network.plan);
        let (mut quotas, mut unchecked) = (Vec::new(), BTreeSet::new());
        for demand in demands(plan, &review.changes) {
            let (used, limit) = match room(cloud, &state, &demand, &observed.rules).await {
                Ok((used, limit)) => (Some(used), Some(limit)),
                Err(error) => {
                    unchecked.insert(format!("quotas could not be checked: {error}"));
                    (None, None)
                }
            };
            quotas.push(Headroom { demand, used, limit });
        }
        let shortfalls = quotas.iter().filter_map(Headroom::shortfall);
        let notes = plan.notes.iter().cloned().chain(beyond_up.into_iter().map(|it| it.message));
        Ok(Forecast {
            name: network.spec.name.clone(),
            network_id: before.map(|state| state.network.id.clone()),
            account: network.account.clone(),
            region: network.region.clone(),
            review,
            cost_before: before.map(Cost::so_far),
            cost: Cost::of(plan),
            warnings: notes.chain(shortfalls).chain(unchecked).collect(),
            quotas,
            foreseen: state,
        })
    }
}

/// How much of a quota is used, and its limit.
async fn room(
    cloud: &Cloud,
    state: &State,
    demand: &Demand,
    rules: &[Resource],
) -> Result<(usize, usize), CloudError> {
    let limit = cloud.limit(&demand.quota).await?;
    let listed = match demand.quota.counts {
        Kind::Rule => rules.to_vec(),
        Kind::NatGateway => cloud.list_all(&[Kind::NatGateway, Kind::Subnet], Query::All).await?,
        kind => cloud.list(kind, Query::All).await?,
    };
    Ok((demand.used(state, &listed), limit))
}
