//! What holds a VPC besides a cluster, and what AWS will not delete.

use jiff::SignedDuration;
use serde_json::json;
use vpcward_model::{ErrorKind, ResourceId, record::Outputs};
use vpcward_sim::{Egress, Fault, Kind, Staging};
use vpcward_tests::{REGION, World};

use crate::{VPC, assert_fails, minutes, refusal, security_group};

async fn with_zones(world: &World, zones: u8) -> Outputs {
    world.up(json!({"name": "blue", "zones": zones})).await.unwrap()
}

fn counts<const N: usize>(world: &World, kinds: [Kind; N]) -> [usize; N] {
    kinds.map(|kind| world.all(kind).len())
}

/// The text of the first such element in the reply to a read with these filters.
pub(crate) fn read(world: &World, action: &str, filters: &[(&str, &str)], element: &str) -> String {
    let params = (1..).zip(filters).flat_map(|(n, (name, value))| {
        [(format!("Filter.{n}.Name"), *name), (format!("Filter.{n}.Value.1"), *value)]
    });
    let params: Vec<_> = params.collect();
    let params: Vec<_> = params.iter().map(|(key, value)| (key.as_str(), *value)).collect();
    let reply = world.sim.act(REGION, action, &params).unwrap();
    let rest = reply.split_once(&format!("<{element}>")).unwrap().1;
    rest.split_once('<').unwrap().0.to_owned()
}

fn table_of(world: &World, subnet: &ResourceId) -> String {
    read(
        world,
        "DescribeRouteTables",
        &[("association.subnet-id", subnet.as_str())],
        "routeTableId",
    )
}

fn make_main(world: &World, vpc: &str, table: &str) {
    let main = [("vpc-id", vpc), ("association.main", "true")];
    let association = read(world, "DescribeRouteTables", &main, "routeTableAssociationId");
    world.act(
        "ReplaceRouteTableAssociation",
        &[("AssociationId", &association), ("RouteTableId", table)],
    );
}

/// `down` ends blocked within `most` minutes, and names `words`.
async fn assert_blocked(world: &World, most: i64, words: &[&str]) {
    let start = world.now();
    assert_fails(world.down("blue").await, ErrorKind::Blocked, words);
    let took = world.now().duration_since(start);
    assert!(took < SignedDuration::from_mins(most), "it took {took:#}");
}

async fn assert_goes(world: &World) {
    world.down("blue").await.unwrap();
    world.assert_empty().await;
}

#[tokio::test(start_paused = true)]
async fn our_table_that_was_made_the_main_one_goes_with_the_vpc() {
    let world = World::with(|settings| {
        settings.unverified.route_holds_internet_gateway = true;
        settings.unverified.association_outlives_subnet = true;
    });
    let outputs = with_zones(&world, 1).await;
    let table = table_of(&world, &outputs.public_subnet_ids[0]);
    make_main(&world, outputs.vpc_id.as_str(), &table);
    let start = world.now();
    let receipt = world.down("blue").await.unwrap();
    assert!(world.now().duration_since(start) < SignedDuration::from_mins(3));
    world.assert_empty().await;
    assert!(receipt.deleted.iter().any(|line| line.id.as_str() == table));
    assert_eq!(receipt.leftovers[0].owner, "came with the VPC");
}

#[tokio::test(start_paused = true)]
async fn no_table_is_taken_for_the_former_main_one_if_two_could_be() {
    let world = World::default();
    let outputs = with_zones(&world, 1).await;
    let theirs = world.create("CreateRouteTable", &[("VpcId", outputs.vpc_id.as_str())]);
    make_main(&world, outputs.vpc_id.as_str(), &table_of(&world, &outputs.private_subnet_ids[0]));
    assert_blocked(&world, 3, &[&theirs]).await;
    world.act("DeleteRouteTable", &[("RouteTableId", &theirs)]);
    assert_goes(&world).await;
}

#[tokio::test(start_paused = true)]
async fn our_table_that_is_the_main_one_of_a_borrowed_vpc_is_named() {
    let world = World::seeded();
    let outputs = world.up(json!({"name": "blue", "zones": 1, "vpc": VPC})).await.unwrap();
    let table = table_of(&world, &outputs.private_subnet_ids[0]);
    make_main(&world, VPC, &table);
    assert_blocked(&world, 3, &[&table, "ReplaceRouteTableAssociation"]).await;
    assert_eq!(counts(&world, [Kind::Subnet, Kind::NatGateway]), [4, 0]);
}

