//! Single interleavings that take a guard of their own.

use std::time::Duration;

use serde_json::{Value, json};
use vpcward_sim::Staging;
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
