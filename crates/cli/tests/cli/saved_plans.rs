//! `plan --out` and `up --plan`.

use std::fs;

use crate::user::{User, assert_says};

/// With the network `blue`, and a saved plan that removes one of its two NAT gateways.
fn with_plan() -> (User, serde_json::Value) {
    let user = User::new();
    user.write("old", "{name: blue, zones: 2}");
    user.write("new", "{name: blue, zones: 2, nat: single}");
    let outputs = user.json("up -f old --sandbox", 0);
    user.run("plan -f new --out saved --sandbox", 0);
    (user, outputs)
}

#[test]
fn a_saved_plan_is_applied_once_without_its_spec_and_without_a_question() {
    let (user, _) = with_plan();
    fs::remove_file(user.path("new")).unwrap();
    // As a Windows pipeline passes it on.
    let text = fs::read_to_string(user.path("saved")).unwrap();
    user.write("saved", &format!("\u{feff}{}", text.replace('\n', "\r\n")));
    let outputs = user.json("up --plan saved --sandbox", 0);
    assert_eq!(outputs["natGateways"].as_array().unwrap().len(), 1);
    let again = user.run("up --plan saved --sandbox", 4).stderr;
    assert_says(&again, &["out of date", "no longer needed: - nat/use1-az2"]);
}

#[test]
fn a_saved_plan_is_refused_once_anything_has_changed() {
    let (planned, outputs) = with_plan();
    let refused_after = |change: &dyn Fn(&User), words: &str| {
        let user = planned.double();
        change(&user);
        user.pass_hours(1);
        let before = user.inventory();
        assert_says(&user.run("up --plan saved --yes --sandbox", 4).stderr, &[words]);
        assert_eq!(user.inventory(), before);
    };
    let table = outputs["subnets"][0]["routeTableId"].as_str().unwrap();
    let route = [("RouteTableId", table), ("DestinationCidrBlock", "0.0.0.0/0")];
    refused_after(
        &|user| _ = user.account().act("us-east-1", "DeleteRoute", &route).unwrap(),
        "needed now: ~ route-table/public",
    );
    refused_after(
        &|user| {
            user.write("other", "{name: blue, zones: 2, ttl: 8h}");
            user.run("up -f other --sandbox", 0);
        },
        "needed now: ~ ttl: 8h -> none",
    );
    refused_after(&|user| _ = user.run("down blue --yes --sandbox", 0), "on a new network");
    refused_after(
        &|user| {
            user.run("down blue --yes --sandbox", 0);
            user.run("up -f old --sandbox", 0);
        },
        outputs["networkId"].as_str().unwrap(),
    );
    refused_after(
        &|user| {
            let text = fs::read_to_string(user.path("saved")).unwrap();
            user.write("saved", &text.replace("\"single\"", "\"none\""));
        },
        "needed now: - nat/use1-az1",
    );
}

#[test]
fn a_plan_for_a_new_network_holds_for_its_region_alone() {
    let user = User::new();
    user.write("blue", "{name: blue, nat: none}");
    user.run("plan -f blue --out saved --sandbox --region eu-west-1", 0);
    assert_says(
        &user.run("up --plan saved --sandbox", 4).stderr,
        &["in eu-west-1", "in us-east-1"],
    );
    user.run("up --plan saved --sandbox --region eu-west-1", 0);
}

#[test]
fn a_spec_and_a_plan_are_not_taken_for_each_other() {
    let (user, _) = with_plan();
    user.run("plan -f old --out saved --sandbox", 0);
    assert_says(&user.run("plan -f new --out new --sandbox", 2).stderr, &["left as it is"]);
    user.run("convert -f new", 0);
    assert_says(&user.run("up --plan new --sandbox", 2).stderr, &["new: this is not a plan"]);
    user.run("up --plan saved -f new --sandbox", 2);
    user.write("saved", r#"{"vpcwardPlan": 2}"#);
    assert_says(&user.run("up --plan saved --sandbox", 2).stderr, &["upgrade vpcward"]);
}

#[test]
fn a_plan_is_not_applied_again_when_the_network_has_come_back_to_where_it_was() {
    let user = User::new();
    user.write("on", "{name: blue, nat: none, protect: true}");
    user.write("off", "{name: blue, nat: none, protect: false}");
    for words in [
        "plan -f off --out build",
        "up --plan build",
        "up -f on",
        "plan -f off --out lift",
        "up --plan lift",
        "up -f on",
    ] {
        user.run(&format!("{words} --sandbox"), 0);
    }
    user.run("up --plan lift --sandbox", 4);
    user.run("up -f off --sandbox", 0);
    user.run("down blue --yes --sandbox", 0);
    user.pass_hours(1);
    user.run("up --plan build --sandbox", 4);
}

#[test]
fn renewing_a_ttl_that_has_run_out_is_a_change() {
    let user = User::new();
    user.write("blue", "{name: blue, nat: none, ttl: 1h}");
    user.run("up -f blue --sandbox", 0);
    user.run("plan -f blue --out early --detailed-exitcode --sandbox", 0);
    user.pass_hours(2);
    user.run("plan -f blue --detailed-exitcode --sandbox", 3);
    assert_says(&user.run("up --plan early --sandbox", 4).stderr, &["expiry: due -> in 1h"]);
}
