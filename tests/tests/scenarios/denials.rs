//! Under a policy with tag conditions, EC2 denies a call on a resource that is too new or gone.

use std::time::Duration;

use serde_json::{Value, json};
use vpcward_model::ErrorKind;
use vpcward_sim::{Effect, Fault};
use vpcward_tests::World;

use crate::{FILE_SYSTEM, assert_fails, minutes};

fn denied_actions(world: &World) -> Vec<String> {
    let calls = world.sim.calls().into_iter();
    calls
        .filter(|it| it.error.as_deref() == Some("UnauthorizedOperation"))
        .map(|it| it.action)
        .collect()
}

/// Denies `action` on every resource that lacks `vpcward:id`, as the stack's roles do.
fn require_our_tag(world: &World, action: &'static str) {
    world.sim.authorize(move |_, accesses| {
        let is_ours = |it: &vpcward_sim::Access| {
            ["aws:ResourceTag/vpcward:id", "ec2:CreateAction"]
                .iter()
                .any(|key| it.context.contains_key(*key))
        };
        accesses.iter().filter(|it| it.action == action).all(is_ours)
    });
}

fn everything(nat: &str, zones: u8) -> Value {
    json!({
        "name": "blue", "nat": nat, "zones": zones, "ipv6": true, "endpoints": ["s3", "sts"],
        "presets": ["cluster-groups"], "fileSystems": [{"id": FILE_SYSTEM}],
    })
}

#[tokio::test(start_paused = true)]
async fn a_resource_that_stays_unseen_for_minutes_is_waited_for() {
    let world = World::seeded();
    world.sim.configure(|settings| {
        settings.tag_conditions = true;
        // Longer than a denial is doubted for, so only the read tells these from real ones.
        settings.read_lag = Duration::from_secs(100)..=Duration::from_secs(200);
    });
    for (nat, zones) in [("per-zone", 2), ("regional", 2), ("regional", 3), ("regional", 2)] {
        world.change(everything(nat, zones)).await.unwrap();
    }
    world.down("blue").await.unwrap();
    world.assert_as_seeded().await;
    let denied = denied_actions(&world);
    for action in
        ["AttachInternetGateway", "AuthorizeSecurityGroupIngress", "ModifySubnetAttribute"]
    {
        assert!(denied.iter().any(|it| it == action), "{action} is not among {denied:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_delete_that_is_sent_again_after_its_reply_was_lost_is_no_obstacle() {
    let deletes = ["DeleteSubnet", "DeleteRouteTable", "DeleteInternetGateway", "DeleteVpc"];
    let world = World::with(|settings| settings.tag_conditions = true);
    world.blue().await;
    minutes(10).await;
    world.sim.configure(|settings| {
        settings.read_lag = Duration::from_secs(30)..=Duration::from_secs(45);
    });
    for action in deletes {
        world.sim.inject(Fault::on(action).effect(Effect::LoseReply));
    }
    world.down("blue").await.unwrap();
    world.assert_as_seeded().await;
    let denied = denied_actions(&world);
    assert!(deletes.iter().all(|action| denied.iter().any(|it| it == action)), "{denied:?}");
}

#[tokio::test(start_paused = true)]
async fn a_real_denial_ends_the_run_within_two_minutes_and_names_the_action() {
    let world = World::default();
    world.sim.authorize(|call, _| call.action != "AttachInternetGateway");
    let start = world.now();
    let words =
        ["UnauthorizedOperation", "Sign in as a role that is allowed ec2:AttachInternetGateway"];
    assert_fails(world.up(json!({"name": "blue"})).await, ErrorKind::Failed, &words);
    let last = world.calls("AttachInternetGateway").pop().unwrap();
    assert!((60..120).contains(&last.at.duration_since(start).as_secs()), "{last:?}");
}

#[tokio::test(start_paused = true)]
async fn a_resource_that_has_lost_our_tag_is_named_with_the_way_out() {
    let world = World::default();
    let subnet = world.blue().await.private_subnet_ids[0].to_string();
    world.act("DeleteTags", &[("ResourceId.1", &subnet), ("Tag.1.Key", "vpcward:id")]);
    let lacks = format!("{subnet} lacks the tag vpcward:id");

    require_our_tag(&world, "ec2:CreateTags");
    assert_fails(
        world.up(json!({"name": "blue"})).await,
        ErrorKind::Failed,
        &[&lacks, "AllowAdoption"],
    );
    require_our_tag(&world, "ec2:DeleteSubnet");
    assert_fails(world.down("blue").await, ErrorKind::Blocked, &[&lacks]);
}
