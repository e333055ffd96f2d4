//! A retained address whose handover was begun by one run and is left to another.

use serde_json::{Value, json};
use vpcward_model::{ErrorKind, ResourceId};
use vpcward_sim::Fault;
use vpcward_tests::World;

use crate::{assert_fails, minutes, refusal};

fn retaining() -> Value {
    json!({"name": "blue", "zones": 1, "teardown": {"addresses": "retain"}})
}

fn releasing() -> Value {
    json!({"name": "blue", "zones": 1})
}

/// A world in which `down` was not allowed to take our tags off this address.
async fn denied_a_handover() -> (World, ResourceId) {
    let world = World::default();
    let address = world.up(retaining()).await.unwrap().nat_gateways.remove(0).allocation_id;
    world.sim.inject(Fault::on("DeleteTags").always().effect(refusal("UnauthorizedOperation")));
    assert_fails(world.down("blue").await, ErrorKind::Failed, &["DeleteTags"]);
    world.sim.clear_faults();
    (world, address)
}

/// A world in which `down` died as it took our tags off this address.
async fn half_handed_over() -> (World, ResourceId) {
    let world = World::default();
    let address = world.up(retaining()).await.unwrap().nat_gateways.remove(0).allocation_id;
    world.kill(world.down("blue"), || !world.calls("DeleteTags").is_empty()).await;
    minutes(10).await;
    (world, address)
}

#[tokio::test(start_paused = true)]
async fn an_address_whose_handover_was_cut_short_is_not_taken_back() {
    let (world, address) = half_handed_over().await;
    assert_ne!(world.up(retaining()).await.unwrap().nat_gateways[0].allocation_id, address);
    assert_eq!(Vec::from_iter(world.item(&address).tags.into_keys()), ["Name"]);
}

#[tokio::test(start_paused = true)]
async fn down_does_not_wait_for_the_heir_of_an_address_whose_handover_was_cut_short() {
    let (world, address) = half_handed_over().await;
    let heir = world.up(json!({"name": "red", "zones": 1, "addresses": [address]})).await.unwrap();
    let receipt = world.down("blue").await.unwrap();
    assert_eq!(Vec::from_iter(receipt.kept.into_iter().map(|line| line.id)), [address]);
    world.assert_works(&heir);
}

#[tokio::test(start_paused = true)]
async fn a_receipt_does_not_claim_the_release_of_an_address_that_was_handed_over() {
    let (world, address) = half_handed_over().await;
    world.act("ReleaseAddress", &[("AllocationId", address.as_str())]);
    let receipt = world.down("blue").await.unwrap();
    assert!(receipt.deleted.iter().all(|deleted| deleted.id != address), "{receipt:?}");
    assert_eq!(Vec::from_iter(receipt.kept.into_iter().map(|line| line.id)), [address]);
}

#[tokio::test(start_paused = true)]
async fn an_up_finishes_a_handover_that_was_denied_whatever_its_own_spec_says() {
    let (world, address) = denied_a_handover().await;
    assert_ne!(world.up(releasing()).await.unwrap().nat_gateways[0].allocation_id, address);
    assert_eq!(Vec::from_iter(world.item(&address).tags.into_keys()), ["Name"]);
}

#[tokio::test(start_paused = true)]
async fn a_handover_takes_off_a_tag_that_the_slots_next_address_does_not_have() {
    let (world, address) = denied_a_handover().await;
    world.kill(world.up(releasing()), || world.calls("CreateNatGateway").len() == 2).await;
    minutes(10).await;
    world.up(releasing()).await.unwrap();
    assert_eq!(Vec::from_iter(world.item(&address).tags.into_keys()), ["Name"]);
}

#[tokio::test(start_paused = true)]
async fn an_up_that_fails_on_the_quota_finishes_the_handover_so_that_the_next_can_borrow() {
    let (world, address) = denied_a_handover().await;
    world.sim.configure(|settings| settings.quotas.addresses = 1);
    assert_fails(world.up(retaining()).await, ErrorKind::Failed, &["AddressLimitExceeded"]);
    assert_eq!(Vec::from_iter(world.item(&address).tags.into_keys()), ["Name"]);

    // Until reads show that our tags are off, the Elastic IP still looks like the network's own.
    minutes(1).await;
    let outputs = world.change(json!({"name": "blue", "zones": 1, "addresses": [address]})).await;
    assert_eq!(outputs.unwrap().nat_gateways[0].allocation_id, address);
}
