//! What a user asks for.

pub(crate) mod built_in;
mod cidrs;
mod decode;
mod lifetime;
mod routes;
mod schema;
mod security_groups;
mod validate;
mod values;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use cidrs::{overlap, restriction, restriction_beside};
pub(crate) use decode::decode;
use decode::refuse_lists_for_sections;
pub use lifetime::Lifetime;
pub use routes::{Destination, RouteSpec};
pub use schema::schema;
pub use security_groups::{GroupSpec, Peer, Ports, Protocol, RuleSpec};
pub(crate) use values::OWN_TAG_PREFIX;
pub use values::{Cidr, Tags, Zones};

use crate::{Account, Error, GroupName, Name, Region, ResourceId, ServiceName, SubnetName};

/// A network as its owner describes it. `docs/spec.md` is the reference.
///
/// Defaults never change within a `version`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a spec: keys and values")]
#[allow(clippy::struct_excessive_bools, reason = "they are the keys of a file")]
pub struct Spec {
    /// The version of the spec format.
    #[serde(default = "first_version")]
    #[schemars(range(min = 1, max = 1))]
    pub version: u32,
    /// The network's name, which must be unique within a ledger (vpcward's record of what it created).
    pub name: Name,
    /// The AWS account that the network must be in. Default: the account of the credentials.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account: Option<Account>,
    /// The AWS region. Default: the region of the stack, or of the environment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub region: Option<Region>,
    /// An existing VPC to borrow (use without owning). Default: that of borrowed subnets, or a new VPC.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "values::given")]
    #[schemars(pattern(schema::id("vpc")))]
    pub vpc: Option<ResourceId>,
    /// The VPC's primary CIDR, from /16 to /28. In a borrowed VPC, the CIDR that new subnets come from.
    /// Default: 10.0.0.0/16, or the primary CIDR of the borrowed VPC.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "values::given")]
    pub cidr: Option<Cidr>,
    /// Secondary IPv4 CIDRs for the VPC, such as 100.64.0.0/16.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = validate::MAX_SECONDARY_CIDRS))]
    pub secondary_cidrs: Vec<Cidr>,
    /// Adds IPv6 CIDRs to the VPC and its subnets, and an egress-only gateway for private subnets.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ipv6: bool,
    /// A number of Availability Zones, or a list of names or ids. Default: 3, or all if there are fewer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zones: Option<Zones>,
    /// Availability Zones, by name or id, that must have subnets, such as the zones of node groups.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = validate::MAX_ZONES), inner(pattern(schema::ZONE)))]
    pub required_zones: Vec<String>,
    /// The NAT gateways through which private subnets reach the internet. Default: `per-zone`, or `none`
    /// without an internet gateway.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nat: Option<NatMode>,
    /// The allocation ids of existing Elastic IPs for the NAT gateways to use. Default: new Elastic IPs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = validate::MAX_ADDRESSES), inner(pattern(schema::id("eipalloc"))))]
    pub addresses: Vec<ResourceId>,
    /// Whether the network has an internet gateway. With `false`, it has only private subnets.
    #[serde(default = "yes", skip_serializing_if = "is_yes")]
    pub internet_gateway: bool,
    /// The cluster's name, for subnet tags and to recognise what it leaves behind. Default: `name`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<Name>,
    /// The cluster's name in Cluster API, if it differs in EKS. Either name identifies its resources.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub capa_cluster: Option<Name>,
    /// The subnets to create or borrow. Default: a public and a private subnet in each zone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = validate::MAX_SUBNETS))]
    pub subnets: Vec<SubnetSpec>,
    /// Adds a pod subnet to each zone, beside the default public and private subnets.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pod_subnets: bool,
    /// Routes to transit gateways and peering connections.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = validate::MAX_ROUTES))]
    pub routes: Vec<RouteSpec>,
    /// Ready-made sets of security groups and endpoints.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub presets: Vec<Preset>,
    /// Security groups, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(schema_with = "schema::groups")]
    pub security_groups: BTreeMap<GroupName, GroupSpec>,
    /// The services that get a VPC endpoint, such as `s3` or `ecr.api`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = validate::MAX_ENDPOINTS), extend("uniqueItems" = true))]
    pub endpoints: Vec<ServiceName>,
    /// Existing EFS file systems that get a mount target in each zone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = validate::MAX_FILE_SYSTEMS), extend("uniqueItems" = true))]
    pub file_systems: Vec<FileSystemSpec>,
    /// Tags for every resource that vpcward creates.
    #[serde(default, skip_serializing_if = "Tags::is_empty", deserialize_with = "values::tags")]
    #[schemars(schema_with = "schema::tags")]
    pub tags: Tags,
    /// How long after the `up` that sets or changes this key the network expires. Default: never.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "values::given")]
    pub ttl: Option<Lifetime>,
    /// What to do when an event or the scheduled sweep finds that the network differs from its spec.
    #[serde(default, skip_serializing_if = "is_default")]
    pub drift: DriftPolicy,
    /// Whether `protect: false` is explicit. Only that turns protection off without a confirmation.
    #[serde(
        rename(serialize = "protect"),
        skip_deserializing,
        skip_serializing_if = "is_default",
        serialize_with = "negated"
    )]
    #[schemars(skip)]
    pub lifts_protection: bool,
    /// If `true`, `down` refuses to delete the network until an `up` has set this key to `false`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub protect: bool,
    /// When the network is torn down, and what `down` does with cluster resources and Elastic IPs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub teardown: TeardownPolicy,
    /// What to do with detached pod network interfaces that the running cluster has leaked.
    #[serde(default, skip_serializing_if = "is_default")]
    pub leaked_interfaces: LeakPolicy,
}

