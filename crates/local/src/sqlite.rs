//! The store of a state folder.

use std::{
    path::Path,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use async_trait::async_trait;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Row, TransactionBehavior, params};
use vpcward_ledger::{Item, Key, Store, StoreError, Write};
use vpcward_model::Error;

/// The default rollback journal is kept on purpose: between writes the ledger is one whole file,
/// which can be copied or cached.
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS items (
        pk TEXT NOT NULL,
        sk TEXT NOT NULL,
        revision INTEGER NOT NULL,
        format INTEGER NOT NULL,
        body TEXT NOT NULL,
        PRIMARY KEY (pk, sk)
    ) STRICT";

/// A SQLite file, which several processes may share.
#[derive(Debug)]
pub struct SqliteStore(Mutex<Connection>);

impl SqliteStore {
    /// Opens the file, and makes it if there is none.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Connection::open(path).and_then(Self::prepare).map_err(|error| {
            Error::failed(format!(
                "cannot open the ledger {:?}: {error}. Check its permissions. If it is damaged, \
                 restore it, or move it away and run `up`, which then says how to recover",
                path.display()
            ))
        })
    }

    /// A store that lasts as long as the value.
    pub fn in_memory() -> Result<Self, Error> {
        Ok(Connection::open_in_memory().and_then(Self::prepare).map_err(|error| failure(&error))?)
    }

    fn prepare(connection: Connection) -> rusqlite::Result<Self> {
        connection.busy_timeout(Duration::from_secs(10))?;
        connection.execute_batch(SCHEMA)?;
        Ok(Self(Mutex::new(connection)))
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn try_query(&self, partition: &str) -> rusqlite::Result<Vec<Item>> {
        let connection = self.connection();
        let mut select =
            connection.prepare_cached("SELECT * FROM items WHERE pk = ? ORDER BY sk")?;
        select.query_map([partition], item)?.collect()
    }

    /// The index of the first write whose condition fails, if one does.
    fn try_commit(&self, writes: &[Write]) -> rusqlite::Result<Option<usize>> {
        let mut connection = self.connection();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for (index, write) in writes.iter().enumerate() {
            let (key, expected) = write.condition();
            let select = "SELECT revision FROM items WHERE pk = ? AND sk = ?";
            let found = transaction
                .query_row(select, [&key.partition, &key.sort], |row| row.get::<_, i64>(0));
            if found.optional()?.unwrap_or(0) != expected.cast_signed() {
                return Ok(Some(index));
            }
            if let Write::Delete(..) = write {
                let delete = "DELETE FROM items WHERE pk = ? AND sk = ?";
                transaction.execute(delete, [&key.partition, &key.sort])?;
            }
            if let Write::Put(Item { revision, format, body, .. }) = write {
                let row = params![
                    key.partition,
                    key.sort,
                    revision.cast_signed(),
                    format,
                    body.to_string()
                ];
                transaction.execute("REPLACE INTO items VALUES (?, ?, ?, ?, ?)", row)?;
            }
        }
        transaction.commit().map(|()| None)
    }
}

#[async_trait]
impl Store for SqliteStore {
    async fn get(&self, key: &Key) -> Result<Option<Item>, StoreError> {
        let select = "SELECT * FROM items WHERE pk = ? AND sk = ?";
        let found = self.connection().query_row(select, [&key.partition, &key.sort], item);
        found.optional().map_err(|error| failure(&error))
    }

    async fn query(&self, partition: &str) -> Result<Vec<Item>, StoreError> {
        self.try_query(partition).map_err(|error| failure(&error))
    }

    async fn commit(&self, writes: &[Write]) -> Result<(), StoreError> {
        let conflict = self.try_commit(writes).map_err(|error| failure(&error))?;
        conflict.map_or(Ok(()), |index| Err(StoreError::Conflict(index)))
    }
}

fn item(row: &Row) -> rusqlite::Result<Item> {
    let text: String = row.get("body")?;
    Ok(Item {
        key: Key { partition: row.get("pk")?, sort: row.get("sk")? },
        revision: row.get::<_, i64>("revision")?.cast_unsigned(),
        format: row.get("format")?,
        // Invalid JSON is left for the ledger to refuse, so that the other items can still be read.
        body: serde_json::from_str(&text).unwrap_or(text.into()),
    })
}

fn failure(error: &rusqlite::Error) -> StoreError {
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            StoreError::Unavailable(error.to_string())
        }
        _ => StoreError::Broken(error.to_string()),
    }
}
