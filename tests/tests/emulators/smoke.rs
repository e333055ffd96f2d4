//! `infra/smoke --stack`, rehearsed on ministack and the simulator.

use std::{process::Command, sync::Arc};

use jiff::Timestamp;
use vpcward_functions::{Step, Trigger};

use crate::support::{
    programs::{binary, source, stdout},
    stack::Stack,
};

/// The mount targets are gone within minutes of their creation, so `down` waits until they are five
/// minutes old by the real clock before it believes that.
#[test]
#[ignore = "it mostly waits, so tests/run runs it beside the other tests"]
fn the_smoke_test_invokes_every_function_reports_what_aws_answered_and_leaves_nothing() {
    // Endpoints and mount targets keep pace with ministack's shortened waits too.
    let start = Timestamp::now();
    let stack =
        Stack::new("smoked", Arc::new(move || start + Timestamp::now().duration_since(start) * 20));
    stack.simulator.configure(|settings| {
        settings.account = "000000000000".to_owned();
        settings.unverified.subnet_swap_fails = true;
    });
    let folder = tempfile::tempdir().unwrap();
    let mut smoke = stack.command(Command::new(source("infra/smoke")));
    stdout(
        smoke
            .env("VPCWARD", binary("vpcward"))
            .args(["--stack", "smoked", "--yes"])
            .current_dir(&folder),
    );

    let report = std::fs::read_to_string(folder.path().join("vpcward-smoke-report.txt")).unwrap();
    let functions =
        Step::ALL.iter().map(Step::to_string).chain(Trigger::ALL.iter().map(Trigger::to_string));
    let mut expected = Vec::from_iter(functions.map(|name| format!("invoked: {name}\n")));
    expected.extend(
        [
            "by the id of a revoked rule: accepted",
            "two subnets of one zone: DuplicateSubnetsInSameZone",
            "active peering connection: DependencyViolation",
            "IncludeManagedResources in us-east-1: accepted",
        ]
        .map(str::to_owned),
    );
    for line in expected {
        assert!(report.contains(&line), "{line} is not in:\n{report}");
    }
    assert!(!report.contains("000000000000") && !report.contains("FAILED"), "{report}");
    assert_eq!(stack.simulator.inventory(), []);
}
