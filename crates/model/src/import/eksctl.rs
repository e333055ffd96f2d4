//! Reads an eksctl `ClusterConfig`.

use super::{
    Imported,
    draft::Draft,
    field::Field,
    node::Node,
    reader::Reader,
    section::{
        self, EDGE_ZONES, EXISTING, GROUPS, HOSTNAMES, IPV6, Keys,
        Use::{self, Ignored, Read, Refused},
    },
};
use crate::Error;

const DEFAULT_CIDR: &str = "192.168.0.0/16";
const NO_ENDPOINTS: &str = "vpcward makes no VPC endpoints";
const CONTROL_PLANE: Use = Ignored("it configures the control plane, which eksctl makes");

const ROOT: &Keys = &[
    ("metadata", Read),
    ("availabilityZones", Read),
    ("vpc", Read),
    ("privateCluster", Read),
    ("kubernetesNetworkConfig", Read),
    ("localZones", Refused(EDGE_ZONES)),
    ("outpost", Refused(EDGE_ZONES)),
    ("remoteNetworkConfig", Refused("vpcward makes no routes to remote networks")),
];
const METADATA: &Keys = &[("name", Read), ("region", Read), ("tags", Read)];
const VPC: &Keys = &[
    ("cidr", Read),
    ("nat", Read),
    ("subnets", Read),
    ("id", EXISTING),
    ("securityGroup", EXISTING),
    ("sharedNodeSecurityGroup", EXISTING),
    ("controlPlaneSubnetIDs", EXISTING),
    ("controlPlaneSecurityGroupIDs", EXISTING),
    ("autoAllocateIPv6", IPV6),
    ("ipv6Cidr", IPV6),
    ("ipv6Pool", IPV6),
    ("extraIPv6CIDRs", IPV6),
    ("extraCIDRs", GROUPS),
    ("manageSharedNodeSecurityGroupRules", GROUPS),
    ("hostnameType", HOSTNAMES),
    ("clusterEndpoints", CONTROL_PLANE),
    ("publicAccessCIDRs", CONTROL_PLANE),
    ("controlPlaneOnPrivateSubnets", CONTROL_PLANE),
    ("controlPlaneEgressMode", CONTROL_PLANE),
];
const SUBNET: &Keys = &[("az", Read), ("cidr", Read), ("id", EXISTING)];
const PRIVATE_CLUSTER: &Keys = &[
    ("enabled", Read),
    ("skipEndpointCreation", Read),
    ("additionalEndpointServices", Refused(NO_ENDPOINTS)),
];
const KUBERNETES_NETWORK: &Keys = &[
    ("ipFamily", Read),
    ("serviceIPv4CIDR", Ignored("Services take no addresses from the VPC")),
    ("serviceIPv6CIDR", IPV6),
];

pub(super) fn read(root: &Node) -> Result<Imported, Error> {
    let (mut reader, mut draft) = (Reader::new(None), Draft::default());
    let root = Field::root(root);
    let (metadata, vpc) = (root.get("metadata"), root.get("vpc"));
    section::open(&mut reader, &root, ROOT, &[(&vpc, VPC), (&metadata, METADATA)]);
    section::open(&mut reader, &metadata, METADATA, &[(&root, ROOT)]);
    section::closed(&mut reader, &vpc, VPC);
    check_family(&mut reader, &root.get("kubernetesNetworkConfig"));

    let (name, region) = (metadata.get("name"), metadata.get("region"));
    draft.set("name", &name, reader.required(&name, "the cluster's name"));
    let region_name = reader.optional(&region).map(|text| text.to_ascii_lowercase());
    draft.set("region", &region, region_name.clone());
    draft.add_tags(&mut reader, &metadata.get("tags"));

    let cidr = vpc.get("cidr");
    draft.set("cidr", &cidr, reader.optional(&cidr).or_else(|| Some(DEFAULT_CIDR.to_owned())));
    gateways(&mut reader, &mut draft, &vpc.get("nat"), &root.get("privateCluster"));

    let (zones, subnets) = (root.get("availabilityZones"), vpc.get("subnets"));
    let (listed, drafts) = (zone_names(&mut reader, &zones), subnet_drafts(&mut reader, &subnets));
    if !listed.is_empty() {
        draft.set("zones", &zones, Some(listed));
    } else if drafts.is_empty() && region_name.as_deref() == Some("us-east-1") {
        // eksctl takes two zones in this one region, and elsewhere as many as we do.
        draft.set("zones", &zones, Some(2));
    }
    draft.set_subnets(&subnets, drafts);
    draft.finish(reader)
}

