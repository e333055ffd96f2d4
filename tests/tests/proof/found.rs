//! Single interleavings that take a guard of their own.

use std::time::Duration;

use serde_json::{Value, json};
use vpcward_functions::Proposal;
use vpcward_model::{ErrorKind, resource::Detail, rules::blocker::check_removals, spec::Spec};
use vpcward_sim::{Effect, Egress, Fault, Item, Kind, Staging};
use vpcward_tests::World;

use crate::{minutes, people};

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
async fn an_ipv6_cidr_that_a_subnet_is_not_yet_seen_to_have_is_waited_for() {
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

#[tokio::test(start_paused = true)]
async fn a_route_to_a_gateway_that_went_before_the_ledger_was_lost_goes_with_nat() {
    let world = World::default();
    let outputs = world.up(small()).await.unwrap();
    world.act("DeleteNatGateway", &[("NatGatewayId", outputs.nat_gateways[0].id.as_str())]);
    minutes(10).await;
    let world = world.with_another_ledger();
    world.context().recover(&outputs.network_id, None).await.unwrap();
    world.change(json!({"name": "blue", "zones": 1, "nat": "none"})).await.unwrap();
    assert_eq!(world.sim.egress(outputs.private_subnet_ids[0].as_str()), Egress::None);
}

fn bare() -> Value {
    json!({"name": "blue", "zones": 1, "nat": "none", "internetGateway": false})
}

/// Builds a network whose first `CreateRouteTable` lands a minute after its replay.
async fn with_a_call_in_flight() -> (World, Item) {
    let world = World::with(|settings| settings.unverified.tokens_end_with_resource = true);
    world
        .sim
        .inject(Fault::on("CreateRouteTable").effect(Effect::LandLate(Duration::from_mins(1))));
    let table = world.item(&world.up(bare()).await.unwrap().subnets[0].route_table_id);
    (world, table)
}

#[tokio::test(start_paused = true)]
async fn down_waits_out_a_call_that_its_replay_has_overtaken() {
    let (world, _) = with_a_call_in_flight().await;
    world.down("blue").await.unwrap();
    world.assert_empty().await;
    assert_eq!(world.calls("DeleteRouteTable").len(), 1);
}

#[tokio::test(start_paused = true)]
async fn what_an_overtaken_call_builds_once_the_first_resource_has_gone_is_ours() {
    let (world, table) = with_a_call_in_flight().await;
    let link = table.detail["associations"][0]["id"].as_str().unwrap();
    world.act("DisassociateRouteTable", &[("AssociationId", link)]);
    world.act("DeleteRouteTable", &[("RouteTableId", &table.id)]);
    minutes(10).await;
    assert_eq!(world.all(Kind::RouteTable).len(), 1);
    world.down("blue").await.unwrap();
    world.assert_empty().await;
}

#[tokio::test(start_paused = true)]
async fn a_copy_of_a_replayed_resource_is_foreign_while_that_stands() {
    let (world, table) = with_a_call_in_flight().await;
    let vpc = [("VpcId", table.vpc.as_deref().unwrap())];
    let copy = world.create("CreateRouteTable", &vpc);
    people::copy_tags(&world, &table, &copy);
    assert_eq!(world.down("blue").await.unwrap_err().kind, ErrorKind::Blocked);
    assert!(world.all(Kind::RouteTable).iter().any(|table| table.id == copy));
}

#[tokio::test(start_paused = true)]
async fn a_removal_that_keeps_advancing_may_outlast_one_steps_patience() {
    let slow = Duration::from_mins(12);
    let world = World::with(|settings| {
        (settings.nat_delete, settings.address_release_lag) = (slow..=slow, slow..=slow);
    });
    world.up(small()).await.unwrap();
    world.assert_holds_exactly(&world.change(bare()).await.unwrap());
}

#[tokio::test(start_paused = true)]
async fn nat_stays_for_a_node_whose_subnet_has_been_taken_off_its_table() {
    let world = World::default();
    let outputs = world.up(small()).await.unwrap();
    let subnet = outputs.subnets.iter().find(|s| s.id == outputs.private_subnet_ids[0]).unwrap();
    people::launch_node(&world, &subnet.id);
    let link = world.item(&subnet.route_table_id).detail["associations"][0]["id"].clone();
    world.act("DisassociateRouteTable", &[("AssociationId", link.as_str().unwrap())]);
    minutes(10).await;
    let error = world.change(json!({"name": "blue", "zones": 1, "nat": "none"})).await.unwrap_err();
    assert!(error.message.contains("which is used by instance"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn other_peoples_endpoints_and_mount_targets_do_not_hold_on_to_nat() {
    let world = World::default();
    let outputs = world.up(small()).await.unwrap();
    world.stage(&outputs, &Staging { guardduty: true, mount_target: true, ..Staging::none() });
    minutes(10).await;
    world.change(json!({"name": "blue", "zones": 1, "nat": "none"})).await.unwrap();
    assert_eq!(world.all(Kind::NatGateway), []);
    assert_eq!([Kind::VpcEndpoint, Kind::MountTarget].map(|kind| world.all(kind).len()), [1, 1]);
}

#[tokio::test(start_paused = true)]
async fn a_node_is_not_moved_to_a_gateway_whose_subnet_has_lost_its_way_out() {
    let world = World::default();
    let outputs = world.up(json!({"name": "blue", "zones": 1, "nat": "regional"})).await.unwrap();
    let (public, private) = (&outputs.subnets[0], outputs.private_subnet_ids[0].as_str());
    let meddling = async {
        world.until(|| world.all(Kind::NatGateway).len() == 2).await;
        minutes(1).await;
        let table = ("RouteTableId", public.route_table_id.as_str());
        world.act("DeleteRoute", &[table, ("DestinationCidrBlock", "0.0.0.0/0")]);
        world.until(|| !matches!(world.sim.egress(private), Egress::Nat { .. })).await;
    };
    tokio::select! {
        changed = world.change(small()) => world.assert_holds_exactly(&changed.unwrap()),
        () = meddling => panic!("{private} was cut off"),
    }
    assert!(world.has_reported("has no route to the internet"));
}

#[tokio::test(start_paused = true)]
async fn a_new_network_does_not_borrow_the_cidr_that_its_namesake_has_just_deleted() {
    let spec = json!({
        "name": "blue", "vpc": "vpc-0123456789abcdef0", "zones": 1, "nat": "none",
        "secondaryCidrs": ["100.64.0.0/16"], "podSubnets": true,
    });
    let world = World::seeded();
    world.up(spec.clone()).await.unwrap();
    minutes(10).await;
    let lag = Duration::from_secs(45);
    world.sim.configure(|settings| {
        (settings.read_lag, settings.flipping_reads) = (lag..=lag, true);
        settings.block_transition = Duration::ZERO..=Duration::ZERO;
    });
    for _ in 0..5 {
        world.down("blue").await.unwrap();
        world.up(spec.clone()).await.unwrap();
        minutes(10).await;
    }
    assert_eq!(world.calls("AssociateVpcCidrBlock").len(), 6);
}

#[tokio::test(start_paused = true)]
async fn a_read_that_shows_a_terminated_instance_running_again_does_not_block_down() {
    let lag = Duration::from_mins(2);
    for seed in 0..5 {
        let world = World::with(|settings| settings.seed = seed);
        let spec = json!({"name": "blue", "zones": 1, "teardown": {"instances": "terminate"}});
        let outputs = world.up(spec).await.unwrap();
        world.stage(&outputs, &Staging { stray_instance: true, ..Staging::none() });
        minutes(10).await;
        world.sim.configure(|it| (it.read_lag, it.flipping_reads) = (lag..=lag, true));
        world.down("blue").await.unwrap();
        world.assert_empty().await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_recovered_address_is_retained_though_its_gateway_had_gone() {
    let world = World::default();
    let spec = json!({"name": "blue", "zones": 1, "teardown": {"addresses": "retain"}});
    let outputs = world.up(spec).await.unwrap();
    world.act("DeleteNatGateway", &[("NatGatewayId", outputs.nat_gateways[0].id.as_str())]);
    minutes(10).await;
    let world = world.with_another_ledger();
    world.context().recover(&outputs.network_id, None).await.unwrap();
    world.down("blue").await.unwrap();
    let left = Vec::from_iter(world.sim.inventory().into_iter().map(|item| item.id));
    assert_eq!(left, [outputs.nat_gateways[0].allocation_id.as_str()]);
}

#[tokio::test(start_paused = true)]
async fn what_down_found_late_and_could_not_delete_serves_the_next_up() {
    let denied = Effect::Refuse { status: 403, code: "UnauthorizedOperation".into() };
    let mut spec = bare();
    spec["securityGroups"] = json!({"app": {}});
    for kind in ["Subnet", "SecurityGroup"] {
        let (world, create) = (World::default(), format!("Create{kind}"));
        world.sim.inject(Fault::on(&create).effect(Effect::LandLate(Duration::from_secs(45))));
        world.sim.inject(Fault::on(format!("Delete{kind}")).always().effect(denied.clone()));
        world.kill(world.up(spec.clone()), || !world.calls(&create).is_empty()).await;
        assert_eq!(world.down("blue").await.unwrap_err().kind, ErrorKind::Blocked);
        world.sim.clear_faults();
        world.assert_holds_exactly(&world.up(spec.clone()).await.unwrap());
        assert_eq!(world.calls(&create).len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_rule_that_turns_up_late_is_no_duplicate_if_it_is_the_only_one() {
    let (world, authorize) = (World::default(), "AuthorizeSecurityGroupIngress");
    world.sim.inject(Fault::on(authorize).effect(Effect::LandLate(Duration::from_mins(1))));
    let mut spec = small();
    spec["securityGroups"] = json!({"app": {"ingress": [{"ports": 22, "from": "10.9.0.0/16"}]}});
    // Somebody's equal rule serves for a while, and is gone when ours lands.
    let meddling = async {
        world.until(|| !world.calls(authorize).is_empty()).await;
        let group = world.all(Kind::SecurityGroup).remove(0).id;
        let rule = [
            ("GroupId", &*group),
            ("IpPermissions.1.IpProtocol", "tcp"),
            ("IpPermissions.1.FromPort", "22"),
            ("IpPermissions.1.ToPort", "22"),
            ("IpPermissions.1.IpRanges.1.CidrIp", "10.9.0.0/16"),
        ];
        world.act(authorize, &rule);
        tokio::time::sleep(Duration::from_secs(45)).await;
        world.act("RevokeSecurityGroupIngress", &rule);
    };
    tokio::join!(world.up(spec), meddling).0.unwrap();
    assert_eq!(world.calls("RevokeSecurityGroupIngress"), []);
    assert_eq!(world.drift("blue").await, [""; 0]);
}

/// The simulator has no firewalls, so the survey is given the route that would lead to one.
#[tokio::test(start_paused = true)]
async fn an_endpoint_that_a_route_leads_to_holds_on_to_nat() {
    let world = World::default();
    let outputs = world.up(small()).await.unwrap();
    let staged = world.stage(&outputs, &Staging { guardduty: true, ..Staging::none() });
    let endpoint = staged.guardduty_endpoint.unwrap();
    minutes(10).await;
    let spec = Spec::from_json(&json!({"name": "blue", "zones": 1, "nat": "none"})).unwrap();
    let state = world.state("blue").await.unwrap();
    let Proposal { network, removals, cloud, .. } =
        world.context().propose(spec, Some(&state)).await.unwrap();
    let mut survey = cloud.survey(&outputs.vpc_id).await.unwrap();
    check_removals(&state, &network.plan, &removals, &survey).unwrap();

    let public = survey.resources.iter_mut().find(|it| it.id == outputs.subnets[0].route_table_id);
    let Detail::RouteTable(table) = &mut public.unwrap().detail else { panic!("no table") };
    table.routes[0].target = Some(endpoint.as_str().into());
    let error = check_removals(&state, &network.plan, &removals, &survey).unwrap_err();
    assert!(error.message.contains(&endpoint), "{error}");
}
