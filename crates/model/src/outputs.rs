//! What a successful `up` returns.

use ipnet::Ipv4Net;
use serde::{Deserialize, Serialize};

use crate::{
    Account, Name, NetworkId, Region, ResourceId, Slot, SubnetName, ZoneId,
    inspect::Observation,
    plan::{Gateway, Subnet},
    record::Network,
    resource::Detail,
    spec::Role,
};

/// The ids of a ready network.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Outputs {
    pub name: Name,
    pub network_id: NetworkId,
    pub account: Account,
    pub region: Region,
    pub vpc_id: ResourceId,
    pub cidr: Ipv4Net,
    pub internet_gateway_id: Option<ResourceId>,
    pub public_subnet_ids: Vec<ResourceId>,
    pub private_subnet_ids: Vec<ResourceId>,
    pub subnets: Vec<SubnetOutput>,
    pub nat_gateways: Vec<GatewayOutput>,
}

/// One subnet of a ready network.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct SubnetOutput {
    pub name: SubnetName,
    pub id: ResourceId,
    pub role: Role,
    pub zone: String,
    pub zone_id: ZoneId,
    pub cidr: Ipv4Net,
    pub route_table_id: ResourceId,
}

/// One NAT gateway of a ready network.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct GatewayOutput {
    pub id: ResourceId,
    pub zone_id: ZoneId,
    pub allocation_id: ResourceId,
    pub public_ip: String,
}

impl Outputs {
    /// Collects the ids from what was seen. `None` if anything planned is not among it.
    pub fn new(network: &Network, seen: &Observation) -> Option<Self> {
        let id = |slot: &Slot| Some(seen.resources.get(slot)?.id.clone());
        let subnet = |subnet: &Subnet| {
            Some(SubnetOutput {
                name: subnet.name.clone(),
                id: id(&subnet.slot())?,
                role: subnet.role,
                zone: subnet.zone_name.clone(),
                zone_id: subnet.zone.clone(),
                cidr: subnet.cidr,
                route_table_id: id(&subnet.table())?,
            })
        };
        let gateway = |Gateway { zone, .. }: &Gateway| {
            let address = seen.resources.get(&Slot::Address(zone.clone()))?;
            let Detail::Address { public_ip, .. } = &address.detail else { return None };
            Some(GatewayOutput {
                id: id(&Slot::NatGateway(zone.clone()))?,
                zone_id: zone.clone(),
                allocation_id: address.id.clone(),
                public_ip: public_ip.clone(),
            })
        };
        let subnets: Vec<_> = network.plan.subnets.iter().map(subnet).collect::<Option<_>>()?;
        let ids = |role| subnets.iter().filter(|s| s.role == role).map(|s| s.id.clone()).collect();
        Some(Self {
            name: network.spec.name.clone(),
            network_id: network.id.clone(),
            account: network.account.clone(),
            region: network.region.clone(),
            vpc_id: id(&Slot::Vpc)?,
            cidr: network.plan.cidr,
            internet_gateway_id: id(&Slot::InternetGateway),
            public_subnet_ids: ids(Role::Public),
            private_subnet_ids: ids(Role::Private),
            nat_gateways: network.plan.gateways.iter().map(gateway).collect::<Option<_>>()?,
            subnets,
        })
    }
}
