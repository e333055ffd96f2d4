//! Lists networks. A record that cannot be read affects only its own network.

use std::time::Duration;

use vpcward_model::{
    Error, ErrorKind, NetworkId,
    record::{Listing, State},
};

use crate::{
    Item, Ledger, Snapshot,
    layout::{self, Pointer, decode},
};

/// The pauses, in milliseconds, before a network whose records are missing is read again.
const REREAD_AFTER: [u64; 3] = [50, 250, 1000];

/// A network whose records cannot be read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unreadable {
    /// Its name, if that is known.
    pub name: Option<String>,
    /// Its id, if that is known.
    pub id: Option<NetworkId>,
    /// What is wrong.
    pub error: Error,
}

impl Ledger {
    /// The networks that have not been deleted or released, in the order of their names. With
    /// `with_over`, the last network of every name.
    pub async fn networks(&self, with_over: bool) -> Result<Vec<Result<State, Unreadable>>, Error> {
        let mut rows = Vec::new();
        if with_over {
            for pointer in self.store.query(layout::NAMES).await? {
                let (name, id) = (Some(pointer.key.sort.clone()), pointee(&pointer));
                rows.push(row(self.follow(pointer).await.map(|seen| seen.state), name, id)?);
            }
            return Ok(rows);
        }
        let mut names = None;
        for line in self.store.query(layout::ACTIVE_NETWORKS).await? {
            let is_over = decode::<Listing>(&line).is_ok_and(|listing| listing.is_over);
            let Some(id) = line.key.sort.parse().ok().filter(|_| !is_over) else { continue };
            let found = self.listed(&id).await;
            if found.is_err() && names.is_none() {
                names = Some(self.store.query(layout::NAMES).await?);
            }
            let pointer = names.iter().flatten().find(|name| pointee(name).as_ref() == Some(&id));
            let name = pointer.map(|pointer| pointer.key.sort.clone());
            rows.push(row(found.map(|seen| seen.state), name, Some(id))?);
        }
        rows.retain(|row| !row.as_ref().is_ok_and(|state| state.network.phase.is_over()));
        rows.sort_by_cached_key(|row| match row {
            Ok(state) => Some(state.network.spec.name.to_string()),
            Err(unreadable) => unreadable.name.clone(),
        });
        Ok(rows)
    }

    /// The active-network index: the networks that events and the sweep must still handle, ordered by
    /// id. An entry that cannot be read is rebuilt from its network's records, or failing that left out.
    pub async fn active_networks(&self) -> Result<Vec<Listing>, Error> {
        let mut active = Vec::new();
        for line in self.store.query(layout::ACTIVE_NETWORKS).await? {
            match (decode(&line), line.key.sort.parse()) {
                (Ok(listing), _) => active.push(listing),
                (Err(_), Ok(id)) => {
                    let seen = row(self.by_id(&id).await, None, None)?.unwrap_or_default();
                    active.extend(seen.map(|seen| Listing::of(&seen.state)));
                }
                (Err(_), Err(_)) => {}
            }
        }
        Ok(active)
    }

    /// A network that a name or the index refers to.
    ///
    /// One transaction writes the reference and the records, but a DynamoDB query can see a part of a
    /// transaction that is still being applied. So the records count as lost only if they stay missing.
    pub(crate) async fn listed(&self, id: &NetworkId) -> Result<Snapshot, Error> {
        for millis in REREAD_AFTER {
            if let Some(snapshot) = self.by_id(id).await? {
                return Ok(snapshot);
            }
            tokio::time::sleep(Duration::from_millis(millis)).await;
        }
        self.by_id(id).await?.ok_or_else(|| Error::failed(format!(
            "the ledger lists the network {id}, but has lost its records; restore the ledger from a backup"
        )))
    }
}

fn pointee(pointer: &Item) -> Option<NetworkId> {
    decode::<Pointer>(pointer).ok().map(|pointer| pointer.network)
}

/// A store that does not answer fails the whole listing.
fn row<T>(
    found: Result<T, Error>,
    name: Option<String>,
    id: Option<NetworkId>,
) -> Result<Result<T, Unreadable>, Error> {
    match found {
        Err(error) if error.kind == ErrorKind::Retryable => Err(error),
        found => Ok(found.map_err(|error| Unreadable { name, id, error })),
    }
}
