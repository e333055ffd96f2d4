//! How resources are made and unmade without leaks or collateral damage. Each protocol is written
//! once, and a step supplies only what differs.

mod create;
mod leftovers;
mod remove;

pub(crate) use leftovers::require_vacant;
pub(crate) use remove::Until;
