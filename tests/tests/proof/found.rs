//! Single interleavings that take a guard of their own.

use std::time::Duration;

use serde_json::{Value, json};
use vpcward_sim::{Effect, Fault, Kind, Staging};
use vpcward_tests::World;

fn small() -> Value {
    json!({"name": "blue", "zones": 1})
}

#[tokio::test(start_paused = true)]
async fn an_up_after_a_killed_down_is_not_fooled_by_reads_that_still_show_it_whole() {
    let world = World::default();
    world.up(small()).await.unwrap();
    let lag = Duration::from_mins(2);
    world.sim.configure(|settings| settings.read_lag = lag..=lag);
    world.kill(world.down("blue"), || !world.calls("DeleteNatGateway").is_empty()).await;
    world.assert_holds_exactly(&world.up(small()).await.unwrap());
}

#[tokio::test(start_paused = true)]
async fn a_leftover_group_goes_even_if_a_rule_of_its_own_holds_it() {
    let world = World::with(|settings| settings.unverified.own_rule_holds_group = true);
    let outputs = world.up(small()).await.unwrap();
    world.stage(&outputs, &Staging { citing_groups: true, ..Staging::none() });
    world.down("blue").await.unwrap();
    world.assert_empty().await;
}

#[tokio::test(start_paused = true)]
async fn a_regional_gateway_whose_own_table_has_lost_its_way_out_is_repaired() {
    let (world, spec) = (World::default(), json!({"name": "blue", "zones": 1, "nat": "regional"}));
    world.up(spec.clone()).await.unwrap();
    let table = world.all(Kind::NatGateway)[0].detail["regional"]["route_table"].clone();
    let table = ("RouteTableId", table.as_str().unwrap());
    world.act("DeleteRoute", &[table, ("DestinationCidrBlock", "0.0.0.0/0")]);
    let findings = world.drift("blue").await;
    assert!(matches!(&findings[..], [one] if one.ends_with("RouteMissing")), "{findings:?}");
    world.up(spec).await.unwrap();
    assert_eq!(world.drift("blue").await, [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn an_ipv6_range_that_a_subnet_is_not_yet_seen_to_have_is_waited_for() {
    let world = World::default();
    let hidden = Effect::Hide(Duration::from_mins(1));
    world.sim.inject(Fault::on("AssociateSubnetCidrBlock").effect(hidden));
    world.up(json!({"name": "blue", "zones": 1, "nat": "none", "ipv6": true})).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_lost_reply_to_taking_an_endpoint_off_a_table_costs_only_time() {
    let world = World::default();
    let spec = |zones| json!({"name": "blue", "zones": zones, "nat": "none", "endpoints": ["s3"]});
    world.up(spec(2)).await.unwrap();
    world.sim.inject(Fault::on("ModifyVpcEndpoint").effect(Effect::LoseReply));
    world.assert_holds_exactly(&world.change(spec(1)).await.unwrap());
    assert_eq!(world.sim.pending_faults(), 0);
}