#[tokio::test(start_paused = true)]
async fn associations_with_deleted_subnets_and_with_gateways_are_ended() {
    let world = World::with(|settings| settings.unverified.association_outlives_subnet = true);
    let outputs = with_zones(&world, 1).await;
    let table = table_of(&world, &outputs.private_subnet_ids[0]);
    let theirs = [("VpcId", outputs.vpc_id.as_str()), ("CidrBlock", "10.1.0.0/24")];
    world.act("AssociateVpcCidrBlock", &theirs);
    minutes(1).await;
    let theirs = world.create("CreateSubnet", &theirs);
    world.act("AssociateRouteTable", &[("RouteTableId", &table), ("SubnetId", &theirs)]);
    world.act("DeleteSubnet", &[("SubnetId", &theirs)]);
    let gateway = &world.all(Kind::InternetGateway)[0].id;
    world.act("AssociateRouteTable", &[("RouteTableId", &table), ("GatewayId", gateway)]);
    assert_goes(&world).await;
}

#[tokio::test(start_paused = true)]
async fn a_zone_is_dropped_though_its_table_lists_the_deleted_subnet() {
    let world = World::with(|settings| settings.unverified.association_outlives_subnet = true);
    with_zones(&world, 2).await;
    let outputs = world.change(json!({"name": "blue", "zones": 1})).await.unwrap();
    world.assert_holds_exactly(&outputs);
}

/// Leaves a network load balancer of the cluster, and returns its ARN.
async fn with_network_balancer(world: &World) -> String {
    let staging = Staging { network_balancer: true, ..Staging::none() };
    world.stage(&with_zones(world, 1).await, &staging).network_balancer.unwrap()
}

#[tokio::test(start_paused = true)]
async fn an_endpoint_service_is_named_with_its_command_before_anything_is_deleted() {
    let world = World::default();
    let arn = with_network_balancer(&world).await;
    let service = world
        .create("CreateVpcEndpointServiceConfiguration", &[("NetworkLoadBalancerArn.1", &arn)]);
    let writes = world.writes().len();
    let command = format!("delete-vpc-endpoint-service-configurations --service-ids {service}");
    assert_blocked(&world, 1, &["endpoint service vpce-svc-", &command]).await;
    assert_eq!(world.writes().len(), writes);
    world.act("DeleteVpcEndpointServiceConfigurations", &[("ServiceId.1", &service)]);
    assert_goes(&world).await;
}

#[tokio::test(start_paused = true)]
async fn a_load_balancer_whose_holder_cannot_be_seen_is_named_once_the_rest_has_gone() {
    let world = World::default();
    let arn = with_network_balancer(&world).await;
    let service = world
        .create("CreateVpcEndpointServiceConfiguration", &[("NetworkLoadBalancerArn.1", &arn)]);
    let unseen = Fault::on("DescribeVpcEndpointServiceConfigurations").always();
    world.sim.inject(unseen.effect(refusal("UnauthorizedOperation")));
    assert_blocked(&world, 9, &[&arn, "ResourceInUse", "Could not check endpoint services"]).await;
    let kinds = [Kind::Subnet, Kind::TargetGroup, Kind::SecurityGroup, Kind::Address];
    assert_eq!(counts(&world, kinds), [1, 1, 2, 0]);
    world.act("DeleteVpcEndpointServiceConfigurations", &[("ServiceId.1", &service)]);
    assert_goes(&world).await;
}

#[tokio::test(start_paused = true)]
async fn a_request_to_peer_is_rejected() {
    let world = World::default();
    let request = world.sim.request_peering(with_zones(&world, 1).await.vpc_id.as_str()).unwrap();
    let receipt = world.down("blue").await.unwrap();
    assert_eq!(receipt.leftovers[0].id.as_str(), request);
    assert_eq!(read(&world, "DescribeVpcPeeringConnections", &[], "code"), "rejected");
    world.assert_empty().await;
}

