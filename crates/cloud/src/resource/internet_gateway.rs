//! Internet gateways.

use aws_sdk_ec2::types::{InternetGateway, ResourceType};
use vpcward_model::{
    ResourceId,
    resource::{Detail, Life, Resource},
    spec::Tags,
};

use crate::{Cloud, Query, Reply, Result, all_pages, id, tags};

impl Cloud {
    pub(crate) async fn create_internet_gateway(&self, tags: &Tags) -> Result<Resource> {
        let tags = tags::at_creation(ResourceType::InternetGateway, tags);
        let call = self.ec2_once.create_internet_gateway().tag_specifications(tags);
        call.send().await.one("ec2:CreateInternetGateway", |reply| read(reply.internet_gateway()?))
    }

    pub(crate) async fn list_internet_gateways(&self, query: Query<'_>) -> Result<Vec<Resource>> {
        let filters = query.filters("internet-gateway-id", "attachment.vpc-id");
        let call = self.ec2.describe_internet_gateways().set_filters(filters);
        all_pages!(call).each("ec2:DescribeInternetGateways", read)
    }

    pub(crate) async fn delete_internet_gateway(&self, gateway: &ResourceId) -> Result<()> {
        let call = self.ec2.delete_internet_gateway().internet_gateway_id(gateway.as_str());
        call.send().await.done("ec2:DeleteInternetGateway")
    }

    /// Attaches an internet gateway to a VPC.
    pub async fn attach(&self, gateway: &ResourceId, vpc: &ResourceId) -> Result<()> {
        let call = self.ec2.attach_internet_gateway().internet_gateway_id(gateway.as_str());
        let result = call.vpc_id(vpc.as_str()).send().await.done("ec2:AttachInternetGateway");
        self.naming(&[gateway, vpc], &[], result).await
    }

    /// Detaches an internet gateway from a VPC.
    pub async fn detach(&self, gateway: &ResourceId, vpc: &ResourceId) -> Result<()> {
        let call = self.ec2.detach_internet_gateway().internet_gateway_id(gateway.as_str());
        let result = call.vpc_id(vpc.as_str()).send().await.done("ec2:DetachInternetGateway");
        self.naming(&[gateway, vpc], &[], result).await
    }
}

fn read(gateway: &InternetGateway) -> Option<Resource> {
    // A finished attachment reads `available`, which the SDK's enum does not have.
    let attachment = gateway.attachments().iter().find(|attachment| {
        attachment.state().is_some_and(|state| matches!(state.as_str(), "available" | "attached"))
    });
    Some(Resource {
        id: id(gateway.internet_gateway_id())?,
        vpc: attachment.and_then(|attachment| id(attachment.vpc_id())),
        tags: tags::read(gateway.tags()),
        life: Life::Live,
        detail: Detail::InternetGateway,
    })
}
