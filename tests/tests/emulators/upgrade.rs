//! Deploying new code over a stack that is at work.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use jiff::Timestamp;
use serde_json::json;

use crate::support::{
    stack::{Stack, ZIP},
    truth::assert_egress_per_zone,
};

/// The same program in other bytes: the last two of a zip hold the length of its comment.
fn rebuilt(zip: &[u8]) -> Vec<u8> {
    [&zip[..zip.len() - 2], &[2, 0], b"v2"].concat()
}

#[tokio::test]
async fn a_run_in_flight_keeps_its_code_and_the_next_run_gets_the_new() {
    let is_released = Arc::new(AtomicBool::new(false));
    let (frozen_at, released) = (Timestamp::now(), Arc::clone(&is_released));
    let clock = move || if released.load(Ordering::SeqCst) { Timestamp::now() } else { frozen_at };
    let mut stack = Stack::new("upgraded", Arc::new(clock));
    // While the simulator's time stands still, NAT gateways stay pending.
    stack.simulator.configure(|settings| settings.read_lag = Duration::ZERO..=Duration::ZERO);

    let machines = stack.machines().await;
    let spec = json!({ "name": "blue", "zones": 3 });
    let in_flight = machines.start(&machines.up, &spec).await;
    stack.deploy(&rebuilt(&ZIP));
    assert!(stack.logs("Finish").is_empty(), "the run ended before the upgrade");

    is_released.store(true, Ordering::SeqCst);
    let outputs = machines.finish(&in_flight).await.unwrap();
    assert_egress_per_zone(&stack.simulator, &outputs);
    // The ledger is the same one.
    assert_eq!(machines.up(&spec).await.unwrap(), outputs);

    let logs = stack.logs("Finish");
    let versions =
        logs.iter().filter_map(|line| line.strip_prefix("START ")?.split_once("Version: "));
    assert_eq!(versions.map(|(_, version)| version).collect::<Vec<_>>(), ["1", "2"]);
}
