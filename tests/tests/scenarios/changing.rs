//! An `up` on a network that stands.

use serde_json::json;
use vpcward_model::{ErrorKind, rules::review::Review, spec::Spec};
use vpcward_sim::{Egress, Kind};
use vpcward_tests::World;

use crate::{assert_fails, instance, minutes};

const SURPLUS: [&str; 4] = ["nat/euw1-az2", "nat/euw1-az3", "address/euw1-az2", "address/euw1-az3"];

#[tokio::test(start_paused = true)]
async fn a_spec_that_removes_something_needs_each_slot_allowed() {
    let world = World::default();
    let before = world.blue().await;
    let writes = world.writes().len();
    for allowed in [&[][..], &SURPLUS[..3]] {
        let single = json!({"name": "blue", "nat": "single", "allowRemove": allowed});
        assert_fails(world.up(single).await, ErrorKind::Blocked, &SURPLUS);
    }
    assert_eq!(world.writes().len(), writes);
    assert_eq!(world.state("blue").await.unwrap().network.outputs, Some(before));
}

#[tokio::test(start_paused = true)]
async fn moving_between_nat_modes_leaves_no_moment_without_egress() {
    let world = World::default();
    let before = world.blue().await;
    let is_cut_off = || {
        let mut subnets = before.private_subnet_ids.iter();
        subnets.any(|id| !matches!(world.sim.egress(id.as_str()), Egress::Nat { .. }))
    };
    let changes = async {
        let single = world
            .up(json!({"name": "blue", "nat": "single", "allowRemove": SURPLUS}))
            .await
            .unwrap();
        assert_eq!(single.nat_gateways, before.nat_gateways[..1]);
        world.assert_holds_exactly(&single);
        world.assert_holds_exactly(&world.blue().await);
    };
    tokio::select! {
        () = changes => {}
        () = world.until(is_cut_off) => panic!("a private subnet lost its egress"),
    }
}

#[tokio::test(start_paused = true)]
async fn a_zone_is_removed_only_when_nothing_is_in_it() {
    let world = World::default();
    let before = world.up(json!({"name": "blue", "nat": "none"})).await.unwrap();
    let interface = world
        .create("CreateNetworkInterface", &[("SubnetId", before.private_subnet_ids[2].as_str())]);
    let slots =
        ["subnet/public-euw1-az3", "subnet/private-euw1-az3", "route-table/private-euw1-az3"];
    let smaller = json!({"name": "blue", "nat": "none", "zones": 2, "allowRemove": slots});
    assert_fails(world.up(smaller.clone()).await, ErrorKind::Blocked, &[slots[1], &interface]);

    world.act("DeleteNetworkInterface", &[("NetworkInterfaceId", &interface)]);
    let after = world.up(smaller).await.unwrap();
    assert_eq!(after.subnets, before.subnets[..4]);
    world.assert_holds_exactly(&after);
}

#[tokio::test(start_paused = true)]
async fn turning_nat_off_takes_its_routes_too() {
    let world = World::default();
    world.up(json!({"name": "blue", "nat": "single"})).await.unwrap();
    let none =
        json!({"name": "blue", "nat": "none", "allowRemove": ["nat/euw1-az1", "address/euw1-az1"]});
    world.assert_holds_exactly(&world.up(none).await.unwrap());
}

#[tokio::test(start_paused = true)]
async fn a_network_keeps_its_region_and_cidr() {
    let world = World::default();
    let spec = json!({"name": "blue", "region": "us-east-1", "nat": "none"});
    let before = world.up(spec).await.unwrap();
    let moved = world.up(json!({"name": "blue", "region": "eu-west-1", "nat": "none"})).await;
    assert_fails(moved, ErrorKind::Invalid, &["`region`", "expected us-east-1"]);
    let resized = world.up(json!({"name": "blue", "cidr": "10.1.0.0/16", "nat": "none"})).await;
    assert_fails(resized, ErrorKind::Invalid, &["`cidr`", "expected 10.0.0.0/16"]);
    assert_eq!(world.up(json!({"name": "blue", "nat": "none"})).await.unwrap(), before);
}

#[tokio::test(start_paused = true)]
async fn tags_follow_the_spec_and_other_peoples_stay() {
    let world = World::default();
    let spec = |tags| json!({"name": "blue", "nat": "none", "zones": 1, "tags": tags});
    let vpc = world.up(spec(json!({"kept": "1", "dropped": "1"}))).await.unwrap().vpc_id;
    world.act(
        "CreateTags",
        &[("ResourceId.1", vpc.as_str()), ("Tag.1.Key", "theirs"), ("Tag.1.Value", "1")],
    );
    world.act("DeleteTags", &[("ResourceId.1", vpc.as_str()), ("Tag.1.Key", "vpcward:id")]);

    let id = world.up(spec(json!({"kept": "2"}))).await.unwrap().network_id;
    let tags = world.all(Kind::Vpc).remove(0).tags;
    let values =
        ["kept", "dropped", "theirs", "vpcward:id"].map(|key| tags.get(key).map(String::as_str));
    assert_eq!(values, [Some("2"), None, Some("1"), Some(id.as_str())]);
}

