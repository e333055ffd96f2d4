//! What a user asks for.

mod decode;
mod validate;
mod values;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use decode::decode;
pub use values::{Cidr, Zones};

use crate::{Account, Error, Name, Region, SubnetName, tags::Tags};

/// A network as its owner describes it. `docs/spec.md` is the reference.
///
/// Defaults belong to `version` and never change within one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a spec: keys and values")]
pub struct Spec {
    /// The version of this format.
    #[serde(default = "first_version")]
    pub version: u32,
    /// The network's name, unique within a ledger.
    pub name: Name,
    /// The account that the network must be in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account: Option<Account>,
    /// Where to build. Default: the region of the stack, or of the environment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub region: Option<Region>,
    /// The VPC's range.
    #[serde(default)]
    pub cidr: Cidr,
    /// Which zones get subnets. Default: three, or all that the region has if it has fewer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zones: Option<Zones>,
    /// How private subnets reach the internet. See [`Spec::nat_mode`] for the default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nat: Option<NatMode>,
    /// `false` makes a network with private subnets only.
    #[serde(default = "yes", skip_serializing_if = "is_yes")]
    pub internet_gateway: bool,
    /// The Kubernetes cluster's name. See [`Spec::cluster`] for the default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<Name>,
    /// Subnets to make in place of the usual public and private one per zone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subnets: Vec<SubnetSpec>,
    /// Tags for every resource.
    #[serde(default, skip_serializing_if = "Tags::is_empty", deserialize_with = "values::tags")]
    pub tags: Tags,
    /// Refuses `down` until an `up` has set it to `false`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub protect: bool,
    /// What `down` may do about the cluster's own resources.
    #[serde(default, skip_serializing_if = "is_default")]
    pub teardown: TeardownPolicy,
    /// What `up` does about pod interfaces that the cluster has leaked.
    #[serde(default, skip_serializing_if = "is_default")]
    pub leaked_interfaces: LeakPolicy,
}

/// How private subnets reach the internet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NatMode {
    /// A gateway in each zone that has a private subnet.
    PerZone,
    /// One gateway for all zones.
    Single,
    /// They do not.
    None,
}

/// One subnet, described in full.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a subnet: keys and values")]
pub struct SubnetSpec {
    /// Its name in slots and outputs. Default: its role and its zone's id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<SubnetName>,
    /// A zone's name or id.
    pub zone: String,
    /// Whether it routes to the internet gateway.
    pub role: Role,
    /// Its range. Default: carved from what the other subnets leave.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cidr: Option<Cidr>,
    /// Tags for this subnet, over the network's.
    #[serde(default, skip_serializing_if = "Tags::is_empty", deserialize_with = "values::tags")]
    pub tags: Tags,
}

/// Which side of the NAT gateway a subnet is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    /// Routes to the internet gateway, and gives instances public addresses.
    Public,
    /// Routes to a NAT gateway, or nowhere.
    Private,
}

/// What `down` may do about the cluster's own resources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a teardown policy: keys and values")]
pub struct TeardownPolicy {
    /// Instances that the cluster left running.
    pub instances: InstancePolicy,
    /// Load balancers and security groups that Cluster API Provider AWS made.
    pub capa: CapaPolicy,
}

/// What to do about instances that the cluster left running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum InstancePolicy {
    /// Name them and stop.
    #[default]
    Block,
    /// Terminate them, once nothing else occupies the network.
    Terminate,
}

/// What to do about the load balancers and security groups of Cluster API Provider AWS.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CapaPolicy {
    /// Delete them like any other leftover.
    #[default]
    Delete,
    /// Wait for the controller to delete them.
    Wait,
}

/// What to do about leaked pod interfaces while the cluster lives. They use up its addresses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LeakPolicy {
    /// Leave them until teardown.
    #[default]
    Keep,
    /// Delete those that are old enough.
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
            cidr: Cidr::default(),
            zones: None,
            nat: None,
            internet_gateway: true,
            cluster: None,
            subnets: Vec::new(),
            tags: Tags::new(),
            protect: false,
            teardown: TeardownPolicy::default(),
            leaked_interfaces: LeakPolicy::default(),
        }
    }

    /// Reads a spec and checks all that can be checked without asking AWS.
    pub fn from_json(json: &Value) -> Result<Self, Error> {
        // Before the keys, which another version may well have changed.
        if let Some(version) = json.get("version").filter(|v| v.as_u64() != Some(1)) {
            return Err(Error::bad_value("version", version, "this release reads version 1"));
        }
        let spec: Self = decode(json)?;
        spec.validate()?;
        Ok(spec)
    }

    /// Refuses a spec that names another account or region than the network's.
    pub fn check_place(&self, account: &Account, region: &Region) -> Result<(), Error> {
        if let Some(named) = self.account.as_ref().filter(|named| *named != account) {
            let why = format!("expected {account}, the account that this run works in");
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

    /// The cluster's name: the network's unless the spec says otherwise.
    pub fn cluster(&self) -> &Name {
        self.cluster.as_ref().unwrap_or(&self.name)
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

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[cfg(test)]
mod tests;
