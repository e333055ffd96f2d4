//! What `list` and `status` say about the networks that need somebody.

use serde_json::{Value, json};

use crate::user::{User, assert_says};

/// A healthy network, one that has drifted, one that has failed, and one that has expired while in use.
pub(crate) fn fleet() -> User {
    let user = User::new();
    user.run("sandbox seed", 0);
    user.write("blue", "{name: blue, zones: 2, tags: {team: shop}}");
    user.write(
        "green",
        "{name: green, zones: 1, nat: none, region: eu-west-1, tags: {team: data}}",
    );
    user.write("red", "{name: red, zones: 2}");
    user.write("ci", "{name: ci, zones: 2, nat: none, ttl: 1h, account: '210987654321'}");
    user.run("up -f blue --sandbox", 0);
    let green = user.json("up -f green --sandbox", 0);
    user.run("up -f red --sandbox", 1);
    user.run("up -f ci --sandbox", 0);
    user.run("sandbox start-cluster ci", 0);
    let table = green["subnets"][0]["routeTableId"].as_str().unwrap();
    let route = [("RouteTableId", table), ("DestinationCidrBlock", "0.0.0.0/0")];
    user.account().act("eu-west-1", "DeleteRoute", &route).unwrap();
    user.pass_hours(2);
    user.run("sweep --sandbox", 4);
    user.pass_hours(3);
    user
}

#[test]
fn filters_choose_networks_and_the_total_follows() {
    let user = fleet();
    for (words, names) in [
        ("--needs-attention", "ci green red"),
        ("--filter state=failed", "red"),
        ("--filter region=eu-west-1", "green"),
        ("--filter account=210987654321", "ci"),
        ("--filter tag:team", "blue green"),
        ("--filter tag:team=shop --filter tag:team=data", "blue green"),
        ("--filter tag:team --filter region=us-east-1", "blue"),
        ("--filter tag:team=*", ""),
    ] {
        let found = user.json(&format!("list --sandbox {words}"), 0)["networks"].take();
        let found = found.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap());
        assert_eq!(Vec::from_iter(found).join(" "), names, "{words}");
    }
    assert_says(&user.run("list --sandbox", 0).stdout, &["3 need attention. Total: $73.00"]);
    assert_says(&user.run("list --sandbox --filter state=failed", 0).stdout, &["Total: $0.00"]);
    assert_says(&user.run("list --sandbox --filter state=broken", 2).stderr, &["failed, blocked"]);
    assert_says(&user.run("list --sandbox --filter team=shop", 2).stderr, &["tag:KEY"]);

    user.run("down blue --yes --sandbox", 0);
    assert_says(&user.run("list --sandbox --filter state=deleted", 0).stdout, &["blue"]);
}

#[test]
fn drift_shows_from_the_check_that_finds_it_until_one_that_does_not() {
    let (user, outputs) = User::with_blue();
    let status = || user.json("status blue --sandbox", 0);
    assert_eq!(status()["driftCheckedAt"], status()["lastRun"]["endedAt"]);
    let dns = |value| {
        let vpc = outputs["vpcId"].as_str().unwrap();
        let params = [("VpcId", vpc), ("EnableDnsHostnames.Value", value)];
        user.account().act("eu-west-1", "ModifyVpcAttribute", &params).unwrap();
        user.pass_hours(1);
    };
    dns("false");
    user.run("check blue --sandbox", 3);
    let found = status();
    assert_eq!(found["drift"], json!(["vpc: enableDnsHostnames is off"]));
    assert_eq!(found["needsAttention"], true);

    // The sweep's quick look does not read this attribute, and must not report it as mended.
    user.run("sweep --sandbox", 0);
    assert_eq!(status()["drift"], found["drift"]);
    dns("true");
    user.run("sweep --sandbox", 0);
    assert_eq!([&status()["drift"], &status()["needsAttention"]], [&json!([]), &json!(false)]);
    assert!(status()["driftCheckedAt"].as_str() > found["driftCheckedAt"].as_str());
}

#[test]
fn a_teardown_that_is_due_says_what_holds_it_up() {
    let user = User::new();
    user.write("blue", "{name: blue, nat: none, ttl: 1h}");
    user.write("kept", "{name: kept, nat: none, ttl: 1h, protect: true}");
    user.write("live", "{name: live, nat: none, teardown: {withCluster: true}}");
    for name in ["blue", "kept", "live"] {
        user.run(&format!("up -f {name} --sandbox"), 0);
    }
    user.run("sandbox start-cluster live", 0);
    user.run("sweep --sandbox", 0);
    user.pass_hours(2);
    assert_says(
        &user.run("status blue --sandbox", 0).stdout,
        &["ready, down due", "`ttl` ran out"],
    );
    assert_says(&user.run("status kept --sandbox", 0).stdout, &["down blocked", "it is protected"]);
    assert_eq!(user.json("status live --sandbox", 0)["teardownDue"], Value::Null);
}

#[test]
fn the_stored_spec_is_one_that_up_takes() {
    let (user, _) = User::with_blue();
    user.write("stored", &user.run("status blue --spec --sandbox", 0).stdout);
    assert_eq!(user.json("convert -f stored", 0), user.json("convert -f blue.yaml", 0));
    user.run("plan -f stored --detailed-exitcode --sandbox", 0);
}
