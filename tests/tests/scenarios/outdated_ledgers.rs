//! A ledger that is older than its network, as after a CI cache or a table has been restored.

use serde_json::{Value, json};
use vpcward_functions::Sweep;
use vpcward_model::{ErrorKind, record::Outputs};
use vpcward_sim::{Effect, Fault, Kind};
use vpcward_tests::World;

use crate::{FILE_SYSTEM, GROUP, VPC, assert_fails, instance, minutes, refusal};

fn zones(count: usize) -> Value {
    json!({"name": "blue", "zones": count})
}

/// Builds `old`, then `new`, and puts the ledger back to what it was between the two.
async fn outdated(world: &World, old: Value, new: Value) -> Outputs {
    world.up(old).await.unwrap();
    let backup = world.store.backup().await;
    let outputs = world.change(new).await.unwrap();
    world.store.restore(&backup).await;
    outputs
}

fn creates(world: &World) -> usize {
    let is_create = |action: &str| {
        ["Create", "Allocate", "Authorize"].iter().any(|verb| action.starts_with(verb))
    };
    world.writes().iter().filter(|call| is_create(&call.action)).count()
}

#[tokio::test(start_paused = true)]
async fn down_takes_back_and_deletes_the_zones_that_were_added_since() {
    let world = World::default();
    let outputs = outdated(&world, zones(1), zones(3)).await;
    let receipt = world.down("blue").await.unwrap();
    assert!(receipt.deleted.iter().any(|line| line.id == outputs.nat_gateways[2].allocation_id));
    assert_eq!(receipt.kept, []);
    world.assert_empty().await;
}

#[tokio::test(start_paused = true)]
async fn up_takes_back_every_kind_and_builds_nothing_twice() {
    let world = World::seeded();
    let new = json!({
        "name": "blue", "zones": 2, "ipv6": true, "presets": ["cluster-groups"], "podSubnets": true,
        "secondaryCidrs": ["100.64.0.0/16"], "endpoints": ["s3", "sts"],
        "fileSystems": [{"id": FILE_SYSTEM}],
    });
    let outputs = outdated(&world, zones(1), new.clone()).await;
    let before = creates(&world);
    assert_eq!(world.up(new).await.unwrap(), outputs);
    assert_eq!(creates(&world), before);
    assert!(world.state("blue").await.unwrap().warnings()[0].contains("out of date"));
    world.down("blue").await.unwrap();
    world.assert_empty().await;
}

#[tokio::test(start_paused = true)]
async fn going_back_to_the_ledgers_own_spec_is_a_removal_that_minds_nodes() {
    let world = World::default();
    let outputs = outdated(&world, zones(1), zones(2)).await;
    assert_fails(world.up(zones(1)).await, ErrorKind::Blocked, &["would remove", "nat/euw1-az2"]);
    let node = instance(&world, &outputs.private_subnet_ids[1]);
    minutes(1).await;
    assert_fails(world.change(zones(1)).await, ErrorKind::Blocked, &[&node]);
    world.act("TerminateInstances", &[("InstanceId.1", &node)]);
    minutes(10).await;
    world.assert_holds_exactly(&world.change(zones(1)).await.unwrap());
}

#[tokio::test(start_paused = true)]
async fn a_gateway_that_was_replaced_since_is_found_in_its_slot() {
    let world = World::default();
    let first = world.up(zones(1)).await.unwrap();
    let backup = world.store.backup().await;
    world.act("DeleteNatGateway", &[("NatGatewayId", first.nat_gateways[0].id.as_str())]);
    minutes(6).await;
    let repaired = world.up(zones(1)).await.unwrap();
    world.store.restore(&backup).await;
    assert_eq!(world.up(zones(1)).await.unwrap(), repaired);
    world.assert_holds_exactly(&repaired);
}

