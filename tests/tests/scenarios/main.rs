//! The shipped state machines and the real steps, SDK and ledger code, on the simulator.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod building;
mod changing;
mod definitions;
mod interruptions;
mod lost_creates;
mod nat_gateways;
mod quotas;
mod rival_runs;

use std::time::Duration;

use vpcward_model::{Error, ErrorKind};
use vpcward_sim::Effect;

fn refusal(code: &str) -> Effect {
    Effect::Refuse { status: 400, code: code.to_owned() }
}

async fn minutes(count: u64) {
    tokio::time::sleep(Duration::from_mins(count)).await;
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T, Error>, kind: ErrorKind, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind, kind, "{error}");
    for word in words {
        assert!(error.message.contains(word), "{word:?} is not in: {error}");
    }
}
