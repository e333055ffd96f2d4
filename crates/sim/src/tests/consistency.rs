use super::*;

fn lagging() -> Aws {
    Aws::with(Settings { read_lag: seconds(10, 10), ..calm() })
}

#[tokio::test(start_paused = true)]
async fn reads_lag_behind_creates_changes_and_deletes() {
    let aws = lagging();
    let vpc = aws.vpc().await;
    let by_id = format!("DescribeVpcs VpcId.1={vpc}");
    assert_eq!(aws.code(&by_id).await, "InvalidVpcID.NotFound");
    assert!(aws.ok("DescribeVpcs").await.all("vpcId").is_empty());
    wait(10).await;
    aws.ok(format!("CreateTags ResourceId.1={vpc} Tag.1.Key=k Tag.1.Value=v")).await;
    assert!(aws.ok(&by_id).await.all("key").is_empty());
    wait(5).await;
    aws.ok(format!("DeleteVpc VpcId={vpc}")).await;
    assert_eq!(aws.sim.inventory(), []);
    wait(5).await;
    assert_eq!(aws.ok(&by_id).await.all("key"), ["k"]);
    wait(5).await;
    assert_eq!(aws.code(&by_id).await, "InvalidVpcID.NotFound");
}

#[tokio::test(start_paused = true)]
async fn a_write_on_a_fresh_id_sometimes_does_not_find_it() {
    let aws = lagging();
    let write = format!("CreateRouteTable VpcId={}", aws.vpc().await);
    let mut codes = std::collections::BTreeSet::new();
    for _ in 0..20 {
        codes.insert(aws.code(&write).await);
    }
    assert_eq!(Vec::from_iter(codes), ["InvalidVpcID.NotFound", "ok"]);
}

#[tokio::test(start_paused = true)]
async fn a_flipping_read_can_lose_what_an_earlier_one_saw() {
    let aws = lagging();
    aws.sim.configure(|settings| settings.flipping_reads = true);
    aws.vpc().await;
    let mut seen = Vec::new();
    for _ in 0..100 {
        seen.push(aws.ok("DescribeVpcs").await.all("vpcId").len());
    }
    assert!(seen.windows(2).any(|pair| pair == [1, 0]));
    assert_eq!(seen[70..], [1; 30]);
}

#[tokio::test(start_paused = true)]
async fn what_somebody_else_does_shows_at_once_and_is_not_logged() {
    let aws = lagging();
    let vpc = aws.sim.create(REGION, "CreateVpc", &[("CidrBlock", "10.0.0.0/16")]).unwrap();
    assert_eq!(aws.ok("DescribeVpcs").await.all("vpcId"), [&vpc]);
    assert_eq!(
        aws.sim.act(REGION, "DeleteVpc", &[("VpcId", "vpc-1")]).unwrap_err().code,
        "InvalidVpcID.NotFound"
    );
    assert_eq!(aws.sim.calls().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn an_effect_lands_halfway_through_the_latency() {
    let aws = Aws::with(Settings { latency: Duration::from_secs(10), ..calm() });
    for (patience, vpcs) in [(4, 0), (6, 1)] {
        assert!(tokio::time::timeout(Duration::from_secs(patience), aws.vpc()).await.is_err());
        assert_eq!(aws.items(Kind::Vpc).len(), vpcs);
    }
}

#[tokio::test(start_paused = true)]
async fn a_seed_replays_exactly_however_often_the_state_is_inspected() {
    let run = async |seed, inspect| {
        let aws = Aws::with(Settings { seed, ..calm() });
        aws.nat(&aws.network().await.public, &aws.address().await).await;
        for _ in 0..20 {
            wait(10).await;
            if inspect {
                aws.sim.inventory();
            }
        }
        aws.vpc().await;
        (aws.sim.inventory(), aws.sim.calls())
    };
    assert_eq!(run(1, false).await, run(1, true).await);
    assert_ne!(run(1, false).await, run(2, false).await);
}
