use super::*;

fn citing(group: &str) -> String {
    format!("IpPermissions.1.IpProtocol=-1 IpPermissions.1.Groups.1.GroupId={group}")
}

#[tokio::test(start_paused = true)]
async fn a_group_is_held_by_rules_of_others_but_not_by_its_own() {
    let aws = Aws::new();
    let vpc = aws.vpc().await;
    let (a, b) = (aws.group(&vpc, "a").await, aws.group(&vpc, "b").await);
    aws.ok(format!("AuthorizeSecurityGroupIngress GroupId={a} {}", citing(&a))).await;
    aws.ok(format!("AuthorizeSecurityGroupIngress GroupId={b} {}", citing(&a))).await;
    let egress = aws.ok(format!("AuthorizeSecurityGroupEgress GroupId={b} {}", citing(&a))).await;
    let by_id = format!("GroupId={b} SecurityGroupRuleId.1={}", egress.get("securityGroupRuleId"));
    aws.ok(format!("RevokeSecurityGroupIngress GroupId={b} {}", citing(&a))).await;
    assert_eq!(aws.code(format!("DeleteSecurityGroup GroupId={a}")).await, "DependencyViolation");
    assert_eq!(
        aws.code(format!("RevokeSecurityGroupIngress {by_id}")).await,
        "InvalidSecurityGroupRuleId.NotFound"
    );
    aws.ok(format!("RevokeSecurityGroupEgress {by_id}")).await;
    aws.ok(format!("DeleteSecurityGroup GroupId={a}")).await;
}

#[tokio::test(start_paused = true)]
async fn one_bad_rule_rejects_the_whole_batch() {
    let aws = Aws::new();
    let group = aws.group(&aws.vpc().await, "a").await;
    let one = format!(
        "GroupId={group} IpPermissions.1.IpProtocol=6 IpPermissions.1.FromPort=443 IpPermissions.1.ToPort=443 \
         IpPermissions.1.IpRanges.1.CidrIp=10.0.0.9/16"
    );
    let two = format!("{one} IpPermissions.1.IpRanges.2.CidrIp=10.1.0.0/16");
    aws.ok(format!("AuthorizeSecurityGroupIngress {one}")).await;
    assert_eq!(
        aws.code(format!("AuthorizeSecurityGroupIngress {two}")).await,
        "InvalidPermission.Duplicate"
    );
    assert_eq!(
        aws.code(format!("RevokeSecurityGroupIngress {two}")).await,
        "InvalidPermission.NotFound"
    );
    assert_eq!(
        aws.ok(format!("DescribeSecurityGroups GroupId.1={group}")).await.all("cidrIp"),
        ["10.0.0.0/16", "0.0.0.0/0"]
    );
    assert_eq!(
        aws.ok(format!("DescribeSecurityGroupRules {}", filter("group-id", &group)))
            .await
            .all("isEgress")
            .len(),
        2
    );
}

#[tokio::test(start_paused = true)]
async fn names_are_unique_whatever_their_case_and_the_default_group_stays() {
    let aws = Aws::new();
    let vpc = aws.vpc().await;
    let default = aws.ok("DescribeSecurityGroups").await.get("groupId");
    aws.group(&vpc, "nodes").await;
    let create = format!("CreateSecurityGroup VpcId={vpc} GroupDescription=x GroupName");
    assert_eq!(aws.code(format!("{create}=NODES")).await, "InvalidGroup.Duplicate");
    assert_eq!(aws.code(format!("{create}=default")).await, "InvalidGroup.Reserved");
    assert_eq!(aws.code(format!("DeleteSecurityGroup GroupId={default}")).await, "CannotDelete");
}
