//! The sweep: sees to all that events were meant to, and to what no event tells of.
//!
//! Networks are taken in batches, and AWS is read once for each account and region of a batch.

mod orphans;
mod remedies;
mod tending;

use std::{collections::BTreeMap, fmt::Display};

use jiff::{SignedDuration, Timestamp};
pub use orphans::Orphan;
use serde::Serialize;
use vpcward_model::{Account, Error, Name, NetworkId, Region, watch::Release};

use crate::{Context, Order};

/// As many as one filter of EC2's takes ids.
const BATCH: usize = 200;

/// How long work that has been begun may go on past the time for it.
const GRACE: SignedDuration = SignedDuration::from_secs(50);

/// As long as a dead-letter queue can hold the request that a release is to outlast.
const RELEASE_LIFE: SignedDuration = SignedDuration::from_hours(15 * 24);

/// How far a sweep goes.
#[derive(Clone, Debug, Default)]
pub struct Sweep {
    /// The last network that has been seen to already.
    pub after: Option<NetworkId>,
    /// No batch is begun after this.
    pub until: Option<Timestamp>,
    /// Only reads, and says what is due.
    pub is_dry_run: bool,
}

/// What a sweep found.
#[derive(Debug, Default, Serialize)]
pub struct Swept {
    /// How many networks it saw to.
    pub networks: usize,
    /// What it did, or found to be due.
    pub notes: Vec<Note>,
    /// What carries a network's id that is not on the roster. Looked for at the end of a round.
    pub orphans: Vec<Orphan>,
    /// Where it could not look. It has gone on to the rest.
    pub failures: Vec<String>,
    /// The runs to start.
    #[serde(skip)]
    pub orders: Vec<Order>,
    /// The last network that it saw to, if the round is not over.
    #[serde(skip)]
    pub stopped_after: Option<NetworkId>,
}

/// Something about one network.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Note {
    pub name: Name,
    pub network_id: NetworkId,
    pub message: String,
}

type Releases = BTreeMap<Name, Release>;

impl Sweep {
    /// Runs it. One account that cannot be reached does not keep it from the others.
    pub async fn run(&self, context: &Context) -> Result<Swept, Error> {
        let roster = context.ledger.roster().await?;
        let releases = context.ledger.releases().await?.into_iter();
        let releases: Releases = releases.map(|release| (release.name.clone(), release)).collect();
        let mut swept = Swept::default();

        let start = roster.partition_point(|listing| Some(&listing.id) <= self.after.as_ref());
        for batch in roster[start..].chunks(BATCH) {
            let mut places: BTreeMap<(&Account, &Region), Vec<&NetworkId>> = BTreeMap::new();
            for listing in batch {
                places.entry((&listing.account, &listing.region)).or_default().push(&listing.id);
            }
            for ((account, region), ids) in places {
                let tended =
                    self.in_time(context, self.tend(context, &ids, &releases, &mut swept)).await;
                swept.record(format_args!("{region} of {account}"), tended);
            }
            swept.networks += batch.len();
            if self.until.is_some_and(|until| context.now() > until) {
                swept.stopped_after = batch.last().map(|listing| listing.id.clone());
                return Ok(swept);
            }
        }
        let found = self.in_time(context, orphans::find(context, &roster, &mut swept)).await;
        swept.record("the search for orphans", found);
        if !self.is_dry_run {
            let forgotten = self.in_time(context, forget_old_releases(context, &releases)).await;
            swept.record("old releases", forgotten);
        }
        Ok(swept)
    }

    /// Cuts `work` short well after `until`, so that the runs that are due by then still start.
    async fn in_time(
        &self,
        context: &Context,
        work: impl Future<Output = Result<(), Error>>,
    ) -> Result<(), Error> {
        let Some(until) = self.until else { return Box::pin(work).await };
        let left = (until + GRACE).duration_since(context.now()).try_into().unwrap_or_default();
        let result = tokio::time::timeout(left, Box::pin(work)).await;
        result.unwrap_or_else(|_| Err(Error::failed("the sweep ran out of time")))
    }
}

impl Swept {
    fn record(&mut self, about: impl Display, result: Result<(), Error>) {
        self.failures.extend(result.err().map(|error| format!("{about}: {error}")));
    }
}

async fn forget_old_releases(context: &Context, releases: &Releases) -> Result<(), Error> {
    let now = context.now();
    for release in releases.values().filter(|release| now.duration_since(release.at) > RELEASE_LIFE)
    {
        let network = context.ledger.by_name(&release.name).await?.map(|seen| seen.state.network);
        if network.is_none_or(|network| network.phase.is_over() || !release.applies_to(&network)) {
            context.ledger.forget_release(release).await?;
        }
    }
    Ok(())
}