fn check_family(reader: &mut Reader, config: &Field) {
    section::closed(reader, config, KUBERNETES_NETWORK);
    let family = config.get("ipFamily");
    if reader.optional(&family).is_some_and(|family| !family.eq_ignore_ascii_case("IPv4")) {
        reader.refuse(&family, "vpcward does not support IPv6; expected `IPv4`");
    }
}

fn gateways(reader: &mut Reader, draft: &mut Draft, nat: &Field, private: &Field) {
    section::closed(reader, nat, &[("gateway", Read)]);
    section::closed(reader, private, PRIVATE_CLUSTER);
    let (gateway, enabled) = (nat.get("gateway"), private.get("enabled"));
    let modes = [("Single", "single"), ("HighlyAvailable", "per-zone"), ("Disable", "none")];
    let mode = reader.choice(&gateway, &modes);
    let skips_endpoints = reader.flag(&private.get("skipEndpointCreation")) == Some(true);
    if reader.flag(&enabled) != Some(true) {
        draft.set("nat", &gateway, mode.or(Some("single")));
        return;
    }
    if !skips_endpoints {
        let why = "expected false, or `skipEndpointCreation: true` beside it";
        reader.refuse(&enabled, format_args!("{NO_ENDPOINTS}; {why}"));
    }
    if mode.is_some_and(|mode| mode != "none") {
        reader.warn(&gateway, "is ignored: a private cluster has no NAT gateway");
    }
    draft.set("internetGateway", &enabled, Some(false));
}

fn zone_names(reader: &mut Reader, zones: &Field) -> Vec<String> {
    let mut names = Vec::new();
    for field in reader.list(zones) {
        if let Some(zone) = reader.required(&field, "a zone's name") {
            names.push(section::regular_zone(reader, &field, &zone));
        }
    }
    names
}

fn subnet_drafts<'a>(reader: &mut Reader, subnets: &Field<'a>) -> Vec<(Field<'a>, Draft)> {
    section::closed(reader, subnets, &[("public", Read), ("private", Read)]);
    let mut drafts = Vec::new();
    for role in ["public", "private"] {
        for (key, field) in reader.map(&subnets.get(role)) {
            let draft = subnet(reader, role, key, &field);
            drafts.push((field, draft));
        }
    }
    drafts
}

/// `key` is the subnet's zone, or an alias if `az` gives the zone.
fn subnet(reader: &mut Reader, role: &str, key: &str, field: &Field) -> Draft {
    section::closed(reader, field, SUBNET);
    let mut draft = Draft::default();
    let (az, cidr) = (field.get("az"), field.get("cidr"));
    draft.set("role", field, Some(role));
    draft.set("cidr", &cidr, reader.optional(&cidr));
    match reader.optional(&az).filter(|zone| !zone.eq_ignore_ascii_case(key)) {
        None => draft.set("zone", field, Some(section::regular_zone(reader, field, key))),
        Some(zone) => {
            draft.set("zone", &az, Some(section::regular_zone(reader, &az, &zone)));
            // An alias need only be unique within its role.
            let prefix = format!("{role}-");
            let name = format!("{prefix}{}", key.strip_prefix(&prefix).unwrap_or(key));
            draft.set("name", field, Some(name));
        }
    }
    draft
}
