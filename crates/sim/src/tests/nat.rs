use super::*;
use crate::{Egress, Violation};

fn timed() -> Aws {
    Aws::with(Settings {
        nat_create: seconds(100, 100),
        nat_delete: seconds(60, 60),
        address_release_lag: seconds(5, 5),
        ..calm()
    })
}

async fn describe(aws: &Aws, nat: &str) -> Reply {
    aws.ec2(format!("DescribeNatGateways NatGatewayId.1={nat}")).await
}

#[tokio::test(start_paused = true)]
async fn a_gateway_is_a_route_target_only_once_available() {
    let aws = timed();
    let net = aws.network().await;
    let nat = aws.nat(&net.public, &aws.address().await).await;
    let route =
        format!("CreateRoute RouteTableId={} DestinationCidrBlock=0.0.0.0/0", net.private_table);
    assert_eq!(
        aws.code(format!("{route} NatGatewayId={nat}")).await,
        "InvalidNatGatewayID.NotFound"
    );
    wait(100).await;
    aws.ok(format!("{route} NatGatewayId={nat}")).await;
    aws.ok(format!("{route} NatGatewayId={nat}")).await;
    assert_eq!(aws.code(format!("{route} GatewayId={}", net.gateway)).await, "RouteAlreadyExists");
    assert!(
        matches!(&aws.sim.violations()[..], [Violation::RouteToUnavailableGateway { state, .. }] if state == "pending")
    );
    let public_ip = describe(&aws, &nat).await.get("publicIp");
    assert_eq!(
        aws.sim.egress(&net.private),
        Egress::Nat { gateway: nat, zone_id: "euw1-az3".to_owned(), public_ip }
    );
}

#[tokio::test(start_paused = true)]
async fn a_gateway_in_a_private_subnet_gives_no_egress() {
    let aws = timed();
    let net = aws.network().await;
    let nat = aws.nat(&net.private, &aws.address().await).await;
    wait(100).await;
    aws.ok(format!(
        "CreateRoute RouteTableId={} DestinationCidrBlock=0.0.0.0/0 NatGatewayId={nat}",
        net.private_table
    ))
    .await;
    assert!(
        matches!(aws.sim.egress(&net.private), Egress::Broken(reason) if reason.contains(&net.private))
    );
}

#[tokio::test(start_paused = true)]
async fn an_address_that_looks_free_fails_a_second_gateway() {
    let aws = timed();
    let (net, address) = (aws.network().await, aws.address().await);
    let first = aws.nat(&net.public, &address).await;
    wait(125).await;
    assert!(aws.ok("DescribeAddresses").await.all("associationId").is_empty());
    let second = aws.nat(&net.public, &address).await;
    wait(100).await;
    assert_eq!(describe(&aws, &second).await.get("failureCode"), "Resource.AlreadyAssociated");
    let association = describe(&aws, &first).await.get("associationId");
    assert_eq!(aws.ok("DescribeAddresses").await.get("associationId"), association);
    assert!(
        matches!(&aws.sim.violations()[..], [Violation::AddressOfferedTwice { holder, .. }] if *holder == first)
    );
}

#[tokio::test(start_paused = true)]
async fn without_an_internet_gateway_it_fails_late_and_is_listed_for_an_hour() {
    let aws = timed();
    let subnet = aws.subnet(&aws.vpc().await, 0, 'a').await;
    let nat = aws.nat(&subnet, &aws.address().await).await;
    assert_eq!(describe(&aws, &nat).await.get("state"), "pending");
    wait(3600).await;
    assert_eq!(describe(&aws, &nat).await.get("failureCode"), "Gateway.NotAttached");
    assert_eq!(aws.items(Kind::NatGateway), []);
    aws.ok(format!("DeleteSubnet SubnetId={subnet}")).await;
    wait(60).await;
    assert_eq!(describe(&aws, &nat).await.code(), "NatGatewayNotFound");
    assert!(matches!(aws.sim.violations()[..], [Violation::NatWithoutInternetGateway { .. }]));
}

