//! A new spec after a run that stopped half way, and changes that reach further than they seem to.

use serde_json::{Value, json};
use vpcward_model::{ErrorKind, Slot};
use vpcward_sim::{Effect, Fault, Kind};
use vpcward_tests::World;

use crate::{ADDRESSES, TRANSIT_GATEWAY, VPC, assert_fails, group_id, instance, minutes};

/// Has `spec` accepted, and its run end before anything is removed.
async fn begin(world: &World, mut spec: Value) {
    spec["routes"] = json!([{"to": "10.99.0.0/16", "via": TRANSIT_GATEWAY}]);
    assert_fails(world.change(spec).await, ErrorKind::Blocked, &["is not attached"]);
    minutes(6).await;
}

#[tokio::test(start_paused = true)]
async fn a_gateway_that_was_never_removed_keeps_its_borrowed_address() {
    let world = World::seeded();
    let spec = json!({"name": "blue", "zones": 2, "addresses": ADDRESSES});
    let before = world.up(spec.clone()).await.unwrap();
    begin(&world, json!({"name": "blue", "zones": 2, "nat": "none"})).await;
    assert_fails(
        world.change(json!({"name": "blue", "zones": 2})).await,
        ErrorKind::Invalid,
        &["must keep"],
    );
    assert_eq!(world.change(spec).await.unwrap(), before);
}

#[tokio::test(start_paused = true)]
async fn a_gateway_that_was_never_removed_keeps_its_subnet() {
    let world = World::seeded();
    let spec = |public: &str, nat: &str| {
        let subnets = json!([{"zone": "euw1-az1", "role": "public", "name": public}, {"zone": "euw1-az1", "role": "private"}]);
        json!({"name": "blue", "nat": nat, "subnets": subnets})
    };
    let before = world.up(spec("a", "single")).await.unwrap();
    begin(&world, spec("b", "none")).await;
    assert_fails(
        world.change(spec("b", "single")).await,
        ErrorKind::Invalid,
        &["must keep the public subnet a"],
    );
    assert_eq!(world.change(spec("a", "single")).await.unwrap(), before);
}

#[tokio::test(start_paused = true)]
async fn the_cidr_of_a_subnet_that_was_never_recorded_is_not_given_to_another() {
    let world = World::default();
    let spec = |zone: &str| json!({"name": "blue", "internetGateway": false, "zones": [zone]});
    world.sim.inject(Fault::on("CreateSubnet").effect(Effect::LoseReply));
    world.kill(world.up(spec("euw1-az1")), || !world.all(Kind::Subnet).is_empty()).await;
    minutes(10).await;
    world.assert_holds_exactly(&world.change(spec("euw1-az2")).await.unwrap());
}

#[tokio::test(start_paused = true)]
async fn dropping_a_route_or_open_egress_needs_confirming_and_spares_a_live_node() {
    let world = World::seeded();
    let spec = |routes: Value, group: Value| json!({"name": "blue", "vpc": VPC, "zones": 1, "nat": "none", "routes": routes, "securityGroups": {"a": group}});
    let out = || json!([{"to": "0.0.0.0/0", "via": TRANSIT_GATEWAY, "from": "private"}]);
    let outputs = world.up(spec(out(), json!({}))).await.unwrap();
    let node = instance(&world, &outputs.private_subnet_ids[0]);
    minutes(1).await;

    let route = "route/private-euw1-az1/0.0.0.0/0";
    assert_fails(
        world.up(spec(out(), json!({"egress": []}))).await,
        ErrorKind::Blocked,
        &["rule/a/out/all/0.0.0.0/0"],
    );
    assert_fails(
        world.up(spec(json!([]), json!({}))).await,
        ErrorKind::Blocked,
        &[route, "allowRemove"],
    );
    assert_fails(
        world.change(spec(json!([]), json!({}))).await,
        ErrorKind::Blocked,
        &[route, &node],
    );
}

