//! From any spec to any other.

use fastrand::Rng;
use vpcward_model::outputs::Outputs;
use vpcward_tests::{Watch, Wish, World};

const CHANGES: usize = 4;

#[tokio::test(start_paused = true)]
async fn a_walk_through_random_specs_always_ends_with_exactly_the_last_ones_resources() {
    for seed in vpcward_tests::seeds(10) {
        let mut rng = Rng::with_seed(seed);
        let world = World::furnished();
        let mut watch = Watch::new(&world.sim);
        for id in Wish::LENT {
            watch.lend(id);
        }
        let mut last: Option<(Wish, Outputs)> = None;
        for _ in 0..CHANGES {
            let wish = Wish::after(last.as_ref().map(|(wish, _)| wish), &mut rng);
            eprintln!("seed {seed}: {}", wish.spec());
            let outputs = world.change(wish.spec()).await.unwrap();
            world.assert_holds_exactly(&outputs);
            wish.is_granted_exactly(&outputs, &watch.sight(world.now())).unwrap();
            for old in last.iter().flat_map(|(_, outputs)| &outputs.subnets) {
                let same = outputs
                    .subnets
                    .iter()
                    .find(|new| (new.role, &new.zone) == (old.role, &old.zone));
                assert!(
                    same.is_none_or(|new| (&new.id, new.cidr) == (&old.id, old.cidr)),
                    "{old:?}"
                );
            }
            last = Some((wish, outputs));
        }
        world.down("blue").await.unwrap();
        world.assert_empty().await;
    }
}