/// How private subnets reach the internet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum NatMode {
    /// One NAT gateway in each zone that has a private subnet.
    PerZone,
    /// One NAT gateway for all zones.
    Single,
    /// One regional NAT gateway, with an Elastic IP in each zone that has a private subnet.
    Regional,
    /// No NAT gateway.
    None,
}

/// A ready-made part of a spec.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Preset {
    /// The security groups `control-plane` and `nodes`, with the rules between them.
    ClusterGroups,
    /// The VPC endpoints that an EKS cluster needs if it has no internet access.
    PrivateEks,
}

/// An existing EFS file system.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a file system: {id: fs-...}")]
pub struct FileSystemSpec {
    /// The file system's id.
    #[schemars(pattern(schema::id("fs")))]
    pub id: ResourceId,
}

/// A subnet to create, or an existing subnet to borrow.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a subnet: keys and values")]
#[schemars(extend("anyOf" = [
    {"required": ["id"]},
    {"required": ["zone", "role"]},
    {"required": ["lookup", "cidr"]},
]))]
pub struct SubnetSpec {
    /// The subnet's name in plans and outputs. Default: its role and its zone id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<SubnetName>,
    /// The id of an existing subnet to borrow. It keeps its own route table, and is never changed.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "values::given")]
    #[schemars(pattern(schema::id("subnet")))]
    pub id: Option<ResourceId>,
    /// Borrows the subnet of the borrowed VPC that has this `cidr` or, without a `cidr`, this `zone` and
    /// `role`. If there is no such subnet, vpcward creates it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lookup: bool,
    /// The name or id of an Availability Zone. Required unless the subnet is borrowed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(pattern(schema::ZONE))]
    pub zone: Option<String>,
    /// Whether the subnet is public, private or for pods. Required unless the subnet is borrowed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    /// The subnet's CIDR. Default: a free block of the VPC's CIDRs, which vpcward chooses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cidr: Option<Cidr>,
    /// Makes this the preferred subnet in its zone for interface endpoints.
    #[serde(default, skip_serializing_if = "is_default")]
    pub endpoints: bool,
    /// Extra tags for this subnet. They override the network's tags with the same keys.
    #[serde(default, skip_serializing_if = "Tags::is_empty", deserialize_with = "values::tags")]
    #[schemars(schema_with = "schema::tags")]
    pub tags: Tags,
}

/// What a subnet is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    /// Has a route to the internet gateway, and assigns public IP addresses to instances.
    Public,
    /// Reaches the internet through a NAT gateway, if the network has one.
    Private,
    /// Routed like a private subnet, but meant only for pods. Load balancer controllers do not use it.
    Pod,
}

impl Role {
    /// Whether this is the private or the pod role.
    pub fn is_inner(self) -> bool {
        self != Self::Public
    }
}

/// When the network is torn down, and what `down` does with cluster resources and Elastic IPs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a teardown policy: keys and values")]
pub struct TeardownPolicy {
    /// What to do with EC2 instances that the cluster left running.
    pub instances: InstancePolicy,
    /// What to do with load balancers and security groups that Cluster API Provider AWS created.
    pub capa: CapaPolicy,
    /// What to do with the Elastic IPs that vpcward allocated for NAT gateways.
    #[serde(skip_serializing_if = "is_default")]
    pub addresses: AddressPolicy,
    /// Whether `addresses: release` is explicit. Only that ends retention without a confirmation.
    #[serde(
        rename(serialize = "addresses"),
        skip_deserializing,
        skip_serializing_if = "is_default",
        serialize_with = "as_release"
    )]
    #[schemars(skip)]
    pub lifts_retention: bool,
    /// Tears the network down once the EKS clusters in it have been deleted.
    #[serde(rename = "withCluster", skip_serializing_if = "is_default")]
    pub with_cluster: bool,
}

/// What to do about drift that an event or the scheduled sweep finds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DriftPolicy {
    /// Publish an event that reports the drift.
    #[default]
    Report,
    /// Publish the event, and run `up` to repair the drift.
    Repair,
}

/// What to do with an Elastic IP that vpcward allocated, once no NAT gateway needs it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AddressPolicy {
    /// Release the Elastic IP.
    #[default]
    Release,
    /// Leave the Elastic IP allocated, so that a later network can borrow it. AWS keeps billing for it.
    Retain,
}

