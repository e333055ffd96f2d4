//! Reads the tags by which Kubernetes tools and AWS services mark what they make.

use crate::tags::{self, Tags};

const CAPA_PREFIX: &str = "sigs.k8s.io/cluster-api-provider-aws/cluster/";

/// Tags whose value is the name of the cluster that the resource was made for.
const CLUSTER_NAME_KEYS: [&str; 6] = [
    "elbv2.k8s.aws/cluster",
    "aws:eks:cluster-name",
    "eks:cluster-name",
    "eks:eks-cluster-name",
    "cluster.k8s.amazonaws.com/name",
    "KubernetesCluster",
];

/// Who a resource was made for, and how we know.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Mark {
    /// `None` for an AWS add-on that does not say which cluster it served.
    pub(super) cluster: Option<String>,
    pub(super) is_capa: bool,
    pub(super) evidence: String,
}

impl Mark {
    pub(super) fn add_on(evidence: impl Into<String>) -> Self {
        Self { cluster: None, is_capa: false, evidence: evidence.into() }
    }
}

/// Each tag that ties a resource to a cluster: its key, its value and the cluster's name.
fn ties(tags: &Tags) -> impl Iterator<Item = (&str, &str, &str)> {
    tags.iter().filter_map(|(key, value)| {
        let in_key = [tags::CLUSTER_PREFIX, CAPA_PREFIX].iter().find_map(|p| key.strip_prefix(p));
        let cluster = in_key.or(CLUSTER_NAME_KEYS.contains(&key.as_str()).then_some(value))?;
        Some((key.as_str(), value.as_str(), cluster))
    })
}

/// Whether any tag ties the resource to a cluster, as its owner or not.
pub(super) fn names_a_cluster(tags: &Tags) -> bool {
    ties(tags).next().is_some()
}

/// The one cluster that owns a resource. What is `shared`, or names two clusters, has no mark.
pub(super) fn read(tags: &Tags) -> Option<Mark> {
    let (key, value, cluster) = ties(tags).next()?;
    let agrees = |(key, value, other): (&str, &str, &str)| {
        other == cluster && (value == "owned" || CLUSTER_NAME_KEYS.contains(&key))
    };
    ties(tags).all(agrees).then(|| Mark {
        cluster: Some(cluster.to_owned()),
        is_capa: tags.keys().any(|key| key.starts_with(CAPA_PREFIX)),
        evidence: format!("tagged {key}={value}"),
    })
}

/// Whether an instance is a control plane node of Cluster API or kOps. While one runs, its cluster
/// is alive.
pub(super) fn is_control_plane(tags: &Tags) -> bool {
    tags.get("sigs.k8s.io/cluster-api-provider-aws/role")
        .is_some_and(|role| role == "control-plane")
        || ["k8s.io/role/control-plane", "k8s.io/role/master"]
            .iter()
            .any(|key| tags.contains_key(*key))
}

/// GuardDuty's mark, on a resource that also `looks_like_its` own.
pub(super) fn guardduty(tags: &Tags, looks_like_its: bool) -> Option<Mark> {
    let is_managed = tags.get("GuardDutyManaged").is_some_and(|value| value == "true");
    (is_managed && looks_like_its).then(|| Mark::add_on("tagged GuardDutyManaged=true"))
}

/// Whose a resource is, in words.
pub(super) fn owner(tags: &Tags, mark: Option<&Mark>) -> String {
    const MAKERS: [(&str, &str); 12] = [
        ("kubernetes.io/service-name", "Service"),
        ("service.k8s.aws/stack", "Service"),
        ("service.eks.amazonaws.com/stack", "Service"),
        ("ingress.k8s.aws/stack", "Ingress"),
        ("ingress.eks.amazonaws.com/stack", "Ingress"),
        ("elbv2.k8s.aws/resource", "the load balancer controller's"),
        ("eks:nodegroup-name", "node group"),
        ("karpenter.sh/nodepool", "Karpenter node pool"),
        ("sigs.k8s.io/cluster-api-provider-aws/role", "Cluster API role"),
        (tags::NETWORK, "tagged for the vpcward network"),
        ("aws:cloudformation:stack-name", "CloudFormation stack"),
        ("aws:autoscaling:groupName", "Auto Scaling group"),
    ];
    let maker = MAKERS.iter().find_map(|(key, what)| Some(format!("{what} {}", tags.get(*key)?)));
    let cluster = mark.and_then(|mark| Some(format!("cluster {}", mark.cluster.as_ref()?)));
    let parts: Vec<String> = maker.into_iter().chain(cluster).collect();
    if parts.is_empty() { "no known owner".to_owned() } else { parts.join(", ") }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cluster(pairs: &[(&str, &str)]) -> Option<String> {
        read(&pairs.iter().map(|(k, v)| ((*k).to_owned(), (*v).to_owned())).collect())?.cluster
    }

    #[test]
    fn only_a_sole_owner_leaves_a_mark() {
        let owned = ("kubernetes.io/cluster/blue", "owned");
        assert_eq!(cluster(&[owned, ("aws:eks:cluster-name", "blue")]).unwrap(), "blue");
        assert_eq!(cluster(&[("kubernetes.io/cluster/blue", "shared")]), None);
        assert_eq!(cluster(&[owned, ("kubernetes.io/cluster/red", "shared")]), None);
        assert_eq!(cluster(&[owned, ("elbv2.k8s.aws/cluster", "red")]), None);
        assert_eq!(cluster(&[("karpenter.sh/discovery", "blue"), ("Name", "blue")]), None);
    }
}
