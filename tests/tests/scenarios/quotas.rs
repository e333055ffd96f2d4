//! Running out of something.

use std::time::Duration;

use serde_json::json;
use vpcward_model::ErrorKind;
use vpcward_sim::{Effect, Fault, Kind};
use vpcward_tests::World;

use crate::{assert_fails, minutes};

#[tokio::test(start_paused = true)]
async fn a_run_that_runs_out_of_addresses_leaves_nothing_that_bills() {
    let world = World::with(|settings| settings.quotas.addresses = 2);
    let words = ["address/euw1-az", "AddressLimitExceeded", "Service Quotas"];
    assert_fails(world.up(json!({"name": "blue"})).await, ErrorKind::Failed, &words);
    assert_eq!((world.all(Kind::Address), world.calls("CreateNatGateway")), (vec![], vec![]));

    world.sim.configure(|settings| settings.quotas.addresses = 3);
    minutes(1).await;
    world.assert_holds_exactly(&world.blue().await);
}

#[tokio::test(start_paused = true)]
async fn an_address_that_no_gateway_was_offered_is_not_worth_retaining() {
    let world = World::with(|settings| settings.quotas.addresses = 2);
    let spec = json!({"name": "blue", "teardown": {"addresses": "retain"}});
    assert_fails(world.up(spec).await, ErrorKind::Failed, &["AddressLimitExceeded"]);
    assert_eq!((world.calls("ReleaseAddress").len(), world.all(Kind::Address)), (2, vec![]));
}

#[tokio::test(start_paused = true)]
async fn an_address_whose_reply_was_lost_is_given_back_too() {
    let world = World::with(|settings| settings.quotas.addresses = 2);
    world.sim.inject(Fault::on("AllocateAddress").effect(Effect::Hide(Duration::from_mins(4))));
    assert_fails(
        world.up(json!({"name": "blue"})).await,
        ErrorKind::Failed,
        &["AddressLimitExceeded"],
    );
    assert_eq!((world.all(Kind::Address), world.all(Kind::NatGateway)), (vec![], vec![]));
}

#[tokio::test(start_paused = true)]
async fn any_other_quota_leaves_nothing_that_bills_either() {
    type Cut = fn(&mut vpcward_sim::Settings);
    let cuts: [(Cut, &str); 4] = [
        (|s| s.quotas.vpcs = 0, "VpcLimitExceeded"),
        (|s| s.quotas.internet_gateways = 0, "InternetGatewayLimitExceeded"),
        (|s| s.quotas.subnets_per_vpc = 4, "SubnetLimitExceeded"),
        (|s| s.quotas.nat_gateways_per_zone = 0, "NatGatewayLimitExceeded"),
    ];
    for (cut, code) in cuts {
        let world = World::with(cut);
        assert_fails(world.up(json!({"name": "blue"})).await, ErrorKind::Failed, &[code]);
        assert_eq!(
            (world.all(Kind::Address), world.all(Kind::NatGateway)),
            (vec![], vec![]),
            "{code}"
        );
        world.down("blue").await.unwrap();
        world.assert_empty().await;
    }
}

#[tokio::test(start_paused = true)]
async fn new_zones_that_do_not_fit_cost_the_old_one_neither_its_address_nor_its_repair() {
    let world = World::with(|settings| settings.quotas.addresses = 2);
    let before =
        world.up(json!({"name": "blue", "zones": 1})).await.unwrap().nat_gateways.remove(0);
    world.act("DeleteNatGateway", &[("NatGatewayId", before.id.as_str())]);

    assert_fails(
        world.up(json!({"name": "blue"})).await,
        ErrorKind::Failed,
        &["AddressLimitExceeded"],
    );
    assert_eq!(
        Vec::from_iter(world.all(Kind::Address).iter().map(|a| &a.id)),
        [before.allocation_id.as_str()]
    );
    let gateways = world.all(Kind::NatGateway);
    assert_eq!((gateways.len(), gateways[0].state.as_str()), (1, "available"));
}

#[tokio::test(start_paused = true)]
async fn a_resource_that_others_have_filled_with_tags_is_named() {
    let world = World::default();
    let vpc = world.up(json!({"name": "blue", "nat": "none"})).await.unwrap().vpc_id;
    for n in world.item(&vpc).tags.len()..50 {
        world.tag(vpc.as_str(), &format!("theirs-{n}"), "v");
    }
    minutes(6).await;
    let tagged = json!({"name": "blue", "nat": "none", "tags": {"team": "net"}});
    let words = ["TagLimitExceeded", vpc.as_str(), "50 tags", "cannot be raised"];
    assert_fails(world.up(tagged.clone()).await, ErrorKind::Failed, &words);

    world.act("DeleteTags", &[("ResourceId.1", vpc.as_str()), ("Tag.1.Key", "theirs-49")]);
    minutes(6).await;
    world.up(tagged).await.unwrap();
}
