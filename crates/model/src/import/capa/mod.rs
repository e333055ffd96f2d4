//! Reads an `AWSCluster` or an `AWSManagedControlPlane` of Cluster API Provider AWS (CAPA).

mod identity;
mod network;

use super::{
    Imported, documents,
    draft::Draft,
    field::Field,
    invalid_at,
    node::Node,
    reader::Reader,
    section::{self, Keys, Use::Read},
    template::Env,
};
use crate::Error;

const SPEC: &Keys = &[
    ("region", Read),
    ("network", Read),
    ("networkSpec", Read),
    ("additionalTags", Read),
    ("eksClusterName", Read),
    ("identityRef", Read),
    ("secondaryCidrBlock", network::SECONDARY),
];

/// `objects` are all that the file holds, since `root` may refer to others and others to it.
pub(super) fn read(root: &Node, objects: &[&Node], env: Env) -> Result<Imported, Error> {
    let (mut reader, mut draft) = (Reader::new(Some(env)), Draft::default());
    let object = Field::root(root);
    let spec = object.get("spec");
    let (network, outdated) = (spec.get("network"), spec.get("networkSpec"));
    let nested = [(&network, network::NETWORK), (&network.get("vpc"), network::VPC)];
    section::open(&mut reader, &object, &[("spec", Read)], &[(&spec, SPEC)]);
    section::open(&mut reader, &spec, SPEC, &nested);
    check_mode(&mut reader, &object);

    let name = identity::cluster_name(&reader, &object, objects);
    draft.set("name", &name, reader.required(&name, "the cluster's name"));
    if documents::kind(root) == Some("AWSManagedControlPlane") {
        identity::eks_name(&mut reader, &mut draft, &object);
    }
    identity::account(&mut reader, &mut draft, &spec.get("identityRef"), objects);
    // Not `optional`: an empty variable must not send the network to the default region.
    let region = spec.get("region");
    draft.set("region", &region, reader.text(&region).map(|text| text.to_ascii_lowercase()));
    draft.add_tags(&mut reader, &spec.get("additionalTags"));

    if outdated.is_given() {
        let why = "unknown key `spec.networkSpec`: it is the outdated name of `network`; rename it";
        reader.note(invalid_at(outdated.line, why));
        // Read all the same, so that what else is wrong in it is told now.
        network::read(&mut reader, &mut draft, &outdated);
    }
    network::read(&mut reader, &mut draft, &network);
    draft.finish(reader)
}

/// Giant Swarm's operators read this annotation. Passing over it would open a network that was
/// meant to be closed.
fn check_mode(reader: &mut Reader, object: &Field) {
    let mode = object.get("metadata").get("annotations").get("aws.giantswarm.io/vpc-mode");
    if reader.text(&mode).is_some_and(|mode| mode.eq_ignore_ascii_case("private")) {
        reader.refuse(
            &mode,
            "that mode needs VPC endpoints, and vpcward makes none; expected `public`",
        );
    }
}