#[tokio::test(start_paused = true)]
async fn an_active_peering_stays_whether_or_not_aws_would_delete_it_with_the_vpc() {
    for goes in [true, false] {
        let world = World::with(|settings| settings.unverified.peering_goes_with_vpc = goes);
        let peering = world.sim.peer_vpc(with_zones(&world, 1).await.vpc_id.as_str()).unwrap();
        world.tag(&peering, "kubernetes.io/cluster/blue", "owned");
        assert_blocked(&world, 3, &[&peering]).await;
        assert_eq!(counts(&world, [Kind::PeeringConnection, Kind::Subnet]), [1, 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn rare_ties_are_looked_for_only_once_aws_has_refused_and_are_then_named() {
    let world = World::default();
    with_zones(&world, 1).await;
    assert_goes(&world).await;
    assert_eq!(world.calls("DescribeCarrierGateways"), []);

    let vpc = with_zones(&world, 1).await.vpc_id;
    let here = ("VpcId", vpc.as_str());
    let carrier = world.create("CreateCarrierGateway", &[here]);
    let outpost = [here, ("LocalGatewayRouteTableId", "lgw-rtb-0123456789abcdef0")];
    let outpost = world.create("CreateLocalGatewayRouteTableVpcAssociation", &outpost);
    let other = world.create("CreateVpc", &[("CidrBlock", "10.9.0.0/16")]);
    let group = security_group(&world, &other, "theirs", ("team", "shop"));
    world.act("AssociateSecurityGroupVpc", &[here, ("GroupId", &group)]);
    assert_blocked(&world, 3, &[&carrier, &outpost, &group]).await;
}

#[tokio::test(start_paused = true)]
async fn a_group_that_is_associated_with_another_vpc_is_named() {
    let world = World::default();
    let vpc = with_zones(&world, 1).await.vpc_id;
    let group =
        security_group(&world, vpc.as_str(), "nodes", ("kubernetes.io/cluster/blue", "owned"));
    let other = world.create("CreateVpc", &[("CidrBlock", "10.9.0.0/16")]);
    world.act("AssociateSecurityGroupVpc", &[("GroupId", &group), ("VpcId", &other)]);
    assert_blocked(&world, 3, &[&group, &other]).await;
    assert_eq!(counts(&world, [Kind::Subnet, Kind::InternetGateway]), [0, 0]);
}

#[tokio::test(start_paused = true)]
async fn a_protected_instance_keeps_its_way_out_and_all_else_goes() {
    let world = World::default();
    let spec = json!({"name": "blue", "zones": 2, "teardown": {"instances": "terminate"}});
    let outputs = world.up(spec).await.unwrap();
    let staging = Staging { stray_instance: true, guardduty: false, ..Staging::default() };
    let stray = world.stage(&outputs, &staging).stray_instance.unwrap();
    let other = crate::instance(&world, &outputs.private_subnet_ids[1]);
    world.tag(&other, "kubernetes.io/cluster/blue", "owned");
    let protect = |on| {
        world.act(
            "ModifyInstanceAttribute",
            &[("InstanceId", &stray), ("DisableApiTermination.Value", on)],
        );
    };
    protect("true");
    world.kill_cluster(&outputs);
    let subnet = world.item(&stray.as_str().into()).detail["subnet"].as_str().unwrap().to_owned();
    let way_out = world.sim.egress(&subnet);
    assert!(matches!(way_out, Egress::Nat { .. }));

    assert_blocked(&world, 30, &[&stray, "OperationNotPermitted", "--no-disable-api-termination"])
        .await;
    assert_eq!(world.sim.egress(&subnet), way_out);
    let own = [Kind::Instance, Kind::NatGateway, Kind::Address, Kind::Subnet, Kind::RouteTable];
    assert_eq!(counts(&world, own), [1, 1, 1, 2, 2]);
    let clusters =
        [Kind::LoadBalancer, Kind::ClassicLoadBalancer, Kind::TargetGroup, Kind::SecurityGroup];
    assert_eq!(counts(&world, clusters), [0, 0, 0, 1]);

    protect("false");
    let receipt = world.down("blue").await.unwrap();
    world.assert_empty().await;
    assert!(receipt.leftovers.iter().any(|line| line.id.as_str() == stray));
    assert_eq!(receipt.kept, []);
}

#[tokio::test(start_paused = true)]
async fn an_instance_that_may_not_be_terminated_keeps_all_that_it_uses() {
    let world = World::default();
    let spec = json!({
        "name": "blue", "zones": 2, "nat": "regional", "ipv6": true, "endpoints": ["s3", "sts"],
        "teardown": {"instances": "terminate"},
    });
    let outputs = world.up(spec).await.unwrap();
    let subnet = outputs.private_subnet_ids[0].as_str();
    let node = crate::instance(&world, &subnet.into());
    world.tag(&node, "kubernetes.io/cluster/blue", "owned");
    minutes(2).await;
    let used = || {
        let kept = [Kind::VpcEndpoint, Kind::SecurityGroup, Kind::Address].map(|it| world.all(it));
        (world.sim.egress(subnet), world.sim.egress_ipv6(subnet), kept)
    };
    let before = used();
    world.sim.inject(Fault::on("TerminateInstances").effect(refusal("UnauthorizedOperation")));
    assert_blocked(&world, 2, &[&node]).await;
    assert_eq!(used(), before);
    assert_goes(&world).await;
}

#[tokio::test(start_paused = true)]
async fn a_locked_address_outlasts_its_vpc_and_is_named() {
    let world = World::default();
    let address = with_zones(&world, 2).await.nat_gateways[0].allocation_id.to_string();
    world.act(
        "ModifyAddressAttribute",
        &[("AllocationId", &address), ("DomainName", "mx.example.com")],
    );
    assert_blocked(&world, 4, &[&address, "InvalidAddress.Locked"]).await;
    assert_eq!(
        Vec::from_iter(world.sim.inventory().into_iter().map(|item| item.id)),
        [address.as_str()]
    );
    world.act("ResetAddressAttribute", &[("AllocationId", &address), ("Attribute", "domain-name")]);
    assert_goes(&world).await;
}

#[tokio::test(start_paused = true)]
async fn an_address_that_somebody_has_taken_is_named_once_the_rest_has_gone() {
    let world = World::seeded();
    let address = with_zones(&world, 1).await.nat_gateways[0].allocation_id.to_string();
    world.act("DeleteNatGateway", &[("NatGatewayId", &world.all(Kind::NatGateway)[0].id)]);
    minutes(2).await;
    let taker = crate::instance(&world, &crate::PUBLIC[0].into());
    world.act("AssociateAddress", &[("AllocationId", &address), ("InstanceId", &taker)]);
    assert_blocked(&world, 16, &[&address, "still associated"]).await;
    assert_eq!(counts(&world, [Kind::Vpc]), [2]);
}

#[tokio::test(start_paused = true)]
async fn whatever_is_denied_only_what_it_depends_on_stays() {
    use Kind::{Address, InternetGateway, SecurityGroup, Subnet, Vpc};
    for (action, left) in [
        ("DeleteNatGateway", [1, 1, 1, 1, 0]),
        ("DeleteTargetGroup", [0, 0, 0, 0, 0]),
        ("DeleteNetworkInterface", [1, 1, 0, 0, 1]),
        ("DeleteVpcEndpoints", [1, 1, 0, 0, 1]),
        ("DeleteRouteTable", [1, 0, 1, 0, 0]),
    ] {
        let world = World::default();
        let litter = Staging {
            application_balancer: true,
            leaked_interface: true,
            guardduty: true,
            ..Staging::none()
        };
        world.stage(&with_zones(&world, 1).await, &litter);
        world.sim.inject(Fault::on(action).always().effect(refusal("UnauthorizedOperation")));
        assert_blocked(&world, 12, &[action, "Sign in as a role"]).await;
        assert_eq!(
            counts(&world, [Vpc, Subnet, InternetGateway, Address, SecurityGroup]),
            left,
            "{action}"
        );
        world.sim.clear_faults();
        assert_goes(&world).await;
    }
}

#[tokio::test(start_paused = true)]
async fn what_was_spared_for_something_that_has_gone_since_is_gone_back_for() {
    let world = World::default();
    let staging = Staging { leaked_interface: true, ..Staging::none() };
    let leak = world.stage(&with_zones(&world, 1).await, &staging).leaked_interface.unwrap();
    world.sim.authorize(|call, _| call.action != "DeleteNetworkInterface");
    let somebody = async {
        world.until(|| world.all(Kind::InternetGateway).is_empty()).await;
        world.act("DeleteNetworkInterface", &[("NetworkInterfaceId", &leak)]);
    };
    tokio::join!(assert_goes(&world), somebody);
    assert!(world.has_reported("going back for"));
}
