//! A store whose writes fail on demand.

use std::{sync::Mutex, time::Duration};

use async_trait::async_trait;
use tokio::time::sleep;
use vpcward_ledger::{Item, Key, Store, StoreError, Write};
use vpcward_local::SqliteStore;

/// What happens to a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoreFault {
    /// It fails, and nothing is written.
    Refuse,
    /// It is written, and reported as failed.
    LoseReply,
    /// Nothing is written, as if another writer had been first at its last item.
    Conflict,
    /// It is written, and the reply takes this long.
    Stall(Duration),
}

type Rule = Box<dyn FnMut(&[Write]) -> Option<StoreFault> + Send>;

/// The SQLite store, behind a rule that is asked about every commit.
pub struct FaultyStore {
    inner: SqliteStore,
    rule: Mutex<Rule>,
}

impl Default for FaultyStore {
    fn default() -> Self {
        Self { inner: SqliteStore::in_memory().unwrap(), rule: Mutex::new(Box::new(|_| None)) }
    }
}

impl FaultyStore {
    /// Replaces the rule.
    pub fn on_commit(&self, rule: impl FnMut(&[Write]) -> Option<StoreFault> + Send + 'static) {
        *self.rule.lock().unwrap() = Box::new(rule);
    }
}

#[async_trait]
impl Store for FaultyStore {
    async fn get(&self, key: &Key) -> Result<Option<Item>, StoreError> {
        self.inner.get(key).await
    }

    async fn query(&self, partition: &str) -> Result<Vec<Item>, StoreError> {
        self.inner.query(partition).await
    }

    async fn commit(&self, writes: &[Write]) -> Result<(), StoreError> {
        let fault = (self.rule.lock().unwrap())(writes);
        match fault {
            None => self.inner.commit(writes).await,
            Some(StoreFault::Refuse) => Err(StoreError::Unavailable("refused".to_owned())),
            Some(StoreFault::Conflict) => Err(StoreError::Conflict(writes.len() - 1)),
            Some(StoreFault::LoseReply) => {
                self.inner.commit(writes).await?;
                Err(StoreError::Unavailable("the reply was lost".to_owned()))
            }
            Some(StoreFault::Stall(time)) => {
                let result = self.inner.commit(writes).await;
                sleep(time).await;
                result
            }
        }
    }
}
