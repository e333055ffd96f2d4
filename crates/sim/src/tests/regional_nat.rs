use super::*;
use crate::{Effect, Egress, Fault, Violation};

fn create(vpc: &str, address: &str) -> String {
    format!(
        "CreateNatGateway AvailabilityMode=regional VpcId={vpc} \
         AvailabilityZoneAddress.1.AvailabilityZone=eu-west-1b \
         AvailabilityZoneAddress.1.AllocationId.1={address}"
    )
}

/// A network whose private subnet, in zone a, routes to a gateway with an address in zone b.
async fn routed(aws: &Aws) -> (Network, String, String) {
    let (net, address) = (aws.network().await, aws.address().await);
    let nat = aws.ok(create(&net.vpc, &address)).await.get("natGatewayId");
    wait(140).await;
    aws.ok(format!(
        "CreateRoute RouteTableId={} DestinationCidrBlock=0.0.0.0/0 NatGatewayId={nat}",
        net.private_table
    ))
    .await;
    (net, nat, address)
}

fn exit_zone(aws: &Aws, subnet: &str) -> String {
    match aws.sim.egress(subnet) {
        Egress::Nat { zone_id, .. } => zone_id,
        other => panic!("{other:?}"),
    }
}

#[tokio::test(start_paused = true)]
async fn it_holds_its_table_its_address_and_the_internet_gateway_until_deleted() {
    let aws = Aws::new();
    let (net, nat, address) = routed(&aws).await;
    let described = aws.ok("DescribeNatGateways").await;
    assert_eq!(
        ["availabilityMode", "availabilityZoneId", "status"].map(|name| described.get(name)),
        ["regional", "euw1-az1", "succeeded"]
    );
    assert!(described.all("subnetId").is_empty());
    let table = described.get("routeTableId");
    let listed = aws.ok(format!("DescribeRouteTables RouteTableId.1={table}")).await;
    assert_eq!(listed.all("gatewayId"), ["local", &net.gateway, &nat]);
    assert_eq!(listed.get("main"), "false");

    aws.ok(format!("DeleteNatGateway NatGatewayId={nat}")).await;
    let detach =
        format!("DetachInternetGateway InternetGatewayId={} VpcId={}", net.gateway, net.vpc);
    let (release, delete) = (
        format!("ReleaseAddress AllocationId={address}"),
        format!("DeleteRouteTable RouteTableId={table}"),
    );
    assert_eq!(aws.code(&detach).await, "DependencyViolation");
    assert_eq!(aws.code(&delete).await, "DependencyViolation");
    assert_eq!(aws.code(&release).await, "AuthFailure");
    wait(85).await;
    assert_eq!(aws.code(&delete).await, "InvalidRouteTableID.NotFound");
    aws.ok(detach).await;
    aws.ok(release).await;
}

#[tokio::test(start_paused = true)]
async fn a_zone_is_served_across_zones_while_it_has_no_address() {
    let aws = Aws::new();
    let (net, nat, _) = routed(&aws).await;
    let address = aws.address().await;
    let associate = format!(
        "AssociateNatGatewayAddress NatGatewayId={nat} AvailabilityZoneId=euw1-az3 AllocationId.1={address}"
    );
    assert_eq!(aws.ok(&associate).await.get("status"), "associating");
    assert_eq!(aws.code(&associate).await, "Resource.AlreadyAssociated");
    assert_eq!(exit_zone(&aws, &net.private), "euw1-az1");
    wait(180).await;
    assert_eq!(exit_zone(&aws, &net.private), "euw1-az3");

    let described = aws.ok("DescribeNatGateways").await;
    let remove = |index: usize| {
        format!(
            "DisassociateNatGatewayAddress NatGatewayId={nat} AssociationId.1={}",
            described.all("associationId")[index]
        )
    };
    assert_eq!(aws.ok(remove(1)).await.get("status"), "disassociating");
    assert_eq!(exit_zone(&aws, &net.private), "euw1-az1");
    wait(340).await;
    assert_eq!(aws.code(remove(0)).await, "IncorrectState");
    wait(15).await;
    assert_eq!(aws.code(remove(0)).await, "InvalidParameterValue");
    aws.ok(format!("ReleaseAddress AllocationId={address}")).await;
    assert_eq!(aws.sim.violations(), []);
}

#[tokio::test(start_paused = true)]
async fn it_fails_late_and_frees_only_what_it_took() {
    let aws = Aws::new();
    let (net, _, busy) = routed(&aws).await;
    let (bare, free) = (aws.vpc().await, aws.address().await);
    for (vpc, address, code) in [
        (&net.vpc, &busy, "Resource.AlreadyAssociated"),
        (&bare, &free, "Gateway.NotAttached"),
        (&net.vpc, &free, "InternalError"),
    ] {
        if code == "InternalError" {
            aws.sim
                .inject(Fault::on_any().effect(Effect::FailNatGateway { code: code.to_owned() }));
        }
        let id = aws.ok(create(vpc, address)).await.get("natGatewayId");
        wait(75).await;
        assert_eq!(
            aws.ok(format!("DescribeNatGateways NatGatewayId.1={id}")).await.get("failureCode"),
            code
        );
    }
    assert_eq!(aws.code(format!("ReleaseAddress AllocationId={busy}")).await, "AuthFailure");
    aws.ok(format!("ReleaseAddress AllocationId={free}")).await;
    assert_eq!(aws.items(Kind::RouteTable).len(), 3);
    assert!(matches!(
        aws.sim.violations()[..],
        [Violation::AddressOfferedTwice { .. }, Violation::NatWithoutInternetGateway { .. }]
    ));
    let automatic = format!("CreateNatGateway AvailabilityMode=regional VpcId={}", net.vpc);
    assert_eq!(aws.code(automatic).await, "InvalidParameterValue");
}
