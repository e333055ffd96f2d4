//! NAT gateways.

use aws_sdk_ec2::types::{NatGateway, NatGatewayState, ResourceType};
use vpcward_model::{
    AttemptId, ResourceId,
    resource::{Detail, Life, Resource},
    tags::Tags,
};

use crate::{
    Cloud, CloudError, Query, Result,
    error::During,
    resource::{id, read_all},
    tags,
};

impl Cloud {
    pub(crate) async fn create_nat_gateway(
        &self,
        subnet: &ResourceId,
        address: &ResourceId,
        tags: &Tags,
        token: &AttemptId,
    ) -> Result<Resource> {
        const ACTION: &str = "ec2:CreateNatGateway";
        let call = self
            .ec2_once
            .create_nat_gateway()
            .subnet_id(subnet.as_str())
            .allocation_id(address.as_str())
            .client_token(token.as_str())
            .tag_specifications(tags::at_creation(ResourceType::Natgateway, tags));
        let reply = call.send().await.during(ACTION)?;
        reply.nat_gateway().and_then(read).ok_or(CloudError::incomplete(ACTION))
    }

    pub(crate) async fn list_nat_gateways(&self, query: Query<'_>) -> Result<Vec<Resource>> {
        const ACTION: &str = "ec2:DescribeNatGateways";
        let call =
            self.ec2.describe_nat_gateways().filter(query.filter("nat-gateway-id", "vpc-id"));
        let items = call.into_paginator().items().send().try_collect().await.during(ACTION)?;
        read_all(ACTION, &items, read)
    }

    pub(crate) async fn delete_nat_gateway(&self, gateway: &ResourceId) -> Result<()> {
        let call = self.ec2.delete_nat_gateway().nat_gateway_id(gateway.as_str());
        call.send().await.done("ec2:DeleteNatGateway")
    }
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
        detail: Detail::NatGateway {
            subnet: id(gateway.subnet_id()),
            addresses: addresses.clone().filter_map(|a| id(a.allocation_id())).collect(),
            interfaces: addresses.filter_map(|a| id(a.network_interface_id())).collect(),
        },
    })
}