#[tokio::test(start_paused = true)]
async fn a_deleting_gateway_holds_its_subnet_its_address_and_the_internet_gateway() {
    let aws = timed();
    let (net, address) = (aws.network().await, aws.address().await);
    let nat = aws.nat(&net.public, &address).await;
    wait(100).await;
    aws.ok(format!(
        "CreateRoute RouteTableId={} DestinationCidrBlock=0.0.0.0/0 NatGatewayId={nat}",
        net.private_table
    ))
    .await;
    aws.ok(format!("DeleteNatGateway NatGatewayId={nat}")).await;
    let release = format!("ReleaseAddress AllocationId={address}");
    let blocked = [
        format!("DeleteSubnet SubnetId={}", net.public),
        format!("DetachInternetGateway InternetGatewayId={} VpcId={}", net.gateway, net.vpc),
    ];
    for call in &blocked {
        assert_eq!(aws.code(call).await, "DependencyViolation");
    }
    assert_eq!(aws.code(&release).await, "AuthFailure");
    wait(60).await;
    assert_eq!(describe(&aws, &nat).await.get("state"), "deleted");
    assert_eq!(aws.code(&release).await, "AuthFailure");
    let table = aws.ok(format!("DescribeRouteTables RouteTableId.1={}", net.private_table)).await;
    assert!(table.all("state").contains(&"blackhole"));
    wait(5).await;
    for call in blocked.iter().chain([&release]) {
        aws.ok(call).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_replayed_token_reports_the_present_state_and_builds_nothing() {
    let aws = timed();
    let (net, address) = (aws.network().await, aws.address().await);
    let create =
        |subnet| format!("CreateNatGateway SubnetId={subnet} AllocationId={address} ClientToken=t");
    let nat = aws.ok(create(&net.public)).await.get("natGatewayId");
    assert_eq!(aws.code(create(&net.private)).await, "IdempotentParameterMismatch");
    aws.ok(format!("DeleteNatGateway NatGatewayId={nat}")).await;
    wait(200).await;
    let replay = aws.ok(create(&net.public)).await;
    assert_eq!([replay.get("natGatewayId"), replay.get("state")], [&nat, "deleted"]);
    assert_eq!((aws.items(Kind::NatGateway), aws.sim.violations()), (vec![], vec![]));
}

#[tokio::test(start_paused = true)]
async fn the_gateways_of_each_vpc_take_the_listed_times_in_turn() {
    let aws = timed();
    aws.sim.configure(|settings| {
        settings.nat_create_in_turn = [70, 10].map(Duration::from_secs).to_vec();
    });
    let (first, second) = (aws.network().await, aws.network().await);
    let mut gateways = Vec::new();
    for subnet in [&first.public, &first.public, &first.public, &second.public] {
        gateways.push(aws.nat(subnet, &aws.address().await).await);
    }
    for (seconds, expected) in [
        (12, ["pending", "available", "pending", "pending"]),
        (60, ["available", "available", "pending", "available"]),
        (30, ["available"; 4]),
    ] {
        wait(seconds).await;
        for (gateway, state) in gateways.iter().zip(expected) {
            assert_eq!(describe(&aws, gateway).await.get("state"), state);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_address_has_no_reverse_dns_record() {
    let aws = Aws::new();
    let address = aws.address().await;
    let call =
        |id, name| format!("DescribeAddressesAttribute AllocationId.1={id} Attribute={name}");
    assert_eq!(aws.ok(call(address.as_str(), "domain-name")).await.get("addressSet"), "");
    assert_eq!(aws.code(call(&address, "colour")).await, "InvalidParameterValue");
    assert_eq!(aws.code(call("eipalloc-1", "domain-name")).await, "InvalidAllocationID.NotFound");
}
