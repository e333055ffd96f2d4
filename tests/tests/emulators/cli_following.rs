//! `--no-wait`, `wait` and `history` on the deployed stack.

use serde_json::json;

use crate::support::stack::Stack;

#[tokio::test]
async fn a_run_that_was_left_is_joined_and_drawn() {
    let stack = Stack::shared();
    let spec = json!({ "name": "left", "region": "eu-north-1", "zones": 2, "nat": "none" });
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, spec.to_string()).unwrap();

    let started = stack.cli(&["up", "-f", file.path().to_str().unwrap(), "--no-wait"]);
    let outputs = stack.cli(&["wait", "left"]);
    assert_eq!(outputs, stack.cli(&["outputs", "left"]));
    assert_eq!(outputs, stack.cli(&["wait", "left", started["run"].as_str().unwrap()]));

    let timeline = stack.cli(&["history", "left"])["timeline"].take();
    assert_eq!(timeline["run"]["id"], started["run"]);
    assert_eq!(timeline["run"]["consoleUrl"], started["consoleUrl"]);
    let steps = timeline["steps"].as_array().unwrap().iter();
    assert_eq!(steps.filter(|span| span["step"] == "CreateSubnets").count(), 2);

    // The ledger's last run is still the `up`, which must not be taken for this one.
    stack.cli(&["down", "left", "--yes", "--no-wait"]);
    assert!(stack.cli(&["wait", "left"])["verifiedAt"].is_string());

    let machines = stack.machines().await;
    machines.start(&machines.up, &spec).await;
    assert_ne!(stack.cli(&["wait", "left"])["networkId"], outputs["networkId"]);
}
