//! Traces each network interface to its owner. AWS has no field for that: the type, the description
//! and the attachment are all there is to go by.

use super::{
    Blocker, Fate, Thing,
    command::{AwsCli, unless_gone, wait_while},
    marks::{self, Mark},
};
use crate::{
    ResourceId,
    survey::{Function, Interface, Survey},
    tags::Tags,
};

/// What an interface belongs to.
enum Owner {
    /// This blocker if it still stands. If not, AWS removes the interface within the stated time.
    Parent {
        kind: Thing,
        id: String,
        lingers: &'static str,
    },
    MountTarget {
        id: String,
        file_system: String,
    },
    /// Nothing uses it and nothing will remove it.
    Nobody,
    /// A service that we cannot trace.
    Unknown,
}

/// Puts each interface under its owner in `all`, or beside the others if its owner is gone.
pub(super) fn add(all: &mut Vec<Blocker>, survey: &Survey, aws: &AwsCli) {
    for interface in &survey.interfaces {
        let id = interface.id.as_str();
        let mut blocker = Blocker::new(Thing::Interface, id, &interface.tags)
            .named(&interface.description)
            .within(&interface.subnet);
        blocker.mark = None;
        blocker.groups.clone_from(&interface.groups);
        let mut managed = survey.instances.iter().filter(|instance| instance.operator.is_some());
        let is_hidden = managed.any(|instance| Some(&instance.id) == interface.instance.as_ref());
        let exists = aws.count_interface(id, "", is_hidden);
        let wait = wait_while(&exists);
        let delete = aws.run("ec2 delete-network-interface", &[("network-interface-id", id)]);

        match owner(interface, survey) {
            Owner::Parent { kind, id: parent, lingers } => {
                let commands = if kind == Thing::Instance && !interface.goes_with_instance {
                    let in_use = aws.count_interface(id, "[?Status!='available']", is_hidden);
                    vec![wait_while(&in_use), unless_gone(&exists, &delete)]
                } else {
                    vec![wait]
                };
                if let Some(parent) = find(all, kind, &parent) {
                    parent.adopt(blocker.owned_by(&parent.owner).removed_by(commands));
                } else if interface.is_detached {
                    // Its service may be about to delete it, or may have forgotten it for good.
                    let delete = unless_gone(&exists, &delete);
                    let blocker = forgotten(blocker, interface, kind, &parent);
                    all.push(blocker.removed_by(vec![delete]));
                } else {
                    let gone = format!("deleted {kind} {parent}");
                    let blocker = blocker.owned_by(gone.trim_end()).noting(lingers);
                    all.push(Blocker { fate: Fate::Leaving, commands, ..blocker });
                }
            }
            Owner::MountTarget { id, file_system } => {
                let remove = aws.run("efs delete-mount-target", &[("mount-target-id", &id)]);
                let mut target = Blocker::new(Thing::MountTarget, &id, &Tags::new())
                    .owned_by(&format!("file system {file_system}"))
                    .removed_by(vec![remove]);
                target.adopt(blocker.owned_by(&target.owner).removed_by(vec![wait]));
                all.push(target);
            }
            Owner::Nobody => all.push(abandoned(blocker, interface).removed_by(vec![delete])),
            Owner::Unknown => {
                let owner = (interface.other_account.as_ref().map(|id| format!("account {id}")))
                    .or(interface.requester.clone())
                    .or(interface.instance.as_ref().map(ResourceId::to_string));
                let blocker = blocker.owned_by(owner.as_deref().unwrap_or("no known owner"));
                all.push(
                    blocker.noting("in use: delete what uses it, which its description names"),
                );
            }
        }
    }
}

fn owner(interface: &Interface, survey: &Survey) -> Owner {
    let Interface { id, description, .. } = interface;
    let parent = |kind, id: &str, lingers| Owner::Parent { kind, id: id.to_owned(), lingers };
    let minutes = "AWS removes it within minutes";
    let last_word = || description.rsplit(' ').next().unwrap_or_default();

    if let Some(instance) = &interface.instance {
        // One that is not listed may be another account's, so only a listed one counts as gone.
        if !survey.instances.iter().any(|listed| listed.id == *instance) {
            return Owner::Unknown;
        }
        return parent(Thing::Instance, instance.as_str(), "it is let go of 2 to 5 minutes later");
    }
    let nat = survey.resources.iter().find(|resource| {
        resource.nat_gateway().is_some_and(|gateway| gateway.interfaces.contains(id))
    });
    if let Some(nat) = nat {
        return parent(Thing::NatGateway, nat.id.as_str(), minutes);
    }
    if let Some(endpoint) = survey.endpoints.iter().find(|e| e.interfaces.contains(id)) {
        return parent(Thing::Endpoint, endpoint.id.as_str(), minutes);
    }
    // What it belongs to is not in our listings, which says nothing of whether that is gone.
    if interface.other_account.is_some() {
        return Owner::Unknown;
    }
    if interface.is_detached && !interface.is_a_services() {
        return Owner::Nobody;
    }
    if interface.is_lambdas() {
        // Functions share interfaces, so the one in the description need not be the one that is left.
        let mut functions = survey.functions.iter();
        let user =
            functions.rfind(|f| f.subnets.iter().any(|s| Some(s) == interface.subnet.as_ref()));
        let id = user.map_or_else(String::new, Function::id);
        return parent(Thing::Function, &id, "Lambda removes it within 45 minutes");
    }
    if let Some(name) = description.strip_prefix("ELB ") {
        let suffix = format!(":loadbalancer/{name}");
        return match survey.balancers.iter().find(|b| b.id.as_str().ends_with(&suffix)) {
            Some(balancer) => parent(Thing::LoadBalancer, balancer.id.as_str(), minutes),
            None if name.contains('/') => parent(Thing::LoadBalancer, name, minutes),
            None => parent(Thing::ClassicLoadBalancer, name, minutes),
        };
    }
    if let Some((file_system, id)) = interface.mount_target() {
        return Owner::MountTarget { id: id.to_owned(), file_system: file_system.to_owned() };
    }
    let by_description = [
        ("Amazon EKS ", Thing::Cluster),
        ("Interface for NAT Gateway ", Thing::NatGateway),
        ("VPC Endpoint Interface", Thing::Endpoint),
        ("Network Interface for Transit Gateway Attachment ", Thing::TransitAttachment),
    ];
    match by_description.iter().find(|(prefix, _)| description.starts_with(prefix)) {
        Some((_, kind)) => parent(*kind, last_word(), minutes),
        None if interface.is_detached => Owner::Nobody,
        // A pod's own interface hangs on its node's trunk, and is let go of with the node.
        None if interface.interface_type == "branch" => {
            let trunk = interface.tags.get("vpcresources.k8s.aws/trunk-eni-id").map(String::as_str);
            let trunk = survey.interfaces.iter().find(|other| Some(other.id.as_str()) == trunk);
            let node = trunk.and_then(|trunk| trunk.instance.as_ref());
            parent(Thing::Instance, node.map_or("", ResourceId::as_str), minutes)
        }
        None => Owner::Unknown,
    }
}

