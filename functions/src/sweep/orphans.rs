//! Reports what carries a network's id that this ledger does not mind. Nothing is done about it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use vpcward_cloud::Query;
use vpcward_model::{
    Account, Error, Kind, NetworkId, Region, ResourceId, record::Phase, tags, timing::CONSISTENCY,
    watch::Listing,
};

use super::Swept;
use crate::Context;

/// A resource with a network's id on it, and no such network on the roster.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Orphan {
    pub id: ResourceId,
    pub kind: Kind,
    pub account: Account,
    pub region: Region,
    /// As its tag has it.
    pub network_id: String,
    /// Whether its tag names another ledger, which may well be minding it.
    pub has_another_ledger: bool,
}

/// Looks wherever a network of the roster stands, and at home.
pub(super) async fn find(
    context: &Context,
    roster: &[Listing],
    swept: &mut Swept,
) -> Result<(), Error> {
    let mut places: BTreeSet<_> =
        roster.iter().map(|l| (l.account.clone(), l.region.clone())).collect();
    if let Ok(region) = context.aws.default_region() {
        places.insert((context.aws.region(&region).account().await?, region));
    }
    let minded: BTreeSet<&str> = roster.iter().map(|listing| listing.id.as_str()).collect();
    for (account, region) in places {
        match find_in(context, &account, &region, &minded).await {
            Ok(orphans) => swept.orphans.extend(orphans),
            Err(error) => swept.failures.push(format!("{region} of {account}: {error}")),
        }
    }
    Ok(())
}

async fn find_in(
    context: &Context,
    account: &Account,
    region: &Region,
    minded: &BTreeSet<&str>,
) -> Result<Vec<Orphan>, Error> {
    let (cloud, ledger) =
        (context.aws.at(Some(account), region).await?, context.ledger.known_id().await?);
    if cloud.account().await? != *account {
        return Err(Error::failed("that account is no target any more"));
    }
    let mut verdicts: BTreeMap<String, bool> = BTreeMap::new();
    let mut orphans = Vec::new();
    // A kind at a time, so that only one listing is held.
    for kind in Kind::ALL {
        for resource in cloud.list(kind, Query::TagKey(tags::ID)).await? {
            let network_id = resource.tag(tags::ID).unwrap_or_default().to_owned();
            if resource.life.is_over() || minded.contains(network_id.as_str()) {
                continue;
            }
            if !verdicts.contains_key(&network_id) {
                verdicts.insert(network_id.clone(), is_unaccounted(context, &network_id).await?);
            }
            if verdicts[&network_id] {
                let has_another_ledger =
                    resource.tag(tags::LEDGER) != ledger.as_ref().map(|id| id.as_str());
                let (account, region) = (account.clone(), region.clone());
                orphans.push(Orphan {
                    id: resource.id,
                    kind,
                    account,
                    region,
                    network_id,
                    has_another_ledger,
                });
            }
        }
    }
    Ok(orphans)
}

/// Not so for a network that is newer than the roster, was released, or has only just gone.
async fn is_unaccounted(context: &Context, id: &str) -> Result<bool, Error> {
    let Ok(id) = id.parse::<NetworkId>() else { return Ok(true) };
    Ok(context.ledger.by_id(&id).await?.is_none_or(|seen| {
        let is_settled =
            seen.state.run.ended_at.is_some_and(|end| context.now() >= end + CONSISTENCY);
        seen.state.network.phase == Phase::Deleted && is_settled
    }))
}
