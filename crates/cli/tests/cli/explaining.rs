//! `explain`, and a blocked `down`.

use serde_json::Value;
use vpcward_sim::{Effect, Fault, Item, Kind, Simulator, StagedCluster, Staging};

use crate::user::{Account, User, assert_says, finish};

const REGION: &str = "eu-west-1";

#[test]
fn a_blocked_down_leaves_the_details_to_explain_and_goes_through_once_the_cluster_is_dead() {
    let (user, outputs) = User::with_blue();
    user.run("sandbox start-cluster blue", 0);
    let before = user.inventory();

    let explained =
        user.run(&format!("explain {} --sandbox", outputs["vpcId"].as_str().unwrap()), 0).stdout;
    let words = [
        "[Service shop/web, cluster blue]: in use",
        "deleted with its classic load balancer",
        "# IN USE: EKS cluster blue",
        "# IN USE: NAT gateway",
        "elb delete-load-balancer",
        "[GuardDuty]",
        "leaked by the VPC CNI, cluster blue",
        "addresses free",
    ];
    assert_says(&explained, &words);
    for flag in ["--yes", "--dry-run"] {
        let blocked = user.run(&format!("down blue --sandbox {flag}"), 4);
        assert_eq!(blocked.stdout, "");
        assert_says(&blocked.stderr, &["blocked: blue is in use", "EKS cluster blue"]);
    }
    let document = user.json("down blue --sandbox --yes", 4);
    assert_eq!(document["error"]["kind"], "blocked");
    assert!(explained.contains(document["commands"][0].as_str().unwrap()));
    assert_eq!(user.inventory(), before);

    user.run("sandbox kill-cluster blue", 0);
    let preview = user.json("down blue --sandbox --dry-run", 0);
    let announced = user.double().run("down blue --sandbox --yes", 0).stderr;
    let (announced, _) = announced.split_once("ok BeginDown").unwrap();
    assert_says(
        announced,
        &["Leftovers to remove", preview["leftovers"][0]["id"].as_str().unwrap()],
    );
    let receipt = user.json("down blue --sandbox --yes", 0);
    assert!(receipt["leftovers"].as_array().unwrap().len() > 10);
    assert_eq!(
        [&preview["deleted"], &preview["leftovers"]],
        [&receipt["deleted"], &receipt["leftovers"]]
    );
    assert_eq!(user.inventory(), []);
}

#[test]
fn a_vpc_that_is_not_there_is_bad_input() {
    let user = User::new();
    assert_says(
        &user.run("explain vpc-0123456789abcdef0 --sandbox", 2).stderr,
        &["us-east-1", "--region"],
    );
    assert_says(&user.run("explain blue --sandbox", 2).stderr, &["hexadecimal"]);
}

/// Ties `vpc` to `other`, and holds the staged cluster's load balancer and instance.
fn add_rare_holders(account: &Simulator, vpc: &str, other: &str, staged: &StagedCluster) {
    let create = |action, params: &[(&str, &str)]| account.create(REGION, action, params).unwrap();
    let act = |action, params: &[(&str, &str)]| drop(account.act(REGION, action, params).unwrap());
    create("CreateCarrierGateway", &[("VpcId", vpc)]);
    let outpost = [("VpcId", vpc), ("LocalGatewayRouteTableId", "lgw-rtb-0123456789abcdef0")];
    create("CreateLocalGatewayRouteTableVpcAssociation", &outpost);
    let group = staged.node_group.as_deref().unwrap();
    act("AssociateSecurityGroupVpc", &[("GroupId", group), ("VpcId", other)]);
    account.request_peering(vpc).unwrap();

    let balancer = [("NetworkLoadBalancerArn.1", staged.network_balancer.as_deref().unwrap())];
    let service = create("CreateVpcEndpointServiceConfiguration", &balancer);
    let name = format!("com.amazonaws.vpce.{REGION}.{service}");
    create(
        "CreateVpcEndpoint",
        &[("VpcId", vpc), ("ServiceName", &name), ("VpcEndpointType", "Interface")],
    );
    let instance = staged.stray_instance.as_deref().unwrap();
    act(
        "ModifyInstanceAttribute",
        &[("InstanceId", instance), ("DisableApiTermination.Value", "true")],
    );
}