/// What to do about instances that the cluster left running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum InstancePolicy {
    /// Stop the teardown, and list the instances.
    #[default]
    Block,
    /// Terminate the instances, once nothing else is using the network.
    Terminate,
}

/// What to do about the load balancers and security groups of Cluster API Provider AWS.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CapaPolicy {
    /// Delete them, like any other resource that the deleted cluster left behind.
    #[default]
    Delete,
    /// Wait for the Cluster API controller to delete them.
    Wait,
}

/// What to do with leaked pod network interfaces, which use up IP addresses while the cluster runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LeakPolicy {
    /// Leave them until teardown.
    #[default]
    Keep,
    /// Delete them when their instance is terminated, or once they are an hour old.
    Remove,
}

impl Spec {
    /// A spec with every default.
    pub fn named(name: Name) -> Self {
        Self {
            version: first_version(),
            name,
            account: None,
            region: None,
            vpc: None,
            cidr: None,
            secondary_cidrs: Vec::new(),
            ipv6: false,
            addresses: Vec::new(),
            pod_subnets: false,
            routes: Vec::new(),
            presets: Vec::new(),
            security_groups: BTreeMap::new(),
            endpoints: Vec::new(),
            file_systems: Vec::new(),
            zones: None,
            required_zones: Vec::new(),
            nat: None,
            internet_gateway: true,
            cluster: None,
            capa_cluster: None,
            subnets: Vec::new(),
            tags: Tags::new(),
            ttl: None,
            drift: DriftPolicy::default(),
            lifts_protection: false,
            protect: false,
            teardown: TeardownPolicy::default(),
            leaked_interfaces: LeakPolicy::default(),
        }
    }

    /// Reads a spec and checks all that can be checked without asking AWS.
    pub fn from_json(json: &Value) -> Result<Self, Error> {
        // The version is checked first, because another version may have different keys.
        if let Some(version) = json.get("version").filter(|v| v.as_u64() != Some(1)) {
            let why = "this release reads version 1; expected 1, or a later release of vpcward";
            return Err(Error::bad_value("version", version, why));
        }
        security_groups::check_names(json)?;
        refuse_lists_for_sections(json)?;
        let mut spec = Self { lifts_protection: json["protect"] == false, ..decode(json)? };
        spec.teardown.lifts_retention =
            json["teardown"].get("addresses").is_some_and(Value::is_string)
                && spec.teardown.addresses == AddressPolicy::Release;
        spec.validate()?;
        Ok(spec)
    }

    /// The spec as it reads back from the ledger, which does not record which defaults were explicit.
    #[must_use]
    pub fn as_stored(&self) -> Self {
        let teardown = TeardownPolicy { lifts_retention: false, ..self.teardown };
        Self { lifts_protection: false, teardown, ..self.clone() }
    }

    /// Refuses a spec that names another account or region than the network's.
    pub fn check_place(&self, account: &Account, region: &Region) -> Result<(), Error> {
        if let Some(named) = self.account.as_ref().filter(|named| *named != account) {
            let why = format!(
                "expected {account}, the account that this run works in; a new network may also \
                 name one of the stack's `TargetAccounts`"
            );
            return Err(Error::bad_value("account", named, why));
        }
        if let Some(named) = self.region.as_ref().filter(|named| *named != region) {
            let why = format!("a network cannot move; expected {region}");
            return Err(Error::bad_value("region", named, why));
        }
        Ok(())
    }

    /// The NAT mode: `per-zone` unless the spec says otherwise or has no internet gateway.
    pub fn nat_mode(&self) -> NatMode {
        match self.nat {
            Some(mode) => mode,
            None if self.internet_gateway => NatMode::PerZone,
            None => NatMode::None,
        }
    }

    /// Whether the VPC is borrowed.
    pub fn borrows_vpc(&self) -> bool {
        self.vpc.is_some() || self.subnets.iter().any(|subnet| subnet.id.is_some())
    }

    /// The cluster's name: the network's unless the spec says otherwise.
    pub fn cluster(&self) -> &Name {
        self.cluster.as_ref().unwrap_or(&self.name)
    }

    /// Whether `name`, the cluster that a tag assigns a resource to, is this network's cluster.
    pub(crate) fn is_cluster(&self, name: &str) -> bool {
        self.capa_cluster.iter().chain([self.cluster()]).any(|own| own.as_str() == name)
    }
}

fn first_version() -> u32 {
    1
}

fn yes() -> bool {
    true
}

#[allow(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn is_yes(value: &bool) -> bool {
    *value
}

#[allow(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn negated<S: serde::Serializer>(value: &bool, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_bool(!value)
}

#[allow(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn as_release<S: serde::Serializer>(_: &bool, to: S) -> Result<S::Ok, S::Error> {
    AddressPolicy::Release.serialize(to)
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[cfg(test)]
mod tests;
