use super::*;
use crate::{Effect, Fault};

const CREATE: &str = "CreateVpc CidrBlock=10.0.0.0/16";

#[tokio::test(start_paused = true)]
async fn a_fault_skips_then_fires_as_often_as_asked() {
    let aws = Aws::new();
    let refuse = Effect::Refuse { status: 403, code: "UnauthorizedOperation".to_owned() };
    aws.sim.inject(Fault::on("CreateVpc").skip(1).times(2).effect(refuse));
    let mut seen = Vec::new();
    for _ in 0..4 {
        aws.ok("DescribeVpcs").await;
        seen.push((aws.ec2(CREATE).await.status, aws.sim.pending_faults()));
    }
    assert_eq!(seen, [(200, 1), (403, 1), (403, 0), (200, 0)]);
    assert_eq!(aws.items(Kind::Vpc).len(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_lasting_fault_hits_only_what_it_matches_until_cleared() {
    let aws = Aws::new();
    aws.sim.inject(Fault::on_write().with_value("10.0.0.0/16").always());
    aws.ok("CreateVpc CidrBlock=10.1.0.0/16").await;
    aws.ok(format!("DescribeVpcs {}", filter("cidr", "10.0.0.0/16"))).await;
    assert_eq!([aws.code(CREATE).await, aws.code(CREATE).await], ["InternalError"; 2]);
    aws.sim.clear_faults();
    aws.ok(CREATE).await;
}

#[tokio::test(start_paused = true)]
async fn a_call_can_take_effect_although_it_seems_to_fail() {
    let error_after = Effect::ErrorAfter { status: 503, code: "Unavailable".to_owned() };
    for (effect, code) in [(Effect::LoseReply, "lost"), (error_after, "Unavailable")] {
        let aws = Aws::new();
        aws.sim.inject(Fault::on_any().effect(effect));
        assert_eq!(aws.code(CREATE).await, code);
        assert_eq!(aws.ok("DescribeVpcs").await.all("vpcId").len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_hidden_create_exists_unseen_and_a_late_one_does_not_exist_yet() {
    let minute = Duration::from_mins(1);
    for (effect, exists) in [(Effect::Hide(minute), 1), (Effect::LandLate(minute), 0)] {
        let aws = Aws::with(Settings { flipping_reads: true, ..calm() });
        aws.sim.inject(Fault::on_any().effect(effect));
        assert_eq!(aws.code(CREATE).await, "lost");
        for _ in 0..10 {
            wait(5).await;
            assert!(aws.ok("DescribeVpcs").await.all("vpcId").is_empty());
        }
        assert_eq!(aws.items(Kind::Vpc).len(), exists);
        wait(10).await;
        assert_eq!(aws.ok("DescribeVpcs").await.all("vpcId").len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_failed_gateway_frees_its_address_for_the_next() {
    let aws = Aws::new();
    aws.sim.inject(
        Fault::on_any().effect(Effect::FailNatGateway { code: "InternalError".to_owned() }),
    );
    let (net, address) = (aws.network().await, aws.address().await);
    assert_eq!(aws.code("CreateNatGateway").await, "MissingParameter");
    assert_eq!(aws.sim.pending_faults(), 1);
    let failed = aws.nat(&net.public, &address).await;
    wait(140).await;
    aws.nat(&net.public, &address).await;
    wait(140).await;
    assert_eq!(
        aws.ok(format!("DescribeNatGateways NatGatewayId.1={failed}")).await.get("failureCode"),
        "InternalError"
    );
    assert_eq!(aws.items(Kind::NatGateway)[0].state, "available");
    assert_eq!(aws.sim.violations(), []);
}
