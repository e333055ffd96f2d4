use super::*;

async fn running(aws: &Aws, subnet: &str) -> String {
    let instance = aws
        .ok(format!("RunInstances MinCount=1 MaxCount=1 SubnetId={subnet}"))
        .await
        .get("instanceId");
    wait(60).await;
    instance
}

#[tokio::test(start_paused = true)]
async fn an_instance_holds_its_subnet_when_stopped_and_for_minutes_after_it_ends() {
    let aws = Aws::with(Settings { instance_transition: seconds(60, 60), ..calm() });
    let net = aws.network().await;
    let instance = running(&aws, &net.private).await;
    let delete = format!("DeleteSubnet SubnetId={}", net.private);
    for (action, state) in [("Stop", "stopped"), ("Terminate", "terminated")] {
        aws.ok(format!("{action}Instances InstanceId.1={instance}")).await;
        wait(170).await;
        assert_eq!(aws.ok("DescribeInstances").await.get("name"), state);
        assert_eq!(aws.code(&delete).await, "DependencyViolation");
    }
    assert!(
        aws.ok(format!("DescribeInstances {}", filter("vpc-id", &net.vpc)))
            .await
            .all("instanceId")
            .is_empty()
    );
    wait(200).await;
    aws.ok(delete).await;
}

#[tokio::test(start_paused = true)]
async fn a_secondary_interface_can_be_deleted_only_after_it_has_come_off() {
    let aws = Aws::new();
    let net = aws.network().await;
    let instance = running(&aws, &net.private).await;
    let primary = aws.ok("DescribeNetworkInterfaces").await.get("attachmentId");
    assert_eq!(
        aws.code(format!("DetachNetworkInterface AttachmentId={primary} Force=true")).await,
        "OperationNotPermitted"
    );
    let card = aws
        .ok(format!("CreateNetworkInterface SubnetId={}", net.private))
        .await
        .get("networkInterfaceId");
    let attached = aws
        .ok(format!(
            "AttachNetworkInterface NetworkInterfaceId={card} InstanceId={instance} DeviceIndex=1"
        ))
        .await;
    aws.ok(format!("DetachNetworkInterface AttachmentId={}", attached.get("attachmentId"))).await;
    let delete = format!("DeleteNetworkInterface NetworkInterfaceId={card}");
    assert_eq!(aws.code(&delete).await, "InvalidNetworkInterface.InUse");
    wait(10).await;
    aws.ok(delete).await;
}

#[tokio::test(start_paused = true)]
async fn a_nat_gateways_interface_is_out_of_the_accounts_hands() {
    let aws = Aws::new();
    aws.nat(&aws.network().await.public, &aws.address().await).await;
    let card = aws
        .ok(format!("DescribeNetworkInterfaces {}", filter("interface-type", "nat_gateway")))
        .await;
    for (call, element, code) in [
        ("DetachNetworkInterface AttachmentId", "attachmentId", "OperationNotPermitted"),
        (
            "DeleteNetworkInterface NetworkInterfaceId",
            "networkInterfaceId",
            "InvalidParameterValue",
        ),
        ("DisassociateAddress AssociationId", "associationId", "AuthFailure"),
    ] {
        assert_eq!(aws.code(format!("{call}={}", card.get(element))).await, code);
    }
}

#[tokio::test(start_paused = true)]
async fn an_address_on_an_instance_must_be_disassociated_before_its_release() {
    let aws = Aws::new();
    let (instance, address) =
        (running(&aws, &aws.network().await.public).await, aws.address().await);
    let associated =
        aws.ok(format!("AssociateAddress AllocationId={address} InstanceId={instance}")).await;
    assert_eq!(
        aws.code(format!("ReleaseAddress AllocationId={address}")).await,
        "InvalidIPAddress.InUse"
    );
    aws.ok(format!("DisassociateAddress AssociationId={}", associated.get("associationId"))).await;
    aws.ok(format!("ReleaseAddress AllocationId={address}")).await;
}