#[tokio::test(start_paused = true)]
async fn rules_that_were_added_to_a_borrowed_group_since_go_too() {
    let world = World::seeded();
    let borrowing = json!({"name": "blue", "subnets": [{"id": crate::PRIVATE[0]}], "vpc": VPC});
    let mut with_rule = borrowing.clone();
    with_rule["securityGroups"] =
        json!({"lent": {"id": GROUP, "ingress": [{"ports": 443, "from": "192.0.2.0/24"}]}});
    outdated(&world, borrowing, with_rule).await;
    minutes(1).await;
    assert_eq!(world.down("blue").await.unwrap().deleted.len(), 1);
    world.assert_empty().await;
}

#[tokio::test(start_paused = true)]
async fn a_copy_of_a_later_resources_tags_is_never_taken_for_it() {
    let world = World::default();
    let outputs = outdated(&world, zones(1), zones(2)).await;
    let theirs = world.create("AllocateAddress", &[]);
    for (key, value) in &world.item(&outputs.nat_gateways[1].allocation_id).tags {
        world.tag(&theirs, key, value);
    }
    let receipt = world.down("blue").await.unwrap();
    assert_eq!(receipt.kept[0].id.as_str(), theirs);
    assert_eq!(Vec::from_iter(world.sim.inventory().into_iter().map(|item| item.id)), [theirs]);
}

#[tokio::test(start_paused = true)]
async fn what_only_its_tags_speak_for_is_named_until_a_person_recovers_it() {
    let world = World::default();
    let id = world.up(zones(1)).await.unwrap().network_id;
    let backup = world.store.backup().await;
    world.kill(world.up(zones(2)), || world.all(Kind::Address).len() == 2).await;
    world.store.restore(&backup).await;
    minutes(1).await;
    let addresses = world.all(Kind::Address);
    let loose = addresses.iter().find(|item| item.tags["vpcward:slot"].ends_with("az2")).unwrap();

    let (writes, hint) = (world.writes().len(), format!("vpcward recover {id}"));
    assert_fails(world.down("blue").await, ErrorKind::Blocked, &[&loose.id, &hint]);
    assert_fails(world.up(zones(2)).await, ErrorKind::Blocked, &[&loose.id, &hint]);
    assert_eq!(world.writes().len(), writes);

    world.context().recover(&id, None).await.unwrap();
    assert_eq!(world.up(zones(2)).await.unwrap().nat_gateways[1].allocation_id.as_str(), loose.id);
    assert_fails(world.context().recover(&id, None).await, ErrorKind::Invalid, &["has not lost"]);
    world.down("blue").await.unwrap();
    world.assert_empty().await;
}

#[tokio::test(start_paused = true)]
async fn a_network_that_was_made_again_since_is_named_and_can_be_recovered() {
    for is_copied_after_down in [false, true] {
        let world = World::default();
        world.up(zones(1)).await.unwrap();
        let before = world.store.backup().await;
        world.down("blue").await.unwrap();
        let after = world.store.backup().await;
        let again = world.up(zones(1)).await.unwrap();
        world.store.restore(if is_copied_after_down { &after } else { &before }).await;

        let writes = world.writes().len();
        let words = [again.vpc_id.as_str(), &format!("vpcward recover {}", again.network_id)];
        assert_fails(world.down("blue").await, ErrorKind::Blocked, &words);
        assert_fails(world.up(zones(1)).await, ErrorKind::Blocked, &words);
        assert_eq!(world.writes().len(), writes);

        world.context().recover(&again.network_id, None).await.unwrap();
        assert_eq!(world.up(zones(1)).await.unwrap(), again);
        assert_eq!(world.context().ledger.all().await.unwrap().len(), 1);
        world.down("blue").await.unwrap();
        world.assert_empty().await;
    }
}

#[tokio::test(start_paused = true)]
async fn nothing_unattended_acts_on_an_outdated_ledger_and_the_sweep_reports_it() {
    let world = World::default();
    let expiring = json!({"name": "blue", "zones": 1, "ttl": "1h"});
    let outputs = outdated(&world, expiring, zones(2)).await;
    minutes(70).await;
    let writes = world.writes().len();
    assert_fails(world.sweep().await.remove(0), ErrorKind::Blocked, &["out of date"]);
    assert_eq!(world.writes().len(), writes);
    let orphans = Sweep::default().run(world.context()).await.unwrap().orphans;
    assert!(orphans.iter().any(|orphan| orphan.id == outputs.nat_gateways[1].id));
}

