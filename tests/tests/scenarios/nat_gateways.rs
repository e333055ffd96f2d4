//! The races and silent failures around NAT gateways.

use std::{collections::BTreeSet, time::Duration};

use jiff::SignedDuration;
use serde_json::json;
use vpcward_model::ErrorKind;
use vpcward_sim::{Effect, Fault, Kind};
use vpcward_tests::World;

use crate::{assert_fails, minutes};

fn failing_gateway() -> Fault {
    let effect = Effect::FailNatGateway { code: "InsufficientFreeAddressesInSubnet".into() };
    Fault::on("CreateNatGateway").with_value("nat/euw1-az2").effect(effect)
}

#[tokio::test(start_paused = true)]
async fn zones_built_at_once_never_share_an_address_that_looks_free() {
    let world = World::default();
    let bystander = world.create("AllocateAddress", &[]);
    let outputs = world.blue().await;

    let creates = world.calls("CreateNatGateway");
    let offered: BTreeSet<_> = creates.iter().map(|call| &call.params["AllocationId"]).collect();
    assert_eq!((creates.len(), offered.len()), (3, 3));
    assert!(!offered.contains(&bystander));
    assert!(creates[2].at.duration_since(creates[0].at) < SignedDuration::from_secs(5));
    assert_eq!(BTreeSet::from_iter(outputs.nat_gateways.iter().map(|nat| &nat.public_ip)).len(), 3);
}

#[tokio::test(start_paused = true)]
async fn a_zone_added_while_the_first_address_still_looks_free_gets_its_own() {
    let world =
        World::with(|s| s.address_looks_free = Duration::from_mins(5)..=Duration::from_mins(5));
    let first = world.up(json!({"name": "blue", "zones": 1})).await.unwrap();
    let second = world.up(json!({"name": "blue", "zones": 2})).await.unwrap();
    assert_eq!(second.nat_gateways[0], first.nat_gateways[0]);
    world.assert_holds_exactly(&second);
}

#[tokio::test(start_paused = true)]
async fn a_failed_gateway_is_reported_and_replaced_on_the_same_address() {
    let world = World::default();
    world.sim.inject(failing_gateway());
    let outputs = world.blue().await;
    world.assert_holds_exactly(&outputs);

    let address = outputs.nat_gateways[1].allocation_id.as_str();
    let creates = world.calls("CreateNatGateway");
    let tries: Vec<_> =
        creates.iter().filter(|call| call.params["AllocationId"] == address).collect();
    assert_eq!((tries.len(), world.calls("AllocateAddress").len()), (2, 3));
    assert_ne!(tries[0].params["ClientToken"], tries[1].params["ClientToken"]);
    assert!(world.has_reported("failed: InsufficientFreeAddressesInSubnet"));
    assert!(world.state("blue").await.unwrap().warnings()[0].starts_with("nat/euw1-az2: nat-"));
}

#[tokio::test(start_paused = true)]
async fn a_gateway_that_keeps_failing_ends_the_run_with_aws_reason() {
    let world = World::default();
    world.sim.inject(failing_gateway().always());
    let words = ["nat/euw1-az2", "3 attempts", "InsufficientFreeAddressesInSubnet"];
    assert_fails(world.up(json!({"name": "blue"})).await, ErrorKind::Failed, &words);
    assert_eq!((world.calls("CreateNatGateway").len(), world.all(Kind::NatGateway).len()), (5, 2));

    world.sim.clear_faults();
    world.assert_holds_exactly(&world.blue().await);
    assert_eq!(world.calls("AllocateAddress").len(), 3);
}

#[tokio::test(start_paused = true)]
async fn no_route_is_made_towards_a_pending_gateway() {
    let world = World::with(|s| s.nat_create = Duration::from_mins(2)..=Duration::from_mins(12));
    world.blue().await;
    let routes = world.calls("CreateRoute");
    assert_eq!(routes.iter().filter(|call| call.params.contains_key("NatGatewayId")).count(), 3);
    // The tables did not wait for the gateways.
    let (table, gateway) =
        (world.calls("CreateRouteTable").pop().unwrap(), &world.calls("CreateNatGateway")[0]);
    assert!(table.at.duration_since(gateway.at) < SignedDuration::from_secs(30));
}

#[tokio::test(start_paused = true)]
async fn a_gateway_that_never_comes_is_a_failure_and_is_not_replaced() {
    let world = World::with(|s| s.nat_create = Duration::from_hours(3)..=Duration::from_hours(3));
    assert_fails(
        world.up(json!({"name": "blue"})).await,
        ErrorKind::Failed,
        &["is pending", "120 minutes"],
    );
    assert_eq!(world.calls("CreateNatGateway").len(), 3);
    world.down("blue").await.unwrap();
    world.assert_empty().await;
}

#[tokio::test(start_paused = true)]
async fn no_gateway_starts_until_the_internet_gateway_is_seen_attached() {
    let world = World::default();
    let unattached = world.up(json!({"name": "blue"}));
    let saboteur = async {
        world.until(|| world.calls("CreateRoute").iter().any(|call| call.error.is_none())).await;
        let gateway = world.all(Kind::InternetGateway).remove(0);
        let vpc = gateway.vpc.unwrap();
        world.act("DetachInternetGateway", &[("InternetGatewayId", &gateway.id), ("VpcId", &vpc)]);
    };
    assert_fails(tokio::join!(unattached, saboteur).0, ErrorKind::Failed, &["not seen attached"]);
    assert_eq!(world.calls("CreateNatGateway"), []);
    world.assert_holds_exactly(&world.blue().await);
}

#[tokio::test(start_paused = true)]
async fn an_association_that_reads_back_empty_is_waited_for_and_made_once() {
    let lag = Duration::from_mins(3);
    let world = World::with(|s| s.read_lag = lag..=lag);
    world.assert_holds_exactly(&world.blue().await);
    let associations = world.calls("AssociateRouteTable");
    assert_eq!(associations.iter().filter(|call| call.error.is_none()).count(), 6);
    assert!(world.now() >= associations.last().unwrap().at + lag);
}

#[tokio::test(start_paused = true)]
async fn a_gateway_deleted_behind_the_run_is_replaced_before_it_is_called_ready() {
    let world = World::with(|s| s.nat_create = Duration::from_mins(2)..=Duration::from_mins(10));
    let saboteur = async {
        world
            .until(|| {
                world.calls("CreateRoute").iter().any(|c| c.params.contains_key("NatGatewayId"))
            })
            .await;
        let route = world.calls("CreateRoute").pop().unwrap();
        world.act("DeleteNatGateway", &[("NatGatewayId", &route.params["NatGatewayId"])]);
    };
    let (result, ()) = tokio::join!(world.up(json!({"name": "blue"})), saboteur);
    world.assert_holds_exactly(&result.unwrap());
    assert_eq!(world.calls("CreateNatGateway").len(), 4);
}

#[tokio::test(start_paused = true)]
async fn a_gateway_deleted_by_hand_comes_back_with_its_address_and_route() {
    // At once, once it is `deleted`, and once it is no longer listed.
    for wait in [0, 5, 120] {
        let world = World::default();
        let before = world.blue().await;
        world.act("DeleteNatGateway", &[("NatGatewayId", before.nat_gateways[0].id.as_str())]);
        minutes(wait).await;
        let after = world.blue().await;
        assert_ne!(after.nat_gateways[0].id, before.nat_gateways[0].id);
        assert_eq!(after.nat_gateways[0].public_ip, before.nat_gateways[0].public_ip);
        world.assert_holds_exactly(&after);
    }
}