#[tokio::test(start_paused = true)]
async fn somebody_elses_subnet_on_our_table_keeps_its_way_out() {
    let world = World::default();
    let outputs = world.up(json!({"name": "blue", "zones": 2})).await.unwrap();
    let subnet = world.create(
        "CreateSubnet",
        &[("VpcId", outputs.vpc_id.as_str()), ("CidrBlock", "10.0.200.0/24")],
    );
    let table = outputs.subnets[3].route_table_id.as_str();
    world.act("AssociateRouteTable", &[("RouteTableId", table), ("SubnetId", &subnet)]);
    let node = instance(&world, &subnet.as_str().into());
    minutes(1).await;
    assert_fails(
        world.change(json!({"name": "blue", "zones": 2, "nat": "none"})).await,
        ErrorKind::Blocked,
        &[&node],
    );
    assert_fails(
        world.change(json!({"name": "blue", "zones": 1})).await,
        ErrorKind::Blocked,
        &[&subnet],
    );
}

#[tokio::test(start_paused = true)]
async fn a_neighbour_that_has_made_nothing_or_only_references_a_group_still_counts() {
    let world = World::default();
    let blue =
        world.up(json!({"name": "blue", "zones": 1, "securityGroups": {"a": {}}})).await.unwrap();
    world
        .up(json!({"name": "red", "subnets": [{"id": blue.private_subnet_ids[0]}]}))
        .await
        .unwrap();
    assert_fails(world.down("blue").await, ErrorKind::Blocked, &["red has borrowed"]);

    let world = World::seeded();
    let spec = |name: &str, group| json!({"name": name, "vpc": VPC, "zones": 1, "securityGroups": {"a": group}});
    let blue = world.up(spec("blue", json!({}))).await.unwrap();
    world
        .up(spec("red", json!({"ingress": [{"ports": 80, "from": group_id(&blue, "a")}]})))
        .await
        .unwrap();
    assert_fails(world.down("blue").await, ErrorKind::Blocked, &["red has borrowed"]);
    world.assert_works(&blue);
}

#[tokio::test(start_paused = true)]
async fn a_neighbours_ipv6_cidrs_are_not_handed_out_and_a_cidr_is_not_resized() {
    let world = World::default();
    let spec = |zones: u8, range: &str| json!({"name": "blue", "ipv6": true, "nat": "none", "zones": zones, "secondaryCidrs": [range]});
    let blue = world.up(spec(1, "100.64.0.0/17")).await.unwrap();
    world
        .up(json!({"name": "red", "vpc": blue.vpc_id, "ipv6": true, "nat": "none", "zones": 1}))
        .await
        .unwrap();
    minutes(1).await;
    world.up(spec(2, "100.64.0.0/17")).await.unwrap();
    assert_fails(
        world.change(spec(2, "100.64.0.0/16")).await,
        ErrorKind::Invalid,
        &["cannot be resized"],
    );
}

#[tokio::test(start_paused = true)]
async fn a_borrowed_endpoint_that_our_pods_cannot_reach_is_pointed_out() {
    let world = World::seeded();
    let mut spec =
        json!({"name": "blue", "vpc": VPC, "zones": 1, "nat": "none", "endpoints": ["sts"]});
    world.up(spec.clone()).await.unwrap();
    (spec["name"], spec["secondaryCidrs"], spec["podSubnets"]) =
        ("red".into(), json!(["100.64.0.0/16"]), true.into());
    world.up(spec).await.unwrap();
    let red = world.state("red").await.unwrap();
    assert!(red.network.plan.borrowed.contains_key(&"endpoint/sts".parse::<Slot>().unwrap()));
    assert!(
        red.warnings().concat().contains("HTTPS (TCP 443) from 100.64.0.0/19"),
        "{:?}",
        red.warnings()
    );
}