#[test]
fn explain_names_rare_ties_and_says_what_it_could_not_check() {
    let (user, account) = (User::new(), Account::serve());
    let sim = &account.simulator;
    sim.seed(REGION).unwrap();
    let (vpc, other) = ("vpc-0123456789abcdef0", "vpc-0123456789abcdef1");
    let staging = Staging { stray_instance: true, ..Staging::default() };
    add_rare_holders(sim, vpc, other, &sim.stage_cluster(vpc, "blue", &staging).unwrap());
    let explain = || {
        finish(user.vpcward(&account.endpoint, &format!("explain {vpc} --region {REGION}")), 0)
            .stdout
    };
    let words = [
        "carrier gateway cagw-",
        "local gateway route table association lgw-vpc-assoc-",
        "security group VPC association sg-",
        "endpoint service vpce-svc-",
        "reject-vpc-endpoint-connections",
        "reject-vpc-peering-connection",
    ];
    assert_says(&explain(), &words);

    for (action, status, code) in [
        ("DescribeCarrierGateways", 400, "InvalidAction"),
        ("DescribeSecurityGroupVpcAssociations", 500, "InternalError"),
        ("DescribeVpcEndpointServiceConfigurations", 403, "UnauthorizedOperation"),
        ("ListFargateProfiles", 403, "AccessDeniedException"),
    ] {
        sim.inject(Fault::on(action).always().effect(Effect::Refuse { status, code: code.into() }));
    }
    let words = [
        "lgw-vpc-assoc-",
        "Could not check carrier gateways (ec2:DescribeCarrierGateways does not work here).",
        "Could not check security group VPC associations",
        "Could not check endpoint services (ec2:DescribeVpcEndpointServiceConfigurations is denied).",
        "Could not check the Fargate profiles of \"blue\"",
    ];
    assert_says(&explain(), &words);
}

