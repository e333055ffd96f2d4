//! What the scenarios and the tests on emulators share.
#![allow(clippy::unwrap_used, clippy::missing_panics_doc, reason = "a panic is how a test fails")]

pub mod contract;
mod faulty_store;
mod world;

pub use faulty_store::{FaultyStore, StoreFault};
pub use world::{REGION, World};
