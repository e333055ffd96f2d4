//! vpcward's state machines, and an embedded runner for them.
//!
//! The runner implements the part of the Amazon States Language (JSONPath dialect) that those
//! machines need. [`Machine::parse`] refuses everything else, so that a definition cannot mean one
//! thing here and another on Step Functions. What a Task does is up to the caller's [`Tasks`].

mod choice;
mod context;
mod failure;
mod machine;
mod parse;
mod path;
mod recovery;
mod run;
mod state;
mod template;
#[cfg(test)]
mod tests;

pub use failure::Failure;
pub use machine::{Execution, Machine, Report, Tasks};
pub use parse::DefinitionError;

/// The definition of the machine that creates, updates and repairs a network.
pub const UP: &str = include_str!("../up.asl.json");

/// The definition of the machine that tears a network down.
pub const DOWN: &str = include_str!("../down.asl.json");