fn evidence(interface: &Interface) -> String {
    format!("detached, and described as {:?}", interface.description)
}

/// Marks a detached interface of something that AWS ran and that is gone.
fn forgotten(blocker: Blocker, interface: &Interface, kind: Thing, parent: &str) -> Blocker {
    let cluster = (kind == Thing::Cluster).then(|| parent.to_owned());
    let mark = Some(Mark { cluster, ..Mark::add_on(evidence(interface)) });
    let owner = format!("left by deleted {kind} {parent}");
    Blocker { mark, ..blocker.owned_by(owner.trim_end()).noting("detached") }
}

/// Marks a detached interface if the VPC CNI made it.
fn abandoned(blocker: Blocker, interface: &Interface) -> Blocker {
    let Interface { description, tags, .. } = interface;
    let is_cni = matches!(description.as_str(), "aws-k8s-trunk-eni" | "aws-k8s-branch-eni")
        || description.starts_with("aws-K8S-") && tags.contains_key(crate::tags::CNI_INSTANCE);
    if !is_cni {
        return blocker.noting("detached");
    }
    let evidence = evidence(interface);
    // The CNI names the cluster only if it was told the name.
    let mark = if marks::names_a_cluster(tags) {
        marks::read(tags)
            .map(|mark| Mark { evidence: format!("{evidence}; {}", mark.evidence), ..mark })
    } else {
        Some(Mark::add_on(evidence))
    };
    let owner = match mark.as_ref().and_then(|mark| mark.cluster.as_ref()) {
        Some(cluster) => format!("leaked by the VPC CNI, cluster {cluster}"),
        None => "leaked by the VPC CNI".to_owned(),
    };
    Blocker { mark, ..blocker.owned_by(&owner).noting("detached") }
}

fn find<'a>(all: &'a mut [Blocker], kind: Thing, id: &str) -> Option<&'a mut Blocker> {
    all.iter_mut().find_map(|blocker| {
        if blocker.kind == kind && blocker.id.as_str() == id {
            Some(blocker)
        } else {
            find(&mut blocker.children, kind, id)
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn traced(change: impl FnOnce(&mut Interface)) -> Blocker {
        let mut interface = Interface {
            id: "eni-1".into(),
            subnet: None,
            interface_type: "interface".to_owned(),
            description: "ELB web".to_owned(),
            is_detached: false,
            requester: Some("amazon-elb".to_owned()),
            is_requester_managed: true,
            other_account: None,
            instance: None,
            goes_with_instance: false,
            groups: Vec::new(),
            tags: Tags::new(),
        };
        change(&mut interface);
        let (survey, mut all) =
            (Survey { interfaces: vec![interface], ..Survey::default() }, Vec::new());
        add(&mut all, &survey, &AwsCli::new(&"eu-west-1".parse().unwrap()));
        all.remove(0)
    }

    #[test]
    fn an_unlisted_owner_has_gone_only_if_it_was_in_our_account() {
        assert_eq!(traced(|_| {}).fate, Fate::Leaving);
        let shared = traced(|interface| interface.other_account = Some("999999999999".to_owned()));
        assert_eq!(
            (shared.fate, shared.owner.as_str(), shared.mark),
            (Fate::Stays, "account 999999999999", None)
        );
    }

    #[test]
    fn a_description_alone_makes_no_leftover() {
        assert!(traced(|interface| interface.is_detached = true).mark.is_some());
        for description in ["ELB web", "Amazon EKS blue", "AWS Lambda VPC ENI-x", "aws-K8S-i-1"] {
            let persons = traced(|interface| {
                (interface.is_detached, interface.is_requester_managed) = (true, false);
                interface.requester = Some("AROAEXAMPLE:somebody".to_owned());
                interface.description = description.to_owned();
            });
            assert_eq!((persons.fate, persons.mark), (Fate::Stays, None), "{description}");
        }
    }
}
