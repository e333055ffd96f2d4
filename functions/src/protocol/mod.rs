//! How resources are made and unmade without leaks or collateral damage. Each protocol is written
//! once, and a step supplies only what differs.

mod create;
mod leftovers;
mod remove;
mod routes;

pub(crate) use leftovers::{blocked, require_vacant};
pub(crate) use remove::Until;
