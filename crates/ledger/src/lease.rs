//! Fenced writes.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use vpcward_model::{
    Error, NetworkId,
    record::{Entry, Network, Run, SlotRecord},
};

use crate::{Key, Store, StoreError, Write, layout, ledger::Revisions};

/// The right to write one network's records. Only the run that holds the lease can write them.
///
/// The lease's item is written only when a run takes or ends it, so its revision stands for the fence,
/// and every write here requires that revision. Each write also requires that its own item is unchanged
/// since this step read it, so of two copies of one step, only one stores an intent and creates.
pub struct Lease {
    store: Arc<dyn Store>,
    network: NetworkId,
    revisions: Mutex<Revisions>,
}

impl Lease {
    pub(crate) fn new(store: Arc<dyn Store>, network: NetworkId, revisions: Revisions) -> Self {
        Self { store, network, revisions: Mutex::new(revisions) }
    }

    /// Stores a slot.
    pub async fn put_slot(&self, record: &SlotRecord) -> Result<(), Error> {
        self.put(layout::slot(&self.network, &record.slot), record).await
    }

    /// Stores a line of the receipt.
    pub async fn put_entry(&self, entry: &Entry) -> Result<(), Error> {
        self.put(layout::entry(&self.network, &entry.line.id), entry).await
    }

    /// Stores the network.
    pub async fn put_network(&self, network: &Network) -> Result<(), Error> {
        self.put(layout::network(&self.network), network).await
    }

    /// Stores the network and the ended run, which gives the lease up.
    pub async fn end(self, network: &Network, run: &Run) -> Result<(), Error> {
        let writes = {
            let revisions = self.revisions();
            [
                revisions.put(layout::lease(&self.network), run)?,
                revisions.put(layout::network(&self.network), network)?,
                layout::put(layout::run(&self.network, run.fence), 1, run)?,
            ]
        };
        self.commit(&writes).await
    }

    async fn put(&self, key: Key, record: &impl serde::Serialize) -> Result<(), Error> {
        let writes = {
            let revisions = self.revisions();
            [revisions.check(layout::lease(&self.network)), revisions.put(key, record)?]
        };
        self.commit(&writes).await
    }

    /// The first write must be the lease's.
    async fn commit(&self, writes: &[Write]) -> Result<(), Error> {
        match self.store.commit(writes).await {
            Err(StoreError::Conflict(0)) => {
                return Err(Error::superseded(format!(
                    "this run no longer holds the network {}: a later run took over. \
                     `vpcward list --all` shows its state",
                    self.network
                )));
            }
            other => other?,
        }
        self.revisions().note(writes);
        Ok(())
    }

    fn revisions(&self) -> MutexGuard<'_, Revisions> {
        self.revisions.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
