//! What `up` builds and `down` removes when nothing goes wrong.

use std::time::Duration;

use serde_json::json;
use vpcward_local::Machine;
use vpcward_model::{ErrorKind, record::Phase};
use vpcward_sim::{Fault, Kind};
use vpcward_tests::World;

use crate::{assert_fails, refusal};

#[tokio::test(start_paused = true)]
async fn every_nat_mode_is_built_and_removed() {
    for (spec, gateways, subnets) in [
        (json!({"name": "blue"}), 3, 6),
        (json!({"name": "blue", "nat": "single"}), 1, 6),
        (json!({"name": "blue", "nat": "none", "zones": 2}), 0, 4),
        (json!({"name": "blue", "internetGateway": false}), 0, 3),
    ] {
        let world = World::default();
        let outputs = world.up(spec).await.unwrap();
        assert_eq!((outputs.nat_gateways.len(), outputs.subnets.len()), (gateways, subnets));
        world.assert_holds_exactly(&outputs);

        let count = world.sim.inventory().len() - world.all(Kind::NetworkInterface).len();
        let receipt = world.down("blue").await.unwrap();
        world.assert_empty().await;
        assert_eq!(receipt.deleted.len(), count);
        assert!(receipt.verified_at.is_some());
    }
}

#[tokio::test(start_paused = true)]
async fn resources_are_tagged_as_they_are_created_and_subnets_suit_kubernetes() {
    let world = World::default();
    world.sim.inject(Fault::on("CreateTags").always().effect(refusal("UnauthorizedOperation")));
    let text = "a b & <c> '*' é";
    let outputs =
        world.up(json!({"name": "blue", "cluster": "prod", "tags": {"team": text}})).await.unwrap();

    for item in world.sim.inventory().iter().filter(|item| item.kind != Kind::NetworkInterface) {
        assert_eq!(item.tags["vpcward:network"], "blue");
        assert_eq!(item.tags["vpcward:id"], outputs.network_id.as_str());
        assert_eq!(item.tags["team"], text);
        for key in ["vpcward:ledger", "vpcward:slot", "vpcward:attempt", "Name"] {
            assert!(item.tags.contains_key(key), "{} lacks {key}", item.id);
        }
    }
    for subnet in world.all(Kind::Subnet) {
        let is_public = outputs.public_subnet_ids.contains(&subnet.id.as_str().into());
        let role =
            if is_public { "kubernetes.io/role/elb" } else { "kubernetes.io/role/internal-elb" };
        assert_eq!(subnet.tags[role], "1");
        assert_eq!(subnet.tags["kubernetes.io/cluster/prod"], "shared");
        assert_eq!(subnet.detail["map_public_ip"], is_public);
    }
    let vpc = &world.all(Kind::Vpc)[0].detail;
    assert_eq!([&vpc["dns_support"], &vpc["dns_hostnames"]], [true, true]);
}

#[tokio::test(start_paused = true)]
async fn zones_that_eks_refuses_and_local_zones_are_never_chosen() {
    for (region, expected) in [
        ("us-east-1", &["use1-az1", "use1-az2", "use1-az4"][..]),
        ("us-west-2", &["usw2-az1", "usw2-az2", "usw2-az3"]),
        ("ca-central-1", &["cac1-az1", "cac1-az2", "cac1-az4"]),
        ("us-west-1", &["usw1-az1", "usw1-az3"]),
    ] {
        let world = World::default();
        let outputs = world.up(json!({"name": "blue", "region": region})).await.unwrap();
        assert_eq!(
            Vec::from_iter(outputs.nat_gateways.iter().map(|n| n.zone_id.as_str())),
            expected
        );
        assert!(world.sim.inventory().iter().all(|item| item.region == region));
        world.down("blue").await.unwrap();
        world.assert_empty().await;
    }
}

#[tokio::test(start_paused = true)]
async fn explicit_subnets_are_built_as_given() {
    let world = World::default();
    let subnets = json!([
        {"zone": "eu-west-1b", "role": "public", "cidr": "10.0.1.0/24"},
        {"zone": "eu-west-1b", "role": "private", "cidr": "10.0.2.0/24", "tags": {"tier": "app"}},
        {"name": "db", "zone": "eu-west-1c", "role": "private", "cidr": "10.0.3.0/28"},
    ]);
    let outputs =
        world.up(json!({"name": "blue", "nat": "single", "subnets": subnets})).await.unwrap();
    world.assert_holds_exactly(&outputs);
    let built = world.all(Kind::Subnet);
    for (asked, output) in subnets.as_array().unwrap().iter().zip(&outputs.subnets) {
        let subnet = built.iter().find(|subnet| subnet.id == output.id.as_str()).unwrap();
        assert_eq!((&subnet.detail["cidr"], &asked["zone"]), (&asked["cidr"], &json!(output.zone)));
        assert_eq!(json!(subnet.tags.get("tier")), asked["tags"]["tier"]);
    }
}