/// Needs the AWS CLI, which `tests/run` puts on the path.
#[test]
fn the_commands_that_explain_prints_delete_that_vpc_and_nothing_else() {
    let (user, neighbour) = User::with_blue();
    let account = user.account();
    let namesake = Staging { eks_cluster: false, ..Staging::default() };
    account.stage_cluster(neighbour["vpcId"].as_str().unwrap(), "blue", &namesake).unwrap();
    let theirs = account.inventory();

    // One that vpcward did not build.
    let create = |action, params: &[(&str, &str)]| account.create(REGION, action, params).unwrap();
    let vpc = &create("CreateVpc", &[("CidrBlock", "10.9.0.0/16")]);
    let subnet = |cidr, zone| {
        create("CreateSubnet", &[("VpcId", vpc), ("CidrBlock", cidr), ("AvailabilityZone", zone)])
    };
    let (first, _) = (&subnet("10.9.0.0/24", "eu-west-1a"), subnet("10.9.1.0/24", "eu-west-1b"));
    let (gateway, vpn) = (
        &create("CreateInternetGateway", &[]),
        &create("CreateVpnGateway", &[("Type", "ipsec.1")]),
    );
    let (address, table) =
        (&create("AllocateAddress", &[]), &create("CreateRouteTable", &[("VpcId", vpc)]));
    let name = "x\n'; touch pwned; $(touch pwned) \u{202e}";
    let calls: [(&str, &[(&str, &str)]); 8] = [
        ("AttachInternetGateway", &[("InternetGatewayId", gateway), ("VpcId", vpc)]),
        ("AttachVpnGateway", &[("VpnGatewayId", vpn), ("VpcId", vpc)]),
        ("AssociateRouteTable", &[("RouteTableId", table), ("SubnetId", first)]),
        ("CreateNatGateway", &[("SubnetId", first), ("AllocationId", address)]),
        ("CreateNetworkAcl", &[("VpcId", vpc)]),
        ("CreateEgressOnlyInternetGateway", &[("VpcId", vpc)]),
        (
            "CreateVpcPeeringConnection",
            &[("VpcId", vpc), ("PeerVpcId", neighbour["vpcId"].as_str().unwrap())],
        ),
        ("CreateTags", &[("ResourceId.1", first), ("Tag.1.Key", "Name"), ("Tag.1.Value", name)]),
    ];
    for (action, params) in calls {
        account.act(REGION, action, params).unwrap();
    }
    let everything = Staging {
        managed_node_group: true,
        egress_citation: true,
        stray_instance: true,
        hidden_instance: true,
        lambda_interface: true,
        mount_target: true,
        pod_security_groups: true,
        ..Staging::default()
    };
    let staged = account.stage_cluster(vpc, "blue", &everything).unwrap();
    add_rare_holders(&account, vpc, neighbour["vpcId"].as_str().unwrap(), &staged);

    let server = user.serve(10_000);
    let explain = |flag| {
        finish(
            user.vpcward(&server.endpoint, &format!("explain {vpc} --region {REGION} {flag}")),
            0,
        )
    };
    let (script, document) = (explain("--script").stdout, explain("--json").stdout);
    let commands = serde_json::from_str::<Value>(&document).unwrap()["commands"].take();
    assert!(
        commands
            .as_array()
            .unwrap()
            .iter()
            .all(|command| script.contains(command.as_str().unwrap()))
    );
    user.write("script", &script);
    let mut shell = user.command("sh", &server.endpoint);
    shell.arg("script");
    finish(shell, 0);
    drop(server);

    assert!(!user.path("pwned").exists());
    let (kept, rest): (Vec<Item>, Vec<Item>) =
        user.inventory().into_iter().partition(|item| theirs.iter().any(|t| t.id == item.id));
    assert_eq!(kept, theirs);
    // None of these is in a VPC, and each may be wanted afterwards.
    assert_eq!(
        Vec::from_iter(rest.iter().map(|item| item.kind)),
        [Kind::Address, Kind::VpnGateway, Kind::FileSystem]
    );
}

#[test]
fn the_commands_go_where_explain_looked_and_stop_at_what_has_none() {
    let (user, outputs) = User::with_blue();
    let vpc = outputs["vpcId"].as_str().unwrap();
    user.run("sandbox start-cluster blue --with database", 0);
    let assert_all_have = |document: &Value, option: &str| {
        let commands = document["commands"].as_array().unwrap();
        assert!(
            commands.len() > 20 && commands.iter().all(|c| c.as_str().unwrap().contains(option))
        );
    };
    assert_all_have(&user.json(&format!("explain {vpc} --sandbox"), 0), "--endpoint-url");
    user.write("script", &user.run(&format!("explain {vpc} --sandbox --script"), 0).stdout);
    let before = user.inventory();

    let server = user.serve(1);
    user.write("profiles", "[prod]\naws_access_key_id = a\naws_secret_access_key = b\n");
    let mut explain = user.vpcward(
        &server.endpoint,
        &format!("explain {vpc} --region {REGION} --profile prod --json"),
    );
    explain.env("AWS_SHARED_CREDENTIALS_FILE", "profiles");
    assert_all_have(&serde_json::from_str(&finish(explain, 0).stdout).unwrap(), "--profile prod");

    let mut shell = user.command("sh", &server.endpoint);
    shell.arg("script");
    assert_says(&finish(shell, 1).stderr, &["First remove what uses eni-"]);
    drop(server);
    assert_eq!(user.inventory(), before);
}

