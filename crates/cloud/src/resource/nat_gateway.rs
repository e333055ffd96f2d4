//! NAT gateways.

use std::collections::BTreeMap;

use aws_sdk_ec2::operation::create_nat_gateway::builders::CreateNatGatewayFluentBuilder as Create;
use aws_sdk_ec2::types::{
    AvailabilityMode, AvailabilityZoneAddress, NatGateway, NatGatewayAddress, NatGatewayState,
    ResourceType,
};
use vpcward_model::{
    AttemptId, ResourceId, ZoneId,
    resource::{self, Detail, Life, NatAddress, Resource},
    spec::Tags,
};

use crate::{Cloud, Query, Reply, Result, all_pages, id, tags};

impl Cloud {
    pub(crate) async fn create_nat_gateway(
        &self,
        subnet: &ResourceId,
        address: &ResourceId,
        tags: &Tags,
        token: &AttemptId,
    ) -> Result<Resource> {
        let call = self.ec2_once.create_nat_gateway().subnet_id(subnet.as_str());
        create(call.allocation_id(address.as_str()), tags, token).await
    }

    /// Creates it with explicit zones and Elastic IPs. In automatic mode, a regional NAT gateway takes
    /// up to an hour to reach a zone, and its Elastic IPs are released with it.
    pub(crate) async fn create_regional_nat_gateway(
        &self,
        vpc: &ResourceId,
        addresses: &BTreeMap<ZoneId, ResourceId>,
        tags: &Tags,
        token: &AttemptId,
    ) -> Result<Resource> {
        let in_zone = |(zone, address): (&ZoneId, &ResourceId)| {
            let entry = AvailabilityZoneAddress::builder().availability_zone_id(zone.as_str());
            entry.allocation_ids(address.as_str()).build()
        };
        let call = self.ec2_once.create_nat_gateway().availability_mode(AvailabilityMode::Regional);
        let call =
            call.set_availability_zone_addresses(Some(addresses.iter().map(in_zone).collect()));
        create(call.vpc_id(vpc.as_str()), tags, token).await
    }

    /// Extends a regional NAT gateway to one more zone.
    pub async fn add_nat_address(
        &self,
        gateway: &ResourceId,
        zone: &ZoneId,
        address: &ResourceId,
    ) -> Result<()> {
        let call = self.ec2.associate_nat_gateway_address().nat_gateway_id(gateway.as_str());
        let call = call.availability_zone_id(zone.as_str()).allocation_ids(address.as_str());
        let result = call.send().await.done("ec2:AssociateNatGatewayAddress");
        self.naming(&[gateway], &[address], result).await
    }

    /// Withdraws a regional NAT gateway from a zone in which nothing uses it.
    pub async fn remove_nat_address(
        &self,
        gateway: &ResourceId,
        association: &ResourceId,
    ) -> Result<()> {
        let call = self.ec2.disassociate_nat_gateway_address().nat_gateway_id(gateway.as_str());
        let call = call.association_ids(association.as_str()).max_drain_duration_seconds(30);
        let result = call.send().await.done("ec2:DisassociateNatGatewayAddress");
        self.naming(&[gateway], &[], result).await
    }

    pub(crate) async fn list_nat_gateways(&self, query: Query<'_>) -> Result<Vec<Resource>> {
        let filters = query.filters("nat-gateway-id", "vpc-id");
        let call = self.ec2.describe_nat_gateways().set_filter(filters);
        all_pages!(call).each("ec2:DescribeNatGateways", read)
    }

    pub(crate) async fn delete_nat_gateway(&self, gateway: &ResourceId) -> Result<()> {
        let call = self.ec2.delete_nat_gateway().nat_gateway_id(gateway.as_str());
        call.send().await.done("ec2:DeleteNatGateway")
    }
}

async fn create(call: Create, tags: &Tags, token: &AttemptId) -> Result<Resource> {
    let call = call.tag_specifications(tags::at_creation(ResourceType::Natgateway, tags));
    let reply = call.client_token(token.as_str()).send().await;
    reply.one("ec2:CreateNatGateway", |reply| read(reply.nat_gateway()?))
}

fn read(gateway: &NatGateway) -> Option<Resource> {
    let addresses = gateway.nat_gateway_addresses().iter();
    Some(Resource {
        id: id(gateway.nat_gateway_id())?,
        vpc: id(gateway.vpc_id()),
        tags: tags::read(gateway.tags()),
        life: match gateway.state()? {
            NatGatewayState::Available => Life::Live,
            NatGatewayState::Deleting => Life::Leaving,
            NatGatewayState::Deleted => Life::Deleted,
            NatGatewayState::Failed => {
                let code = gateway.failure_code().unwrap_or("no code");
                let message = gateway.failure_message().unwrap_or("AWS gave no reason");
                Life::Failed(format!("{code}: {message}"))
            }
            _ => Life::Pending,
        },
        detail: Detail::NatGateway(resource::NatGateway {
            subnet: id(gateway.subnet_id()),
            route_table: id(gateway.route_table_id()),
            addresses: addresses.clone().filter_map(address).collect(),
            interfaces: addresses.filter_map(|a| id(a.network_interface_id())).collect(),
        }),
    })
}

fn address(address: &NatGatewayAddress) -> Option<NatAddress> {
    let status = address.status().map_or("succeeded", |status| status.as_str());
    Some(NatAddress {
        id: id(address.allocation_id()).filter(|_| status != "failed")?,
        association: id(address.association_id()),
        zone: address.availability_zone_id().map(Into::into),
        is_settled: status == "succeeded",
    })
}