#[tokio::test(start_paused = true)]
async fn a_rule_that_was_widened_in_place_is_replaced() {
    let world = World::default();
    let spec = json!({"name": "blue", "zones": 1, "nat": "none", "securityGroups": {"a": {"ingress": [{"ports": 22, "from": "vpc"}]}}});
    let outputs = world.up(spec.clone()).await.unwrap();
    let (group, before) = (group_id(&outputs, "a"), crate::rules(&world, group_id(&outputs, "a")));
    let state = world.state("blue").await.unwrap();
    let rule = state.resource(&"rule/a/in/tcp:22/10.0.0.0/16".parse().unwrap()).unwrap();
    let admit = |range| {
        let edit =
            [("IpProtocol", "tcp"), ("FromPort", "22"), ("ToPort", "22"), ("CidrIpv4", range)].map(
                |(key, value)| (format!("SecurityGroupRule.1.SecurityGroupRule.{key}"), value),
            );
        let mut call = vec![
            ("GroupId", group.as_str()),
            ("SecurityGroupRule.1.SecurityGroupRuleId", rule.as_str()),
        ];
        call.extend(edit.iter().map(|(key, value)| (key.as_str(), *value)));
        world.act("ModifySecurityGroupRules", &call);
    };

    // An edit that is undone before a replacement has been made leaves the same rule in the slot.
    admit("0.0.0.0/0");
    minutes(1).await;
    let denied = Effect::Refuse { status: 403, code: "UnauthorizedOperation".into() };
    world.sim.inject(Fault::on("AuthorizeSecurityGroupIngress").always().effect(denied));
    world.up(spec.clone()).await.unwrap_err();
    world.sim.clear_faults();
    admit("10.0.0.0/16");
    minutes(10).await;
    world.up(spec.clone()).await.unwrap();

    admit("0.0.0.0/0");
    assert_eq!(world.drift("blue").await, ["rule/a/in/tcp:22/10.0.0.0/16 Missing"]);
    world.up(spec).await.unwrap();
    assert_eq!(crate::rules(&world, group), before);
}

#[tokio::test(start_paused = true)]
async fn a_change_of_tags_reaches_every_kind_of_resource() {
    let world = World::seeded();
    let spec = |tags: Value| json!({"name": "blue", "zones": 2, "ipv6": true, "endpoints": ["sts"], "tags": tags, "teardown": {"addresses": "retain"}});
    world.up(spec(json!({"old": "1"}))).await.unwrap();
    world.up(spec(json!({"new": "1"}))).await.unwrap();
    let all = json!(world.sim.inventory()).to_string();
    assert!(
        !all.contains("\"old\"") && all.matches("\"new\"").count() == 17,
        "{}",
        all.matches("\"new\"").count()
    );

    let mut single = spec(json!({}));
    single["nat"] = "single".into();
    world.change(single).await.unwrap();
    assert_eq!(
        world
            .all(Kind::Address)
            .iter()
            .filter(|item| !item.tags.contains_key("vpcward:id"))
            .count(),
        3
    );
}

#[tokio::test(start_paused = true)]
async fn a_delete_that_aws_refuses_with_nothing_in_the_way_is_looked_into_and_asked_for_again() {
    let world = World::default();
    world.up(json!({"name": "blue", "zones": 1, "ipv6": true})).await.unwrap();
    for action in [
        "DeleteSubnet",
        "DeleteRouteTable",
        "DisassociateVpcCidrBlock",
        "DeleteInternetGateway",
        "DeleteVpc",
    ] {
        world.sim.inject(Fault::on(action).effect(crate::refusal("DependencyViolation")));
    }
    world.down("blue").await.unwrap();
    assert_eq!(world.sim.pending_faults(), 0);
    world.assert_empty().await;
}

#[tokio::test(start_paused = true)]
async fn repair_restores_a_route_to_the_old_gateway_while_the_new_one_cannot_be_had() {
    for nat in ["per-zone", "regional"] {
        let world = World::with(|settings| settings.quotas.addresses = 1);
        let spec = |nat: &str| json!({"name": "blue", "zones": 2, "nat": nat, "drift": "repair"});
        let outputs = world.up(spec("single")).await.unwrap();
        world.change(spec(nat)).await.unwrap_err();
        let table = &outputs.subnets[3].route_table_id;
        let default = [("RouteTableId", table.as_str()), ("DestinationCidrBlock", "0.0.0.0/0")];
        world.act("DeleteRoute", &default);
        minutes(10).await;
        world.sweep().await.remove(0).unwrap_err();
        let gateway = outputs.nat_gateways[0].id.to_string();
        assert_eq!(crate::route(&world, table, "0.0.0.0/0"), Some(gateway));
    }
}
