//! Running without a stack: the SQLite ledger, and the embedded runner wired to the steps.

mod event;
mod journal;
mod locks;
mod runner;
mod sqlite;

pub use event::{Event, Reply};
pub use journal::Journal;
pub use locks::Locks;
pub use runner::{Ending, Listener, Machine, Progress, Runner};
pub use sqlite::SqliteStore;
