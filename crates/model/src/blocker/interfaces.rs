//! Traces each network interface to its owner. AWS has no field for that: the type, the description
//! and the attachment are all there is to go by.

use super::{
    Blocker, Fate, Thing,
    command::{Aws, unless_gone, wait_while},
    marks::{self, Mark},
};
use crate::{
    ResourceId,
    resource::Detail,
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
pub(super) fn add(all: &mut Vec<Blocker>, survey: &Survey, aws: &Aws) {
    for interface in &survey.interfaces {
        let id = interface.id.as_str();
        let mut blocker = Blocker::new(Thing::Interface, id, &interface.tags)
            .named(&interface.description)
            .within(&interface.subnet);
        blocker.mark = None;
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
                let owner = interface
                    .requester
                    .as_deref()
                    .or(interface.instance.as_ref().map(ResourceId::as_str));
                let blocker = blocker.owned_by(owner.unwrap_or("no known owner"));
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
        matches!(&resource.detail, Detail::NatGateway { interfaces, .. } if interfaces.contains(id))
    });
    if let Some(nat) = nat {
        return parent(Thing::NatGateway, nat.id.as_str(), minutes);
    }
    if let Some(endpoint) = survey.endpoints.iter().find(|e| e.interfaces.contains(id)) {
        return parent(Thing::Endpoint, endpoint.id.as_str(), minutes);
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
    if let Some(rest) = description.strip_prefix("EFS mount target for ")
        && let Some((file_system, target)) = rest.split_once(" (")
    {
        let id = target.trim_end_matches(')').to_owned();
        return Owner::MountTarget { id, file_system: file_system.to_owned() };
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
        None if interface.interface_type == "branch" => parent(Thing::Instance, "", minutes),
        None => Owner::Unknown,
    }
}

fn evidence(interface: &Interface) -> String {
    format!("detached, and described as {:?}", interface.description)
}

/// Marks a detached interface of something that AWS ran and that is gone.
fn forgotten(blocker: Blocker, interface: &Interface, kind: Thing, parent: &str) -> Blocker {
    // Anybody can write a description, but only a service has a requester id.
    let mark = interface.requester.as_ref().map(|_| Mark {
        cluster: (kind == Thing::Cluster).then(|| parent.to_owned()),
        ..Mark::add_on(evidence(interface))
    });
    let owner = format!("left by deleted {kind} {parent}");
    Blocker { mark, ..blocker.owned_by(owner.trim_end()).noting("detached") }
}

/// Marks a detached interface if the VPC CNI made it.
fn abandoned(blocker: Blocker, interface: &Interface) -> Blocker {
    let Interface { description, tags, .. } = interface;
    let is_cni = matches!(description.as_str(), "aws-k8s-trunk-eni" | "aws-k8s-branch-eni")
        || description.starts_with("aws-K8S-")
            && tags.contains_key("node.k8s.amazonaws.com/instance_id");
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
