use serde_json::{Value, json};

use super::*;

async fn efs(aws: &Aws, method: &str, path: &str, body: Option<Value>) -> Value {
    let body = body.map(|body| body.to_string()).unwrap_or_default();
    let reply = aws.send("elasticfilesystem", method, &format!("/2015-02-01/{path}"), body).await;
    serde_json::from_str(&reply.body).unwrap_or_default()
}

async fn mount(aws: &Aws, system: &str, subnet: &str, groups: &[&str]) -> Value {
    let body = json!({ "FileSystemId": system, "SubnetId": subnet, "SecurityGroups": groups });
    efs(aws, "POST", "mount-targets", Some(body)).await
}

#[tokio::test(start_paused = true)]
async fn a_mount_target_becomes_available_and_holds_its_group() {
    let aws = Aws::new();
    let (net, system) = (aws.network().await, aws.sim.stage_file_system(REGION, None).unwrap());
    let group = aws.group(&net.vpc, "efs").await;
    let made = mount(&aws, &system, &net.private, &[&group]).await;
    assert_eq!(made["LifeCycleState"], "creating");
    wait(90).await;
    let listed = efs(&aws, "GET", &format!("mount-targets?FileSystemId={system}"), None).await;
    assert_eq!(listed["MountTargets"][0]["LifeCycleState"], "available");
    let path = format!("mount-targets/{}", made["MountTargetId"].as_str().unwrap());
    let groups = efs(&aws, "GET", &format!("{path}/security-groups"), None).await;
    assert_eq!(groups["SecurityGroups"], json!([group]));
    let delete = format!("DeleteSecurityGroup GroupId={group}");
    assert_eq!(aws.code(&delete).await, "DependencyViolation");
    efs(&aws, "DELETE", &path, None).await;
    wait(55).await;
    aws.ok(delete).await;
}

#[tokio::test(start_paused = true)]
async fn a_file_system_has_one_mount_target_in_a_zone_and_all_in_one_vpc() {
    let aws = Aws::new();
    let (net, system) = (aws.network().await, aws.sim.stage_file_system(REGION, None).unwrap());
    let elsewhere = aws.subnet(&aws.vpc().await, 0, 'b').await;
    assert_eq!(
        mount(&aws, &system, &net.private, &["sg-1"]).await["ErrorCode"],
        "SecurityGroupNotFound"
    );
    mount(&aws, &system, &net.private, &[]).await;
    for (system, subnet, code) in [
        (system.as_str(), net.public.as_str(), "MountTargetConflict"),
        (&system, &elsewhere, "MountTargetConflict"),
        (&system, "subnet-1", "SubnetNotFound"),
        ("fs-1", &net.public, "FileSystemNotFound"),
    ] {
        assert_eq!(mount(&aws, system, subnet, &[]).await["ErrorCode"], code);
    }
    assert_eq!(aws.ok("DescribeNetworkInterfaces").await.all("groupName"), ["default"]);
}

#[tokio::test(start_paused = true)]
async fn a_one_zone_file_system_names_its_zone_and_is_mounted_only_there() {
    let aws = Aws::new();
    let system = aws.sim.stage_file_system(REGION, Some("eu-west-1b")).unwrap();
    let listed = efs(&aws, "GET", &format!("file-systems?FileSystemId={system}"), None).await;
    assert_eq!(listed["FileSystems"][0]["AvailabilityZoneId"], "euw1-az1");
    let refused = mount(&aws, &system, &aws.network().await.private, &[]).await;
    assert_eq!(refused["ErrorCode"], "AvailabilityZonesMismatch");
    let unknown = efs(&aws, "GET", "file-systems?FileSystemId=fs-1", None).await;
    assert_eq!(unknown["ErrorCode"], "FileSystemNotFound");
}