#[test]
fn a_dry_run_is_blocked_by_what_would_block_the_run() {
    let (user, outputs) = User::with_blue();
    let table = user
        .account()
        .create(REGION, "CreateRouteTable", &[("VpcId", outputs["vpcId"].as_str().unwrap())])
        .unwrap();
    assert_says(
        &user.run("down blue --sandbox --dry-run", 4).stderr,
        &["To delete", "would stop at", &table],
    );
}

#[test]
fn a_dry_run_sees_an_elastic_ip_that_somebody_else_now_uses() {
    let user = User::new();
    user.write("blue", "{name: blue, zones: 1}");
    let gateway = user.json("up -f blue --sandbox", 0)["natGateways"][0].take();
    let [id, address] = ["id", "allocationId"].map(|key| gateway[key].as_str().unwrap());
    user.account().act("us-east-1", "DeleteNatGateway", &[("NatGatewayId", id)]).unwrap();
    user.pass_hours(1);
    user.run("sandbox seed", 0);
    user.run("down blue --sandbox --dry-run", 0);

    let theirs = [("SubnetId", "subnet-0123456789abcdef0"), ("AllocationId", address)];
    user.account().create("us-east-1", "CreateNatGateway", &theirs).unwrap();
    user.pass_hours(1);
    let foreseen = user.run("down blue --sandbox --dry-run", 4).stderr;
    let (to_delete, rest) = foreseen.split_once("To keep").unwrap();
    assert!(!to_delete.contains(address));
    assert_says(rest, &["would stop at Elastic IP", address, "associated with eni-"]);
    assert_says(&user.run("down blue --sandbox --yes", 4).stderr, &[address]);
}

#[test]
fn a_teardown_that_stops_at_the_end_lists_nothing_that_it_has_deleted() {
    let (user, outputs) = User::with_blue();
    let vpc = outputs["vpcId"].as_str().unwrap();
    let table = user.account().create(REGION, "CreateRouteTable", &[("VpcId", vpc)]).unwrap();
    let blocked = user.json("down blue --sandbox --yes", 4);
    let listed = blocked["blockers"].as_array().unwrap().iter().map(|blocker| &blocker["id"]);
    assert_eq!(Vec::from_iter(listed), [&table, vpc]);
}

#[test]
fn only_what_is_alive_is_marked_as_in_use() {
    let (user, outputs) = User::with_blue();
    let explain = format!("explain {} --sandbox", outputs["vpcId"].as_str().unwrap());
    let in_use = || {
        let blockers = user.json(&explain, 0)["blockers"].take();
        let marked = blockers.as_array().unwrap().iter().filter(|blocker| blocker["inUse"] == true);
        let mut kinds = Vec::from_iter(marked.map(|it| it["kind"].as_str().unwrap().to_owned()));
        kinds.dedup();
        kinds.join(" ")
    };
    assert_eq!(in_use(), "");
    user.run("sandbox start-cluster blue", 0);
    assert_eq!(
        in_use(),
        "scalingGroup cluster classicLoadBalancer loadBalancer endpoint natGateway internetGateway"
    );
    assert_says(&user.run(&format!("{explain} --script"), 0).stdout, &["# IN USE: EKS cluster"]);
    user.run("sandbox kill-cluster blue", 0);
    user.pass_hours(1);
    assert_eq!(in_use(), "");
}

#[test]
fn explain_reaches_a_target_account_and_no_other() {
    let user = User::new();
    user.run("sandbox seed", 0);
    user.write("far", "{name: far, account: '210987654321', region: ap-southeast-2, nat: none}");
    let vpc = user.json("up -f far --sandbox", 0)["vpcId"].take();
    let explain = format!("explain {} --sandbox", vpc.as_str().unwrap());
    user.run(&explain, 2);
    assert_eq!(
        user.json(&format!("{explain} --account 210987654321"), 0)["account"],
        "210987654321"
    );
    assert_says(&user.run("sandbox start-cluster far", 0).stdout, &["--account 210987654321"]);
    let said = user.run(&format!("{explain} --account 999999999999"), 2).stderr;
    assert_says(&said, &["999999999999 is not one of the target accounts"]);
}
