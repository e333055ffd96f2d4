//! The steps of vpcward's state machines.
//!
//! A step observes, decides, records its intent, acts and records the result. It is safe to repeat
//! and never sleeps: it reports that it is done, or how long its machine should wait before asking
//! again. The same code runs in Lambda and under the embedded runner.

mod context;
mod executions;
mod flow;
mod observe;
mod opening;
mod payload;
mod planning;
mod protocol;
mod run;
mod step;
mod steps;

pub use context::{Clock, Context, Engine};
pub use executions::Executions;
pub use observe::observe;
pub use payload::{Outcome, Report};
pub use planning::Proposal;
pub use step::Step;
