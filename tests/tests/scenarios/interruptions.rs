//! Runs that die, or lose a reply, at every write in turn.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use serde_json::{Value, json};
use vpcward_sim::{Effect, Fault};
use vpcward_tests::{StoreFault, World};

/// One of everything, so that there are few writes to go through.
fn small() -> Value {
    json!({"name": "blue", "zones": 1})
}

/// How many writes to AWS an undisturbed `up`, and then `down`, makes.
async fn write_counts() -> (usize, usize) {
    let world = World::default();
    world.up(small()).await.unwrap();
    let up = world.writes().len();
    world.down("blue").await.unwrap();
    let down = world.writes().len() - up;
    assert!(up >= 14 && down >= 9, "{up} and {down}");
    (up, down)
}

async fn assert_reaches_the_spec(world: &World) {
    world.assert_holds_exactly(&world.up(small()).await.unwrap());
}

async fn assert_leaves_nothing(world: &World) {
    world.down("blue").await.unwrap();
    world.assert_empty().await;
}

#[tokio::test(start_paused = true)]
async fn an_up_killed_at_any_write_can_be_finished_or_torn_down() {
    for count in 1..=write_counts().await.0 {
        for goes_on in [true, false] {
            let world = World::default();
            world.kill(world.up(small()), || world.writes().len() >= count).await;
            if goes_on {
                assert_reaches_the_spec(&world).await;
            } else {
                assert_leaves_nothing(&world).await;
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_down_killed_at_any_write_can_be_finished_or_built_back() {
    let (up, down) = write_counts().await;
    for count in 1..=down {
        for goes_on in [true, false] {
            let world = World::default();
            world.up(small()).await.unwrap();
            world.kill(world.down("blue"), || world.writes().len() >= up + count).await;
            if goes_on {
                assert_leaves_nothing(&world).await;
            } else {
                assert_reaches_the_spec(&world).await;
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_lost_reply_to_any_write_costs_only_time() {
    let (up, down) = write_counts().await;
    for skip in 0..up + down {
        let world = World::default();
        world.sim.inject(Fault::on_write().skip(skip).effect(Effect::LoseReply));
        assert_reaches_the_spec(&world).await;
        assert_leaves_nothing(&world).await;
        assert_eq!(world.sim.pending_faults(), 0);
    }
}

#[tokio::test(start_paused = true)]
async fn a_fault_at_any_ledger_write_costs_only_time() {
    for fault in [StoreFault::Refuse, StoreFault::LoseReply] {
        for target in 0.. {
            let (world, commits) = (World::default(), Arc::new(AtomicUsize::new(0)));
            let counter = Arc::clone(&commits);
            world.store.on_commit(move |_| {
                (counter.fetch_add(1, Ordering::Relaxed) == target).then_some(fault)
            });
            assert_reaches_the_spec(&world).await;
            assert_leaves_nothing(&world).await;
            if commits.load(Ordering::Relaxed) <= target {
                assert!(target > 30, "only {target} writes");
                break;
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_up_after_a_killed_down_is_not_fooled_by_reads_that_still_show_it_whole() {
    let world = World::default();
    world.up(small()).await.unwrap();
    let lag = Duration::from_mins(2);
    world.sim.configure(|settings| settings.read_lag = lag..=lag);
    world.kill(world.down("blue"), || !world.calls("DeleteNatGateway").is_empty()).await;
    assert_reaches_the_spec(&world).await;
}