#[tokio::test(start_paused = true)]
async fn what_people_deleted_or_rewired_is_repaired() {
    let world = World::default();
    let before = world.blue().await;
    minutes(10).await;
    let [public, private, _, second, _, third] = &before.subnets[..] else { panic!() };
    let anywhere = ("DestinationCidrBlock", "0.0.0.0/0");
    world.act("DeleteRoute", &[("RouteTableId", public.route_table_id.as_str()), anywhere]);
    let wrong = ("NatGatewayId", before.nat_gateways[2].id.as_str());
    world
        .act("ReplaceRoute", &[("RouteTableId", private.route_table_id.as_str()), anywhere, wrong]);
    world.act("DeleteSubnet", &[("SubnetId", second.id.as_str())]);
    world.act("DeleteSubnet", &[("SubnetId", third.id.as_str())]);
    world.act("DeleteRouteTable", &[("RouteTableId", third.route_table_id.as_str())]);

    let after = world.blue().await;
    assert_eq!((&after.nat_gateways, after.subnets[3].cidr), (&before.nat_gateways, second.cidr));
    world.assert_holds_exactly(&after);
}

#[tokio::test(start_paused = true)]
async fn a_gateway_is_not_removed_from_under_its_users() {
    let world = World::default();
    let before = world.blue().await;
    let table = world.create("CreateRouteTable", &[("VpcId", before.vpc_id.as_str())]);
    let gateway = ("NatGatewayId", before.nat_gateways[1].id.as_str());
    world.act(
        "CreateRoute",
        &[("RouteTableId", &table), ("DestinationCidrBlock", "0.0.0.0/0"), gateway],
    );
    let tenant = instance(&world, &before.private_subnet_ids[2]);
    let single = json!({"name": "blue", "nat": "single", "allowRemove": SURPLUS});
    assert_fails(world.up(single.clone()).await, ErrorKind::Blocked, &[SURPLUS[0], &table]);

    world.act("DeleteRouteTable", &[("RouteTableId", &table)]);
    let after = world.up(single).await.unwrap();
    let none =
        json!({"name": "blue", "nat": "none", "allowRemove": ["nat/euw1-az1", "address/euw1-az1"]});
    assert_fails(world.up(none).await, ErrorKind::Blocked, &["nat/euw1-az1", &tenant]);
    world.assert_works(&after);
}

#[tokio::test(start_paused = true)]
async fn new_cidrs_go_around_other_peoples_subnets() {
    let world = World::default();
    let vpc = world.up(json!({"name": "blue", "nat": "none", "zones": 1})).await.unwrap().vpc_id;
    let theirs =
        world.create("CreateSubnet", &[("VpcId", vpc.as_str()), ("CidrBlock", "10.0.32.0/24")]);
    let grown = world.up(json!({"name": "blue", "nat": "none", "zones": 2})).await.unwrap();
    assert_eq!(grown.subnets[3].cidr.to_string(), "10.0.64.0/19");

    let subnets = json!([{"zone": "euw1-az3", "role": "private", "cidr": "10.0.32.0/20"}]);
    let clash = world.up(json!({"name": "blue", "nat": "none", "subnets": subnets})).await;
    assert_fails(clash, ErrorKind::Blocked, &[&theirs, "10.0.32.0/24"]);
}

#[tokio::test(start_paused = true)]
async fn a_run_with_a_plans_digest_does_that_or_nothing() {
    let world = World::default();
    let digest = async |spec: &serde_json::Value| {
        let (state, now) = (world.state("blue").await, world.now());
        let proposal = world.context().propose(Spec::from_json(spec).unwrap(), state.as_ref());
        let proposal = proposal.await.unwrap();
        let after = proposal.foreseen(now);
        let seen = vpcward_functions::observe(&proposal.cloud, &after).await.unwrap();
        let (before, last_run) = (proposal.before.as_ref(), state.as_ref().map(|it| &it.run.id));
        let review = Review::new(before, &after, &seen, &proposal.removals, last_run, now);
        let mut request = spec.clone();
        request["planDigest"] = json!(review.plan_digest);
        request
    };
    let mut first = digest(&json!({"name": "blue", "zones": 1})).await;
    let outputs = world.up(first.clone()).await.unwrap();
    first["name"] = json!("red");
    assert_fails(world.up(first).await, ErrorKind::Blocked, &["out of date"]);

    let spec = json!({"name": "blue", "zones": 1, "endpoints": ["s3"]});
    let approved = digest(&spec).await;
    world.tag(outputs.vpc_id.as_str(), "Name", "theirs");
    minutes(6).await;
    let writes = world.writes().len();
    assert_fails(world.up(approved).await, ErrorKind::Blocked, &["out of date"]);
    assert_eq!(world.writes().len(), writes);
    assert_eq!(world.up(digest(&spec).await).await.unwrap().endpoint_ids.len(), 1);
}
