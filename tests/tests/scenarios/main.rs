//! The shipped state machines and the real steps, SDK and ledger code, on the simulator.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod building;
mod changing;
mod definitions;
mod interruptions;
mod leftovers;
mod lost_creates;
mod nat_gateways;
mod occupants;
mod ownership;
mod quotas;
mod rival_runs;
mod storms;

use std::time::Duration;

use vpcward_model::{Error, ErrorKind, ResourceId};
use vpcward_sim::Effect;
use vpcward_tests::World;

fn refusal(code: &str) -> Effect {
    Effect::Refuse { status: 400, code: code.to_owned() }
}

/// A group in `vpc` with one tag.
fn security_group(world: &World, vpc: &str, name: &str, (key, value): (&str, &str)) -> String {
    let id = world.create(
        "CreateSecurityGroup",
        &[("VpcId", vpc), ("GroupName", name), ("GroupDescription", name)],
    );
    tag(world, &id, key, value);
    id
}

fn tag(world: &World, id: &str, key: &str, value: &str) {
    world.act("CreateTags", &[("ResourceId.1", id), ("Tag.1.Key", key), ("Tag.1.Value", value)]);
}

/// Gives `group` a rule that cites `peer`.
fn admit(world: &World, group: &str, peer: &str) {
    let rule = [
        ("GroupId", group),
        ("IpPermissions.1.IpProtocol", "-1"),
        ("IpPermissions.1.Groups.1.GroupId", peer),
    ];
    world.act("AuthorizeSecurityGroupIngress", &rule);
}

fn instance(world: &World, subnet: &ResourceId) -> String {
    let params = [
        ("ImageId", "ami-0123456789abcdef0"),
        ("MinCount", "1"),
        ("MaxCount", "1"),
        ("SubnetId", subnet.as_str()),
    ];
    world.create("RunInstances", &params)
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
