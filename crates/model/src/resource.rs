//! The resources that vpcward creates: what it asks AWS for, and what AWS reports.

use ipnet::Ipv4Net;
use serde::{Deserialize, Serialize};

use crate::{Kind, ResourceId, ZoneId, tags::Tags};

/// The arguments of a create call, less its tags and token.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
#[allow(missing_docs)]
pub enum Blueprint {
    Vpc { cidr: Ipv4Net },
    InternetGateway,
    Subnet { vpc: ResourceId, zone: ZoneId, cidr: Ipv4Net },
    RouteTable { vpc: ResourceId },
    Address,
    NatGateway { subnet: ResourceId, address: ResourceId },
}

impl Blueprint {
    /// What the call makes.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Vpc { .. } => Kind::Vpc,
            Self::InternetGateway => Kind::InternetGateway,
            Self::Subnet { .. } => Kind::Subnet,
            Self::RouteTable { .. } => Kind::RouteTable,
            Self::Address => Kind::Address,
            Self::NatGateway { .. } => Kind::NatGateway,
        }
    }
}

/// A resource as one read showed it, which may be out of date.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    /// Its id.
    pub id: ResourceId,
    /// The VPC that it is in, or attached to.
    pub vpc: Option<ResourceId>,
    /// All its tags.
    pub tags: Tags,
    /// Where it is in its life.
    pub life: Life,
    /// What only its kind has.
    pub detail: Detail,
}

/// The states of every kind of resource, reduced to those that call for different handling.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Life {
    /// Not usable yet. A state that this release does not know counts as this one.
    Pending,
    /// Usable.
    Live,
    /// Being deleted.
    Leaving,
    /// Gone, though still listed.
    Deleted,
    /// Never came to be, for the reason that AWS gives. Holds nothing, and AWS clears it away.
    Failed(String),
}

impl Life {
    /// Whether only the listing is left.
    pub fn is_over(&self) -> bool {
        matches!(self, Self::Deleted | Self::Failed(_))
    }
}

/// What only one kind of resource has.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Detail {
    Vpc {
        cidr: Ipv4Net,
    },
    InternetGateway,
    Subnet {
        zone: ZoneId,
        cidr: Option<Ipv4Net>,
        assigns_public_ips: bool,
        free_addresses: Option<i32>,
    },
    RouteTable(RouteTable),
    Address {
        public_ip: String,
        interface: Option<ResourceId>,
    },
    NatGateway {
        subnet: Option<ResourceId>,
        addresses: Vec<ResourceId>,
        interfaces: Vec<ResourceId>,
    },
}

/// The parts of a route table that vpcward manages.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RouteTable {
    /// Whether it is the table that came with the VPC.
    pub is_main: bool,
    /// The route for 0.0.0.0/0.
    pub default_route: Option<Route>,
    /// Its explicit associations.
    pub associations: Vec<Association>,
}

/// Where a route leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    /// The gateway, or whatever else it names.
    pub target: Option<ResourceId>,
    /// `false` for a blackhole.
    pub is_active: bool,
}

/// The link from a subnet, or from a gateway, to its route table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Association {
    /// The link's own id.
    pub id: ResourceId,
    /// The subnet, unless it is a gateway's link.
    pub subnet: Option<ResourceId>,
    /// Whether it has taken effect.
    pub is_settled: bool,
}

/// The two DNS attributes of a VPC. EKS needs both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[allow(missing_docs)]
pub enum DnsAttribute {
    #[strum(to_string = "enableDnsSupport")]
    Support,
    #[strum(to_string = "enableDnsHostnames")]
    Hostnames,
}

impl DnsAttribute {
    /// Both, in the order in which AWS lets them be turned on.
    pub const ALL: [Self; 2] = [Self::Support, Self::Hostnames];
}

impl Resource {
    /// What it is.
    pub fn kind(&self) -> Kind {
        match self.detail {
            Detail::Vpc { .. } => Kind::Vpc,
            Detail::InternetGateway => Kind::InternetGateway,
            Detail::Subnet { .. } => Kind::Subnet,
            Detail::RouteTable(_) => Kind::RouteTable,
            Detail::Address { .. } => Kind::Address,
            Detail::NatGateway { .. } => Kind::NatGateway,
        }
    }

    /// The value of one tag.
    pub fn tag(&self, key: &str) -> Option<&str> {
        self.tags.get(key).map(String::as_str)
    }

    /// Its routes and associations, if it is a route table.
    pub fn route_table(&self) -> Option<&RouteTable> {
        match &self.detail {
            Detail::RouteTable(table) => Some(table),
            _ => None,
        }
    }

    /// The link to `subnet`, if it is a route table and has one.
    pub fn association(&self, subnet: &ResourceId) -> Option<&Association> {
        let mut associations = self.route_table()?.associations.iter();
        associations.find(|association| association.subnet.as_ref() == Some(subnet))
    }

    /// Its route for 0.0.0.0/0, if it is a route table and has one.
    pub fn default_route(&self) -> Option<&Route> {
        self.route_table()?.default_route.as_ref()
    }

    /// Whether it is a subnet that gives instances public addresses.
    pub fn assigns_public_ips(&self) -> bool {
        matches!(self.detail, Detail::Subnet { assigns_public_ips: true, .. })
    }

    /// The interface that it is associated with, if it is an address. `None` does not mean free:
    /// an address looks unused for a while after a NAT gateway has taken it.
    pub fn holder(&self) -> Option<&ResourceId> {
        match &self.detail {
            Detail::Address { interface, .. } => interface.as_ref(),
            _ => None,
        }
    }
}
