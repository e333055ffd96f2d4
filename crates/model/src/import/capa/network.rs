//! Reads CAPA's `spec.network`. Its default range and its NAT gateway per zone are also ours.

use crate::import::{
    draft::Draft,
    field::Field,
    reader::Reader,
    section::{
        self, EDGE_ZONES, EXISTING, GROUPS, HOSTNAMES, IPV6, Keys,
        Use::{self, Ignored, Read, Refused},
    },
};

const DEFAULT_ZONE_LIMIT: u64 = 3;

pub(super) const SECONDARY: Use = Refused("vpcward does not support secondary ranges");
pub(super) const NETWORK: &Keys = &[
    ("vpc", Read),
    ("subnets", Read),
    ("securityGroupOverrides", Read),
    ("cni", GROUPS),
    ("additionalControlPlaneIngressRules", GROUPS),
    ("additionalNodeIngressRules", GROUPS),
    ("nodePortIngressRuleCidrBlocks", GROUPS),
];
pub(super) const VPC: &Keys = &[
    ("cidrBlock", Read),
    ("tags", Read),
    ("availabilityZoneUsageLimit", Read),
    ("id", EXISTING),
    ("internetGatewayId", EXISTING),
    ("carrierGatewayId", EXISTING),
    ("ipv6", IPV6),
    ("secondaryCidrBlocks", SECONDARY),
    ("ipamPool", Refused("vpcward takes no ranges from IPAM")),
    ("elasticIpPool", Refused("vpcward takes addresses from Amazon's pool only")),
    ("availabilityZoneSelection", Ignored("vpcward chooses zones by id")),
    ("subnetSchema", Ignored("vpcward carves ranges its own way")),
    ("emptyRoutesDefaultVPCSecurityGroup", Ignored("the default security group keeps its rules")),
    ("privateDnsHostnameTypeOnLaunch", HOSTNAMES),
];
const SUBNET: &Keys = &[
    ("id", Read),
    ("availabilityZone", Read),
    ("cidrBlock", Read),
    ("isPublic", Read),
    ("tags", Read),
    ("zoneType", Read),
    ("resourceID", EXISTING),
    ("routeTableId", EXISTING),
    ("natGatewayId", EXISTING),
    ("ipv6CidrBlock", IPV6),
    ("isIpv6", IPV6),
    ("parentZoneName", Refused(EDGE_ZONES)),
];

pub(super) fn read(reader: &mut Reader, draft: &mut Draft, network: &Field) {
    let (vpc, subnets) = (network.get("vpc"), network.get("subnets"));
    section::closed(reader, network, NETWORK);
    section::closed(reader, &vpc, VPC);
    let overrides = network.get("securityGroupOverrides");
    if !reader.map(&overrides).is_empty() {
        reader.refuse(&overrides, "a new VPC has no such groups; expected a file without this key");
    }

    let (cidr, tags) = (vpc.get("cidrBlock"), vpc.get("tags"));
    draft.set("cidr", &cidr, reader.optional(&cidr));
    draft.add_tags(reader, &tags);
    if tags.entries().next().is_some() {
        reader.warn(&tags, "go on every resource of the network, not only on the VPC");
    }

    let (limit, listed) = (vpc.get("availabilityZoneUsageLimit"), reader.list(&subnets));
    if listed.is_empty() {
        zones(reader, draft, &limit);
    } else if limit.is_given() {
        reader.warn(&limit, "is ignored: the subnets say which zones to use");
    }
    let drafts = listed.into_iter().map(|field| (field.clone(), subnet(reader, &field)));
    draft.set_subnets(&subnets, drafts.collect());
}

/// CAPA's number is a ceiling, and ours is exact. Only our default, three or all that there are,
/// is a ceiling too.
fn zones(reader: &mut Reader, draft: &mut Draft, limit: &Field) {
    let count = reader.count(limit).filter(|count| *count != DEFAULT_ZONE_LIMIT);
    if count.is_some_and(|count| count > DEFAULT_ZONE_LIMIT) {
        reader.warn(limit, "is taken as an exact count: a region with fewer zones is refused");
    }
    draft.set("zones", limit, count);
}

fn subnet(reader: &mut Reader, subnet: &Field) -> Draft {
    section::closed(reader, subnet, SUBNET);
    let mut draft = Draft::default();
    let [id, zone, cidr, public, zone_type] =
        ["id", "availabilityZone", "cidrBlock", "isPublic", "zoneType"].map(|key| subnet.get(key));
    let name = reader.optional(&id);
    if name.as_deref().is_some_and(is_resource_id) {
        reader.refuse(&id, "vpcward does not use existing resources; expected a new subnet's name");
        return draft;
    }
    // An entry with only an id refers to a subnet that exists, whatever the id looks like.
    if let Some(text) = reader.required(&zone, "a zone, since vpcward only makes new subnets") {
        draft.set("zone", &zone, Some(section::regular_zone(reader, &zone, &text)));
    }
    if reader.optional(&zone_type).is_some_and(|t| !t.eq_ignore_ascii_case("availability-zone")) {
        reader.refuse(&zone_type, format_args!("{EDGE_ZONES}; expected `availability-zone`"));
    }
    let role = if reader.flag(&public) == Some(true) { "public" } else { "private" };
    draft.set("role", &public, Some(role));
    draft.set("name", &id, name);
    draft.set("cidr", &cidr, reader.optional(&cidr));
    draft.add_tags(reader, &subnet.get("tags"));
    draft
}

/// AWS's ids have 8 or 17 hex digits. `subnet-1` and `subnet-a` are names that people choose.
fn is_resource_id(id: &str) -> bool {
    id.strip_prefix("subnet-").is_some_and(|digits| {
        matches!(digits.len(), 8 | 17) && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}
