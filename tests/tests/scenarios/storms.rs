//! Many faults at once, chosen by a seed. Then they stop, and the network must converge.

use std::time::Duration;

use fastrand::Rng;
use serde_json::json;
use vpcward_sim::{Effect, Fault};
use vpcward_tests::{StoreFault, World};

use crate::minutes;

const SEEDS: std::ops::Range<u64> = 0..12;

fn start_faults(world: &World, rng: &mut Rng) {
    for _ in 0..12 {
        let effect = match rng.u8(..6) {
            0 => Effect::LoseReply,
            1 => Effect::Hide(Duration::from_secs(rng.u64(..240))),
            2 => Effect::LandLate(Duration::from_secs(rng.u64(..15))),
            3 => Effect::Refuse { status: 500, code: "InternalError".into() },
            4 => Effect::Refuse { status: 503, code: "RequestLimitExceeded".into() },
            _ => Effect::FailNatGateway { code: "InternalError".into() },
        };
        let calls = if rng.bool() {
            Fault::on_write().skip(rng.usize(..20))
        } else {
            Fault::on_any().skip(rng.usize(..90))
        };
        world.sim.inject(calls.times(rng.usize(1..4)).effect(effect));
    }
    let mut rng = rng.fork();
    world.store.on_commit(move |_| {
        [StoreFault::Refuse, StoreFault::LoseReply].get(rng.usize(..20)).copied()
    });
}

#[tokio::test(start_paused = true)]
async fn runs_that_fail_and_die_at_random_converge_once_the_faults_stop() {
    for seed in SEEDS {
        eprintln!("seed {seed}");
        let mut rng = Rng::with_seed(seed);
        let world = World::with(|settings| {
            (settings.seed, settings.flipping_reads) = (seed, rng.bool());
            settings.read_lag = Duration::ZERO..=Duration::from_secs(rng.u64(..30));
        });
        let spec = json!({"name": "blue", "zones": 2});
        for _ in 0..3 {
            start_faults(&world, &mut rng);
            let (is_up, lifetime) = (rng.u8(..3) > 0, Duration::from_millis(1 << rng.u32(10..21)));
            // Whatever reports success is held to it, here and in `World::up`.
            let run = async {
                if is_up {
                    drop(world.up(spec.clone()).await);
                } else if world.down("blue").await.is_ok() {
                    assert_eq!(world.sim.inventory(), []);
                }
            };
            let _ = tokio::time::timeout(lifetime, run).await;
            world.sim.clear_faults();
        }
        world.store.on_commit(|_| None);
        if rng.bool() {
            world.up(spec.clone()).await.unwrap();
            // A twin may show only after the run that made it.
            minutes(6).await;
            world.assert_holds_exactly(&world.up(spec).await.unwrap());
        }
        world.down("blue").await.unwrap();
        world.assert_empty().await;
    }
}
