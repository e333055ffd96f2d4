//! Blockers that carry traffic: load balancers, endpoints, and ties to other networks.

use super::{
    Blocker, Thing,
    command::{AwsCli, wait_while},
    marks,
};
use crate::{
    ResourceId,
    resource::Detail,
    survey::{Balancer, Endpoint, Link, LinkKind, Survey, TargetGroup},
};

pub(super) fn blockers(survey: &Survey, aws: &AwsCli) -> Vec<Blocker> {
    let mut all: Vec<Blocker> = survey.balancers.iter().map(|b| balancer(b, aws)).collect();
    all.extend(survey.target_groups.iter().map(|group| target_group(group, aws)));
    all.extend(survey.endpoints.iter().map(|e| endpoint(e, aws)));
    if let Some(vpc) = survey.resources.iter().find(|r| matches!(r.detail, Detail::Vpc { .. })) {
        all.extend(survey.links.iter().map(|l| link(l, &vpc.id, aws)));
    }
    all
}

fn balancer(balancer: &Balancer, aws: &AwsCli) -> Blocker {
    let id = balancer.id.as_str();
    let new = |kind| {
        Blocker::new(kind, id, &balancer.tags).named(&balancer.name).within(&balancer.subnets)
    };
    if balancer.is_classic {
        let remove = aws.run("elb delete-load-balancer", &[("load-balancer-name", id)]);
        return new(Thing::ClassicLoadBalancer).removed_by(vec![remove]);
    }
    let arn = ("load-balancer-arn", id);
    let remove = aws.run("elbv2 delete-load-balancer", &[arn]);
    if !balancer.is_protected {
        return new(Thing::LoadBalancer).removed_by(vec![remove]);
    }
    let off = ("attributes", "Key=deletion_protection.enabled,Value=false");
    let unprotect = aws.run("elbv2 modify-load-balancer-attributes", &[arn, off]);
    let blocker = new(Thing::LoadBalancer).removed_by(vec![unprotect, remove]);
    Blocker { is_guarded: true, ..blocker.noting("deletion protection is on") }
}

fn target_group(group: &TargetGroup, aws: &AwsCli) -> Blocker {
    let arn = group.arn.as_str();
    Blocker::new(Thing::TargetGroup, arn, &group.tags)
        .named(&group.name)
        .noting("does not block the VPC, but is of no use without it")
        .removed_by(vec![aws.run("elbv2 delete-target-group", &[("target-group-arn", arn)])])
}

fn endpoint(endpoint: &Endpoint, aws: &AwsCli) -> Blocker {
    let id = endpoint.id.as_str();
    let remove = aws.run("ec2 delete-vpc-endpoints", &[("vpc-endpoint-ids", id)]);
    let blocker = Blocker::new(Thing::Endpoint, id, &endpoint.tags)
        .named(&endpoint.service)
        .within(&endpoint.subnets)
        .going(endpoint.is_deleting, vec![remove], None);
    match marks::guardduty(&endpoint.tags, endpoint.service.contains(".guardduty-data")) {
        Some(mark) => Blocker { mark: Some(mark), ..blocker.owned_by("GuardDuty") },
        // No Kubernetes tool leaves endpoints behind, whatever their tags say.
        None => Blocker { mark: None, ..blocker },
    }
}

fn link(link: &Link, vpc: &ResourceId, aws: &AwsCli) -> Blocker {
    let id = link.id.as_str();
    let (kind, words, option) = match link.kind {
        LinkKind::TransitAttachment => (
            Thing::TransitAttachment,
            "ec2 delete-transit-gateway-vpc-attachment",
            "transit-gateway-attachment-id",
        ),
        LinkKind::Peering => {
            (Thing::Peering, "ec2 delete-vpc-peering-connection", "vpc-peering-connection-id")
        }
        LinkKind::VpnGateway => (Thing::VpnGateway, "ec2 detach-vpn-gateway", "vpn-gateway-id"),
        LinkKind::EgressOnlyGateway => (
            Thing::EgressOnlyGateway,
            "ec2 delete-egress-only-internet-gateway",
            "egress-only-internet-gateway-id",
        ),
    };
    let mut options = vec![(option, id)];
    let mut wait = None;
    if link.kind == LinkKind::VpnGateway {
        options.push(("vpc-id", vpc.as_str()));
        wait = Some(wait_while(&aws.count_vpn_attachment(id, vpc.as_str())));
    }
    let blocker = Blocker::new(kind, id, &link.tags).within(&link.subnets).going(
        link.is_leaving,
        vec![aws.run(words, &options)],
        wait,
    );
    match &link.peer {
        Some(peer) => blocker.noting(&format!("connects to {peer}")),
        None => blocker,
    }
}