#[tokio::test(start_paused = true)]
async fn lagging_flipping_and_paged_reads_change_nothing_but_the_time() {
    for seed in 0..6 {
        let world = World::with(|settings| {
            settings.seed = seed;
            settings.read_lag = Duration::ZERO..=Duration::from_secs(45);
            (settings.flipping_reads, settings.empty_pages, settings.page_size) =
                (true, true, Some(1));
        });
        world.assert_holds_exactly(&world.blue().await);
        world.down("blue").await.unwrap();
        world.assert_empty().await;
    }
}

#[tokio::test(start_paused = true)]
async fn throttling_is_waited_out_and_never_taken_for_a_quota_or_a_lost_create() {
    let world = World::default();
    let throttle = vpcward_sim::Effect::Refuse { status: 503, code: "RequestLimitExceeded".into() };
    for action in ["CreateVpc", "AllocateAddress", "CreateNatGateway", "DescribeNatGateways"] {
        world.sim.inject(Fault::on(action).times(12).effect(throttle.clone()));
    }
    world.assert_holds_exactly(&world.blue().await);
    assert_eq!(world.sim.pending_faults(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_second_up_of_a_healthy_network_writes_nothing() {
    let world = World::default();
    let first = world.blue().await;
    let writes = world.writes().len();
    assert_eq!(world.blue().await, first);
    assert_eq!(world.writes().len(), writes);
    let network = world.state("blue").await.unwrap().network;
    assert_eq!(
        (network.phase, network.conditions.values().filter(|c| c.status).count()),
        (Phase::Ready, 4)
    );
}

#[tokio::test(start_paused = true)]
async fn down_can_be_repeated_and_says_when_there_never_was_a_network() {
    let world = World::default();
    assert_eq!(world.down("blue").await.unwrap().network_id, None);
    world.blue().await;
    let first = world.down("blue").await.unwrap();
    let writes = world.writes().len();
    assert_eq!(world.down("blue").await.unwrap().deleted, first.deleted);
    assert_eq!(world.writes().len(), writes);
}

#[tokio::test(start_paused = true)]
async fn bad_input_from_the_console_is_refused_before_anything_is_created() {
    let world = World::default();
    for (input, words) in [
        (json!({"name": "blue", "nat": "double"}), &["`nat`", "\"double\"", "`per-zone`"][..]),
        (json!({"name": "blue", "zonez": 2}), &["`zonez`", "did you mean `zones`"]),
        (json!({"name": "blue", "zones": 4}), &["`zones`", "4", "at most 3"]),
        (
            json!({"name": "blue", "zones": ["us-east-1a"]}),
            &["`zones[0]`", "us-east-1a", "eu-west-1a"],
        ),
        (json!({"name": "blue", "cidr": "10.0.0.0/27"}), &["`cidr`", "10.0.0.0/27", "larger CIDR"]),
        (
            json!({"name": "blue", "account": "999999999999"}),
            &["`account`", "expected 123456789012"],
        ),
        (json!({"name": "blue", "run": {"fence": 1}}), &["`run`"]),
        (json!({"Comment": "Insert your JSON here"}), &["`Comment`", "`name`"]),
        (json!("blue"), &["expected keys and values"]),
    ] {
        assert_fails(world.run(Machine::Up, input).await, ErrorKind::Invalid, words);
    }
    assert_fails(
        world.run(Machine::Down, json!({})).await,
        ErrorKind::Invalid,
        &["`name` is required"],
    );
    assert_eq!((world.writes(), world.state("blue").await), (vec![], None));
}

#[tokio::test(start_paused = true)]
async fn a_denied_call_is_named_and_the_other_zones_finish_once_all_have_their_address() {
    for (action, slot, finished, subnets) in [
        ("CreateSubnet", "subnet/private-euw1-az2", 0, "Missing"),
        ("CreateNatGateway", "nat/euw1-az2", 2, "Ready"),
    ] {
        let world = World::default();
        let denied = Fault::on(action).with_value(slot).always();
        world.sim.inject(denied.effect(refusal("UnauthorizedOperation")));
        let result = world.up(json!({"name": "blue"})).await;
        assert_fails(result, ErrorKind::Failed, &[&format!("ec2:{action}")]);

        let all = world.all(Kind::Subnet);
        let routed = all
            .iter()
            .filter(|s| matches!(world.sim.egress(&s.id), vpcward_sim::Egress::Nat { .. }));
        assert_eq!((routed.count(), world.all(Kind::Address).len()), (finished, finished));
        let conditions = json!(world.state("blue").await.unwrap().network.conditions);
        assert_eq!(
            [&conditions["subnets"]["reason"], &conditions["vpc"]["reason"]],
            [subnets, "Ready"]
        );

        world.sim.clear_faults();
        world.assert_holds_exactly(&world.blue().await);
    }
}

#[tokio::test(start_paused = true)]
async fn credentials_for_another_account_never_make_a_network_look_gone() {
    let world = World::default();
    world.blue().await;
    world.sim.configure(|settings| settings.account = "999999999999".into());
    let (writes, elsewhere) = (world.writes().len(), world.in_another_process());
    assert_fails(
        elsewhere.down("blue").await,
        ErrorKind::Invalid,
        &["123456789012", "999999999999"],
    );
    assert_fails(
        elsewhere.up(json!({"name": "blue"})).await,
        ErrorKind::Invalid,
        &["999999999999"],
    );
    assert_eq!(world.writes().len(), writes);
}
