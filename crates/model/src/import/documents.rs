//! Finds the one document that describes a network, and tells its format.

use std::collections::BTreeSet;

use super::{
    field::Field,
    invalid_at,
    node::{Node, Value},
    printable,
};
use crate::{Error, listing};

const EXPECTED: &str = "expected a vpcward spec, an eksctl `ClusterConfig`, or a Cluster API \
                        `AWSCluster` or `AWSManagedControlPlane`";

const TOPOLOGY: &str = "the cluster comes from a ClusterClass, whose templates, variables and \
                        patches vpcward does not evaluate: expected an `AWSCluster` or \
                        `AWSManagedControlPlane`. Write one with the cluster's name, and as its \
                        `spec` the template's `spec.template.spec` with the patches applied";

#[derive(Clone, Copy)]
pub(crate) enum Format {
    Native,
    Eksctl,
    Capa,
}

/// The documents, with the items of a Kubernetes list in place of the list.
pub(crate) fn objects(documents: &[Node]) -> Result<Vec<&Node>, Error> {
    let mut found = Vec::new();
    for document in documents {
        if !matches!(document.value, Value::Map(_)) {
            let why = format!("this is not a document of keys and values: {EXPECTED}");
            return Err(invalid_at(document.line, why));
        }
        match document.get("items") {
            Some(items) if kind(document).is_some_and(|kind| kind.ends_with("List")) => {
                found.extend(objects(items.items())?);
            }
            _ => found.push(document),
        }
    }
    Ok(found)
}

/// The object's `kind`. The kinds that we read are returned in their proper letter case.
pub(crate) fn kind(object: &Node) -> Option<&str> {
    const READ: [&str; 5] =
        ["ClusterConfig", "AWSCluster", "AWSManagedControlPlane", "AWSClusterRoleIdentity", "List"];
    let written = object.get("kind")?.text()?;
    Some(READ.into_iter().find(|kind| kind.eq_ignore_ascii_case(written)).unwrap_or(written))
}

pub(crate) fn network<'a>(objects: &[&'a Node]) -> Result<(Format, &'a Node), Error> {
    let mut networks = Vec::new();
    for &object in objects {
        networks.extend(format(object)?.map(|format| (format, object)));
    }
    match networks[..] {
        [network] => Ok(network),
        [] if objects.is_empty() => Err(Error::invalid(format!("the file is empty: {EXPECTED}"))),
        [] => {
            if let Some(object) = objects.iter().find(|object| is_topology(object)) {
                return Err(invalid_at(object.line, TOPOLOGY));
            }
            let kinds: BTreeSet<&str> = objects.iter().filter_map(|object| kind(object)).collect();
            let kinds = listing(kinds.into_iter().map(|kind| format!("`{}`", printable(kind))));
            Err(Error::invalid(format!("the file describes no network, only {kinds}: {EXPECTED}")))
        }
        _ => Err(Error::invalid(format!(
            "the file describes {} networks ({}): expected one; give each a file of its own",
            networks.len(),
            listing(networks.iter().map(|(_, object)| {
                format!("{} on line {}", kind(object).unwrap_or("a spec"), object.line)
            }))
        ))),
    }
}

/// Whether the object is a `ClusterClass`, one of its network templates, or a cluster that uses one.
fn is_topology(object: &Node) -> bool {
    let is = |name: &str| kind(object).is_some_and(|kind| kind.eq_ignore_ascii_case(name));
    ["ClusterClass", "AWSClusterTemplate", "AWSManagedControlPlaneTemplate"].into_iter().any(is)
        || (is("Cluster") && Field::root(object).get("spec").get("topology").is_given())
}

/// `None` for a Kubernetes object that is not about the network.
fn format(object: &Node) -> Result<Option<Format>, Error> {
    let version = Field::root(object).get("apiVersion");
    let (format, group, versions): (_, _, &[&str]) = match kind(object) {
        Some("ClusterConfig") => (Format::Eksctl, "eksctl.io", &["v1alpha5"]),
        Some("AWSCluster") => {
            (Format::Capa, "infrastructure.cluster.x-k8s.io", &["v1beta1", "v1beta2"])
        }
        Some("AWSManagedControlPlane") => {
            (Format::Capa, "controlplane.cluster.x-k8s.io", &["v1beta1", "v1beta2"])
        }
        Some(_) => return Ok(None),
        None if version.is_given() => {
            return Err(invalid_at(object.line, "the key `kind` is required with `apiVersion`"));
        }
        None => return Ok(Some(Format::Native)),
    };
    let allowed: Vec<String> =
        versions.iter().map(|version| format!("{group}/{version}")).collect();
    if version.written().is_some_and(|text| allowed.contains(&text.to_ascii_lowercase())) {
        return Ok(Some(format));
    }
    Err(version.refusal(None, format_args!("expected {}", allowed.join(" or "))))
}
