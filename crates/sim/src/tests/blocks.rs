use super::*;

#[tokio::test(start_paused = true)]
async fn a_secondary_block_takes_subnets_once_associated_and_is_held_by_them() {
    let aws = Aws::new();
    let vpc = aws.vpc().await;
    let made = aws.ok(format!("AssociateVpcCidrBlock VpcId={vpc} CidrBlock=100.64.0.0/16")).await;
    assert_eq!(made.get("state"), "associating");
    let create = format!("CreateSubnet VpcId={vpc} CidrBlock=100.64.0.0/18");
    assert_eq!(aws.code(&create).await, "InvalidSubnet.Range");
    wait(6).await;
    let subnet = aws.ok(&create).await.get("subnetId");
    aws.ok(format!("CreateRouteTable VpcId={vpc}")).await;
    assert_eq!(aws.ok("DescribeRouteTables").await.all("gatewayId"), ["local"; 4]);

    let remove = format!("DisassociateVpcCidrBlock AssociationId={}", made.get("associationId"));
    assert_eq!(aws.code(&remove).await, "InvalidCidrBlock.InUse");
    aws.ok(format!("DeleteSubnet SubnetId={subnet}")).await;
    assert_eq!(aws.ok(&remove).await.get("state"), "disassociating");
    wait(6).await;
    assert_eq!(
        aws.ok("DescribeVpcs").await.all("state"),
        ["available", "associated", "disassociated"]
    );
    assert_eq!(aws.ok("DescribeRouteTables").await.all("gatewayId"), ["local"; 2]);
    assert_eq!(aws.code(&remove).await, "InvalidVpcCidrBlockAssociationID.NotFound");
    wait(3600).await;
    let primary = aws.ok("DescribeVpcs").await;
    assert_eq!(primary.all("associationId").len(), 1);
    let remove = format!("DisassociateVpcCidrBlock AssociationId={}", primary.get("associationId"));
    assert_eq!(aws.code(remove).await, "OperationNotPermitted");
}

#[tokio::test(start_paused = true)]
async fn secondary_blocks_are_restricted_and_limited() {
    let aws = Aws::new();
    let vpc = aws.vpc().await;
    for (range, code) in [
        ("10.0.128.0/17", "CidrConflict"),
        ("192.168.0.0/16", "InvalidVpc.Range"),
        ("198.19.0.0/16", "InvalidVpc.Range"),
        ("10.2.0.0/15", "InvalidVpc.Range"),
        ("10.1.0.0/16", "ok"),
        ("10.1.0.0/16", "CidrConflict"),
        ("10.2.0.0/16", "ok"),
        ("100.64.0.0/16", "ok"),
        ("198.18.0.0/16", "ok"),
        ("10.3.0.0/16", "CidrLimitExceeded"),
    ] {
        let call = format!("AssociateVpcCidrBlock VpcId={vpc} CidrBlock={range}");
        assert_eq!(aws.code(call).await, code, "{range}");
    }
    aws.ipv6(&vpc).await;
}

#[tokio::test(start_paused = true)]
async fn a_vpc_made_with_ipv6_takes_dual_stack_subnets() {
    let aws = Aws::new();
    let made = aws.ok("CreateVpc CidrBlock=10.0.0.0/16 AmazonProvidedIpv6CidrBlock=true").await;
    let (vpc, range) = (made.get("vpcId"), made.get("ipv6CidrBlock").replace("/56", "/64"));
    let create =
        |n| format!("CreateSubnet VpcId={vpc} CidrBlock=10.0.{n}.0/24 Ipv6CidrBlock={range}");
    assert_eq!(aws.code(create(0)).await, "InvalidSubnet.Range");
    wait(6).await;
    assert_eq!(aws.ok(create(0)).await.get("ipv6CidrBlock"), range);
    assert_eq!(aws.code(create(1)).await, "InvalidSubnet.Conflict");
    assert_eq!(
        aws.ok("DescribeRouteTables").await.get("destinationIpv6CidrBlock"),
        made.get("ipv6CidrBlock")
    );
}

#[tokio::test(start_paused = true)]
async fn a_subnet_assigns_ipv6_addresses_only_while_it_has_a_block() {
    let aws = Aws::new();
    let vpc = aws.vpc().await;
    let (subnet, range) = (aws.subnet(&vpc, 0, 'a').await, aws.ipv6(&vpc).await);
    let assign = |on| {
        format!("ModifySubnetAttribute SubnetId={subnet} AssignIpv6AddressOnCreation.Value={on}")
    };
    assert_eq!(aws.code(assign(true)).await, "InvalidParameterValue");
    let associate = format!("AssociateSubnetCidrBlock SubnetId={subnet} Ipv6CidrBlock={range}");
    let id = aws.ok(&associate).await.get("associationId");
    assert_eq!(aws.code(&associate).await, "CidrLimitExceeded");
    wait(6).await;
    aws.ok(assign(true)).await;
    assert_eq!(aws.ok("DescribeSubnets").await.get("assignIpv6AddressOnCreation"), "true");
    let remove = format!("DisassociateSubnetCidrBlock AssociationId={id}");
    assert_eq!(aws.code(&remove).await, "InvalidCidrBlock.InUse");
    aws.ok(assign(false)).await;
    aws.ok(&remove).await;
    wait(6).await;
    aws.ok(&associate).await;
}

#[tokio::test(start_paused = true)]
async fn a_vpc_has_one_egress_only_gateway_which_a_token_or_a_tag_finds_again() {
    let aws = Aws::new();
    let tags = tagged("egress-only-internet-gateway", "k", "v");
    let create = format!("CreateEgressOnlyInternetGateway VpcId={} {tags}", aws.vpc().await);
    let id = aws.ok(format!("{create} ClientToken=t")).await.get("egressOnlyInternetGatewayId");
    assert_eq!(aws.code(&create).await, "EgressOnlyInternetGatewayLimitExceeded");
    for call in [
        format!("{create} ClientToken=t"),
        format!("DescribeEgressOnlyInternetGateways {}", filter("tag:k", "v")),
    ] {
        assert_eq!(aws.ok(call).await.all("egressOnlyInternetGatewayId"), [&id]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_vpc_is_found_by_the_association_id_of_any_of_its_blocks() {
    const IPV4: &str = "cidr-block-association.association-id";
    const IPV6: &str = "ipv6-cidr-block-association.association-id";
    let aws = Aws::new();
    aws.vpc().await;
    let created = aws.ok("CreateVpc CidrBlock=10.0.0.0/16").await;
    let vpc = created.get("vpcId");
    let associate = async |block| {
        aws.ok(format!("AssociateVpcCidrBlock VpcId={vpc} {block}")).await.get("associationId")
    };
    let secondary = associate("CidrBlock=100.64.0.0/16").await;
    let ipv6 = associate("AmazonProvidedIpv6CidrBlock=true").await;
    for (name, id, found) in [
        (IPV4, &created.get("associationId"), true),
        (IPV4, &secondary, true),
        (IPV6, &ipv6, true),
        (IPV4, &ipv6, false),
        (IPV6, &secondary, false),
    ] {
        let reply = aws.ok(format!("DescribeVpcs {}", filter(name, id))).await;
        assert_eq!(reply.all("vpcId"), Vec::from_iter(found.then_some(&vpc)), "{name} {id}");
    }
}
