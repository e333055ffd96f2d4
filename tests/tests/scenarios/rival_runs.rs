//! Runs that meet, and runs that come late.

use serde_json::json;
use vpcward_functions::Step;
use vpcward_local::Machine;
use vpcward_model::{ErrorKind, record::Phase};
use vpcward_sim::Kind;
use vpcward_tests::World;

use crate::{assert_fails, minutes};

#[tokio::test(start_paused = true)]
async fn a_late_down_for_an_earlier_network_leaves_the_new_one_alone() {
    let world = World::default();
    let old = world.blue().await;
    world.down("blue").await.unwrap();
    let new = world.blue().await;
    assert_ne!(new.network_id, old.network_id);

    let (writes, late) =
        (world.writes().len(), json!({"name": "blue", "networkId": old.network_id}));
    for machine in [Machine::Down, Machine::Up] {
        assert_fails(
            world.run(machine, late.clone()).await,
            ErrorKind::Superseded,
            &[new.network_id.as_str()],
        );
    }
    assert_eq!(world.writes().len(), writes);
    world.assert_holds_exactly(&new);
}

#[tokio::test(start_paused = true)]
async fn a_redriven_down_that_names_no_id_is_known_by_its_start() {
    let world = World::default();
    world.blue().await;
    let redriven =
        json!({"request": {"name": "blue"}, "execution": {"id": "late", "startedAt": world.now()}});
    world.down("blue").await.unwrap();
    world.blue().await;

    assert_fails(
        world.invoke(Step::BeginDown, redriven).await,
        ErrorKind::Superseded,
        &["a later `up`"],
    );
    assert_eq!(world.state("blue").await.unwrap().network.phase, Phase::Ready);
}

#[tokio::test(start_paused = true)]
async fn no_step_of_a_superseded_run_reaches_aws() {
    let world = World::default();
    world.blue().await;
    world.kill(world.down("blue"), || !world.calls("DeleteNatGateway").is_empty()).await;
    let stale = world.state("blue").await.unwrap();
    let stale =
        json!({"run": {"network": stale.network.id, "fence": stale.run.fence}, "zone": "euw1-az1"});
    let outputs = world.blue().await;

    let calls = world.sim.calls().len();
    for step in Step::ALL
        .iter()
        .filter(|s| !matches!(s, Step::BeginUp | Step::BeginDown | Step::RecordFailure))
    {
        assert_fails(
            world.invoke(*step, stale.clone()).await,
            ErrorKind::Superseded,
            &["no longer holds"],
        );
    }
    world.invoke(Step::RecordFailure, stale).await.unwrap();
    assert_eq!(world.sim.calls().len(), calls);
    assert_eq!(world.state("blue").await.unwrap().run.error, None);
    world.assert_holds_exactly(&outputs);
}

#[tokio::test(start_paused = true)]
async fn a_late_up_does_not_bring_a_deleted_network_back() {
    let world = World::default();
    let late = json!({"name": "blue", "networkId": world.blue().await.network_id});
    world.down("blue").await.unwrap();
    assert_fails(world.up(late).await, ErrorKind::Superseded, &["has been deleted"]);
    world.assert_empty().await;
}

#[tokio::test(start_paused = true)]
async fn two_ups_at_once_build_one_network() {
    let world = World::default();
    let (first, second) = tokio::join!(world.blue(), world.blue());
    assert_eq!(first, second);
    assert!(world.has_reported("holds blue"));
    world.assert_holds_exactly(&first);
}

#[tokio::test(start_paused = true)]
async fn two_copies_of_a_step_send_one_create() {
    let world = World::default();
    let begin =
        json!({"request": {"name": "blue"}, "execution": {"id": "run", "startedAt": world.now()}});
    let key = world.invoke(Step::BeginUp, begin).await.unwrap()["result"].take();
    let (one, other) = tokio::join!(
        world.invoke(Step::CreateVpc, key.clone()),
        world.invoke(Step::CreateVpc, key)
    );
    assert!(one.is_ok() || other.is_ok());
    assert_eq!(world.calls("CreateVpc").len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_second_down_joins_the_first() {
    let world = World::default();
    world.blue().await;
    let (first, second) = tokio::join!(world.down("blue"), world.down("blue"));
    assert_eq!(first.unwrap(), second.unwrap());
    assert_eq!(world.calls("DeleteNatGateway").len(), 3);
    world.assert_empty().await;
}

#[tokio::test(start_paused = true)]
async fn down_supersedes_a_running_up_at_any_stage() {
    for action in
        ["CreateVpc", "CreateSubnet", "AllocateAddress", "CreateNatGateway", "AssociateRouteTable"]
    {
        let world = World::default();
        let down = async {
            world.until(|| !world.calls(action).is_empty()).await;
            world.down("blue").await
        };
        let (up, down) = tokio::join!(world.up(json!({"name": "blue"})), down);
        assert_fails(up, ErrorKind::Superseded, &["no longer holds"]);
        down.unwrap();
        world.assert_empty().await;
    }
}

#[tokio::test(start_paused = true)]
async fn an_up_behind_a_down_builds_a_new_network() {
    let world = World::default();
    let old = world.blue().await;
    let up = async {
        world.until(|| !world.calls("DeleteNatGateway").is_empty()).await;
        world.blue().await
    };
    let (down, new) = tokio::join!(world.down("blue"), up);
    assert_eq!(down.unwrap().network_id, Some(old.network_id.clone()));
    assert_ne!(new.network_id, old.network_id);
    world.assert_holds_exactly(&new);
}

#[tokio::test(start_paused = true)]
async fn two_networks_side_by_side_come_and_go_apart() {
    let world = World::with(|settings| settings.quotas.addresses = 6);
    let (_, red) = tokio::join!(world.blue(), world.up(json!({"name": "red"})));
    assert_eq!(world.all(Kind::NatGateway).len(), 6);
    world.down("blue").await.unwrap();
    minutes(5).await;
    let red = red.unwrap();
    world.assert_works(&red);
    world.assert_holds_exactly(&red);
}
