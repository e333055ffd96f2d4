//! A stored network for the rules to judge.

mod admission;
mod lifecycle;
mod tags;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::{
    LedgerId, NetworkId,
    plan::Plan,
    record::{Network, Place, State},
    spec::Spec,
};

/// This many minutes after the network was created.
fn at(minutes: i64) -> Timestamp {
    "2030-01-01T00:00:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_mins(minutes)
}

/// The network `blue`, whose `up` succeeded in minute 0.
fn ready(mut spec: Value) -> State {
    spec["name"] = "blue".into();
    let place = Place {
        id: NetworkId::generate(),
        ledger: LedgerId::generate(),
        account: "123456789012".parse().unwrap(),
        region: "eu-west-1".parse().unwrap(),
    };
    let network = Network::new(place, at(0), Spec::from_json(&spec).unwrap(), Plan::default());
    let mut state = State::foreseen(network, None, at(0));
    state.succeed(at(0));
    state
}
