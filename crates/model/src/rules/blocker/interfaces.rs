//! Traces each network interface to its owner. AWS has no field for that: the type, the description
//! and the attachment are all there is to go by.

use std::collections::HashMap;

use super::{
    Blocker, Fate, Thing,
    command::{AwsCli, unless_gone, wait_while},
    leaks::abandoned,
    marks::Mark,
};
use crate::{
    ResourceId,
    resource::survey::{Function, Instance, Interface, Survey},
    spec::Tags,
};

/// What a network interface belongs to.
enum Owner {
    /// This blocker, if it still exists. If not, AWS removes the interface within the stated time.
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

/// The possible owners in a survey, indexed by what a network interface says about its owner.
#[derive(Default)]
struct Listed<'a> {
    instances: HashMap<&'a ResourceId, &'a Instance>,
    /// The NAT gateways and endpoints, by the interfaces that they list.
    holders: HashMap<&'a ResourceId, (Thing, &'a ResourceId)>,
    /// The last function in each subnet.
    functions: HashMap<&'a ResourceId, &'a Function>,
    /// The ARNs of load balancers, by the part after `:loadbalancer/`.
    balancers: HashMap<&'a str, &'a ResourceId>,
    nodes_of_trunks: HashMap<&'a str, &'a ResourceId>,
}

impl<'a> Listed<'a> {
    fn of(survey: &'a Survey) -> Self {
        let mut listed = Self::default();
        listed.instances.extend(survey.instances.iter().map(|it| (&it.id, it)));
        for resource in &survey.resources {
            let interfaces = resource.nat_gateway().into_iter().flat_map(|it| &it.interfaces);
            listed.holders.extend(interfaces.map(|id| (id, (Thing::NatGateway, &resource.id))));
        }
        for endpoint in &survey.endpoints {
            let interfaces = endpoint.interfaces.iter();
            listed.holders.extend(interfaces.map(|id| (id, (Thing::Endpoint, &endpoint.id))));
        }
        for function in &survey.functions {
            listed.functions.extend(function.subnets.iter().map(|subnet| (subnet, function)));
        }
        for arn in survey.balancers.iter().map(|balancer| &balancer.id) {
            let end = arn.as_str().split_once(":loadbalancer/");
            listed.balancers.extend(end.map(|(_, end)| (end, arn)));
        }
        for trunk in survey.interfaces.iter().filter(|it| it.interface_type == "trunk") {
            listed
                .nodes_of_trunks
                .extend(trunk.instance.as_ref().map(|it| (trunk.id.as_str(), it)));
        }
        listed
    }
}

/// Puts each network interface under its owner in `all`, or at the top level if its owner is gone.
pub(super) fn add(all: &mut Vec<Blocker>, survey: &Survey, aws: &AwsCli) {
    let (listed, places) = (Listed::of(survey), Places::of(all));
    for interface in &survey.interfaces {
        let id = interface.id.as_str();
        let mut blocker = Blocker::new(Thing::Interface, id, &interface.tags)
            .named(&interface.description)
            .within(&interface.subnet)
            .unmarked();
        blocker.is_a_services =
            interface.is_requester_managed || interface.interface_type == "lambda";
        blocker.groups.clone_from(&interface.groups);
        let instance = interface.instance.as_ref().and_then(|id| listed.instances.get(id));
        let is_hidden = instance.is_some_and(|instance| instance.operator.is_some());
        let exists = aws.count_interface(id, "", is_hidden);
        let wait = wait_while(&exists);
        let delete = aws.run("ec2 delete-network-interface", &[("network-interface-id", id)]);

        match owner(interface, &listed) {
            Owner::Parent { kind, id: parent, lingers } => {
                let commands = if kind == Thing::Instance && !interface.goes_with_instance {
                    let in_use = aws.count_interface(id, "[?Status!='available']", is_hidden);
                    vec![wait_while(&in_use), unless_gone(&exists, &delete)]
                } else {
                    vec![wait]
                };
                if let Some(parent) = places.find(all, kind, &parent) {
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
                    blocker.noting("delete what it is attached to, which its description names"),
                );
            }
        }
    }
}

