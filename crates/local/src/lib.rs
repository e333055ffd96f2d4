//! Running without a stack: the SQLite ledger, and the embedded runner wired to the steps.

mod locks;
mod runner;
mod sqlite;

pub use locks::Locks;
pub use runner::{Machine, Progress, Runner};
pub use sqlite::SqliteStore;