#[tokio::test(start_paused = true)]
async fn a_role_without_describe_tags_finds_the_same() {
    let world = World::default();
    world.sim.inject(Fault::on("DescribeTags").always().effect(refusal("UnauthorizedOperation")));
    outdated(&world, zones(1), zones(2)).await;
    world.down("blue").await.unwrap();
    world.assert_empty().await;
}

#[tokio::test(start_paused = true)]
async fn repair_does_not_bring_back_a_network_that_was_torn_down_since() {
    let world = World::default();
    world.up(json!({"name": "blue", "zones": 1, "drift": "repair"})).await.unwrap();
    let backup = world.store.backup().await;
    world.down("blue").await.unwrap();
    world.store.restore(&backup).await;
    minutes(70).await;
    assert_fails(world.sweep().await.remove(0), ErrorKind::Blocked, &["nothing of blue exists"]);
    assert!(world.sim.inventory().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_neighbour_that_has_borrowed_since_keeps_its_way_out() {
    let world = World::default();
    let blue = world.up(zones(1)).await.unwrap();
    let backup = world.store.backup().await;
    let subnets = json!([{"id": blue.private_subnet_ids[0]}]);
    let red = json!({"name": "red", "subnets": subnets, "securityGroups": {"a": {}}});
    let red = world.up(red).await.unwrap();
    world.store.restore(&backup).await;
    minutes(1).await;
    let (writes, hint) = (world.writes().len(), format!("vpcward recover {}", red.network_id));
    assert_fails(world.down("blue").await, ErrorKind::Blocked, &[&hint]);
    assert_eq!(world.writes().len(), writes);
}

#[tokio::test(start_paused = true)]
async fn a_ledger_that_was_copied_before_it_had_the_vpcs_id_takes_back_what_is_in_that_vpc() {
    let world = World::default();
    world.sim.inject(Fault::on("CreateVpc").effect(Effect::LoseReply));
    world.kill(world.up(zones(1)), || !world.all(Kind::Vpc).is_empty()).await;
    let backup = world.store.backup().await;
    let spec = json!({"name": "blue", "zones": 1, "internetGateway": false});
    world.change(spec).await.unwrap();
    world.store.restore(&backup).await;
    minutes(10).await;
    world.down("blue").await.unwrap();
    world.assert_empty().await;
}

#[tokio::test(start_paused = true)]
async fn an_association_with_a_deleted_subnet_that_the_ledger_never_knew_is_no_user() {
    let world = World::with(|settings| settings.unverified.association_outlives_subnet = true);
    let spec = |zones: u8| json!({"name": "blue", "zones": zones, "internetGateway": false});
    let outputs = outdated(&world, spec(1), spec(2)).await;
    world.act("DeleteSubnet", &[("SubnetId", outputs.private_subnet_ids[1].as_str())]);
    minutes(10).await;
    world.assert_holds_exactly(&world.change(spec(1)).await.unwrap());
}

#[tokio::test(start_paused = true)]
async fn subnets_keep_the_ipv6_cidrs_that_they_have_been_given_since() {
    let world = World::default();
    let spec = |zones: &[&str], ipv6: bool| json!({"name": "blue", "nat": "none", "zones": zones, "ipv6": ipv6});
    let (old, new) = (["euw1-az1", "euw1-az2"], ["euw1-az2", "euw1-az1"]);
    let before = outdated(&world, spec(&old, false), spec(&new, true)).await;
    minutes(10).await;
    let after = world.up(spec(&["euw1-az3", "euw1-az1", "euw1-az2"], true)).await.unwrap();
    assert!(before.subnets.iter().all(|subnet| after.subnets.contains(subnet)));
}

#[tokio::test(start_paused = true)]
async fn a_cidr_that_was_removed_and_added_again_since_is_used_as_it_is() {
    let world = World::default();
    let pods = json!({"name": "blue", "zones": 1, "podSubnets": true, "secondaryCidrs": ["100.64.0.0/16"]});
    world.up(pods.clone()).await.unwrap();
    let backup = world.store.backup().await;
    world.change(zones(1)).await.unwrap();
    minutes(10).await;
    let outputs = world.up(pods.clone()).await.unwrap();
    world.store.restore(&backup).await;
    minutes(10).await;
    assert_eq!(world.up(pods).await.unwrap(), outputs);
    world.down("blue").await.unwrap();
    world.assert_empty().await;
}

#[tokio::test(start_paused = true)]
async fn the_cidr_of_a_subnet_that_was_removed_since_may_have_passed_to_another() {
    let world = World::default();
    let spec = |zones: &[&str]| json!({"name": "blue", "nat": "none", "zones": zones});
    world.up(spec(&["euw1-az3", "euw1-az2"])).await.unwrap();
    let backup = world.store.backup().await;
    world.change(spec(&["euw1-az2"])).await.unwrap();
    minutes(10).await;
    let outputs = world.up(spec(&["euw1-az1", "euw1-az2"])).await.unwrap();
    world.store.restore(&backup).await;
    minutes(10).await;
    assert_eq!(world.change(spec(&["euw1-az1", "euw1-az2"])).await.unwrap(), outputs);
}

#[tokio::test(start_paused = true)]
async fn mount_targets_are_known_by_a_security_group_that_the_ledger_has_only_an_intent_for() {
    let world = World::seeded();
    let spec = json!({"name": "blue", "zones": 1, "fileSystems": [{"id": FILE_SYSTEM}]});
    world.sim.inject(Fault::on("CreateSecurityGroup").effect(Effect::LoseReply));
    world.kill(world.up(spec.clone()), || !world.calls("CreateSecurityGroup").is_empty()).await;
    let backup = world.store.backup().await;
    world.up(spec).await.unwrap();
    world.store.restore(&backup).await;
    minutes(10).await;
    world.down("blue").await.unwrap();
    world.assert_empty().await;
}

#[tokio::test(start_paused = true)]
async fn an_ipv6_cidr_that_has_taken_the_place_of_ours_is_used_and_no_second_is_added() {
    let world = World::default();
    let spec = json!({"name": "blue", "zones": 1, "nat": "none", "ipv6": true});
    world.sim.inject(Fault::on("CreateSubnet").always().effect(refusal("UnauthorizedOperation")));
    world.up(spec.clone()).await.unwrap_err();
    world.sim.clear_faults();
    let state = world.state("blue").await.unwrap();
    let id = |slot: &str| state.resource(&slot.parse().unwrap()).unwrap().as_str();
    world.act("DisassociateVpcCidrBlock", &[("AssociationId", id("range/ipv6"))]);
    minutes(10).await;
    let again = [("VpcId", id("vpc")), ("AmazonProvidedIpv6CidrBlock", "true")];
    world.act("AssociateVpcCidrBlock", &again);
    minutes(10).await;
    let before = world.calls("AssociateVpcCidrBlock").len();
    world.up(spec).await.unwrap();
    assert_eq!(world.calls("AssociateVpcCidrBlock").len(), before);
    world.down("blue").await.unwrap();
    world.assert_empty().await;
}

#[tokio::test(start_paused = true)]
async fn down_takes_back_the_mount_targets_of_a_file_system_that_the_ledger_never_knew() {
    let world = World::seeded();
    let mounted = json!({"name": "blue", "zones": 1, "fileSystems": [{"id": FILE_SYSTEM}]});
    outdated(&world, zones(1), mounted).await;
    world.down("blue").await.unwrap();
    world.assert_empty().await;
}

#[tokio::test(start_paused = true)]
async fn an_elastic_ip_that_the_ledger_has_only_an_intent_for_is_not_taken_for_a_borrowed_one() {
    let world = World::default();
    world.sim.inject(Fault::on("AllocateAddress").effect(Effect::LoseReply));
    world.kill(world.up(zones(1)), || !world.all(Kind::Address).is_empty()).await;
    let backup = world.store.backup().await;
    let outputs = world.up(zones(1)).await.unwrap();
    world.store.restore(&backup).await;
    minutes(10).await;
    assert_eq!(world.up(zones(1)).await.unwrap(), outputs);
}