fn owner(interface: &Interface, listed: &Listed) -> Owner {
    let Interface { id, description, .. } = interface;
    let parent = |kind, id: &str, lingers| Owner::Parent { kind, id: id.to_owned(), lingers };
    let minutes = "AWS removes it within minutes";
    let last_word = || description.rsplit(' ').next().unwrap_or_default();

    if let Some(instance) = &interface.instance {
        // An unlisted instance may be another account's, so only a listed one can count as gone.
        if !listed.instances.contains_key(instance) {
            return Owner::Unknown;
        }
        return parent(Thing::Instance, instance.as_str(), "it is detached 2 to 5 minutes later");
    }
    if let Some((kind, holder)) = listed.holders.get(id) {
        return parent(*kind, holder.as_str(), minutes);
    }
    // Another account's resources are not in our listings, so its owner may well still exist.
    if interface.other_account.is_some() {
        return Owner::Unknown;
    }
    if interface.is_detached && !interface.is_a_services() {
        return Owner::Nobody;
    }
    if interface.is_lambdas() {
        // Functions share interfaces, so the one in the description need not be the one that is left.
        let user = interface.subnet.as_ref().and_then(|subnet| listed.functions.get(subnet));
        let id = user.map_or_else(String::new, |function| function.id());
        return parent(Thing::Function, &id, "Lambda removes it within 45 minutes");
    }
    if let Some(name) = description.strip_prefix("ELB ") {
        return match listed.balancers.get(name) {
            Some(arn) => parent(Thing::LoadBalancer, arn.as_str(), minutes),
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
        // A pod's branch interface belongs to its node's trunk interface, and is detached with it.
        None if interface.interface_type == "branch" => {
            let trunk = interface.tags.get("vpcresources.k8s.aws/trunk-eni-id");
            let node = trunk.and_then(|trunk| listed.nodes_of_trunks.get(trunk.as_str()));
            node.map_or(Owner::Nobody, |node| parent(Thing::Instance, node.as_str(), minutes))
        }
        None => Owner::Unknown,
    }
}

/// Marks a detached network interface that belonged to a deleted AWS-managed resource.
fn forgotten(blocker: Blocker, interface: &Interface, kind: Thing, parent: &str) -> Blocker {
    let clusters = (kind == Thing::Cluster).then(|| parent.to_owned()).into_iter().collect();
    let evidence = format!("detached, and described as {:?}", interface.description);
    let owner = format!("left by deleted {kind} {parent}");
    let mark = Mark { clusters, ..Mark::add_on(evidence) };
    blocker.marked(mark).owned_by(owner.trim_end()).noting("detached")
}

/// Where each blocker is in a tree of two levels: its own place, or its parent's and then its own.
struct Places(HashMap<(Thing, String), (usize, Option<usize>)>);

impl Places {
    fn of(all: &[Blocker]) -> Self {
        let key = |blocker: &Blocker| (blocker.kind, blocker.id.to_string());
        let mut places = HashMap::new();
        for (top, blocker) in all.iter().enumerate() {
            places.insert(key(blocker), (top, None));
            let children = blocker.children.iter().enumerate();
            places.extend(children.map(|(index, child)| (key(child), (top, Some(index)))));
        }
        Self(places)
    }

    fn find<'a>(&self, all: &'a mut [Blocker], kind: Thing, id: &str) -> Option<&'a mut Blocker> {
        match *self.0.get(&(kind, id.to_owned()))? {
            (top, None) => all.get_mut(top),
            (top, Some(index)) => all.get_mut(top)?.children.get_mut(index),
        }
    }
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
    fn a_services_description_alone_makes_no_leftover() {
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
