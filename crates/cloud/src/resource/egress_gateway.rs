//! Egress-only internet gateways.

use aws_sdk_ec2::types::{EgressOnlyInternetGateway, ResourceType};
use vpcward_model::{
    AttemptId, ResourceId,
    resource::{Detail, Life, Resource},
    spec::Tags,
};

use crate::{Cloud, Query, Reply, Result, all_pages, id, tags};

impl Cloud {
    pub(crate) async fn create_egress_gateway(
        &self,
        vpc: &ResourceId,
        tags: &Tags,
        token: &AttemptId,
    ) -> Result<Resource> {
        let tags = tags::at_creation(ResourceType::EgressOnlyInternetGateway, tags);
        let call = self.ec2_once.create_egress_only_internet_gateway().vpc_id(vpc.as_str());
        let reply = call.client_token(token.as_str()).tag_specifications(tags).send().await;
        reply.one("ec2:CreateEgressOnlyInternetGateway", |it| {
            read(it.egress_only_internet_gateway()?)
        })
    }

    /// EC2 filters these by tag alone.
    pub(crate) async fn list_egress_gateways(&self, query: Query<'_>) -> Result<Vec<Resource>> {
        let filters = query.filters("", "").filter(|_| matches!(query, Query::Tag(..)));
        let call = self.ec2.describe_egress_only_internet_gateways().set_filters(filters);
        all_pages!(call).each("ec2:DescribeEgressOnlyInternetGateways", read)
    }

    pub(crate) async fn delete_egress_gateway(&self, gateway: &ResourceId) -> Result<()> {
        let call = self.ec2.delete_egress_only_internet_gateway();
        let call = call.egress_only_internet_gateway_id(gateway.as_str());
        call.send().await.done("ec2:DeleteEgressOnlyInternetGateway")
    }
}

fn read(gateway: &EgressOnlyInternetGateway) -> Option<Resource> {
    let attachment = gateway.attachments().first();
    Some(Resource {
        id: id(gateway.egress_only_internet_gateway_id())?,
        vpc: attachment.and_then(|attachment| id(attachment.vpc_id())),
        tags: tags::read(gateway.tags()),
        life: match attachment.and_then(|attachment| attachment.state()).map(|s| s.as_str()) {
            Some("attached") => Life::Live,
            Some("detaching") => Life::Leaving,
            Some("detached") => Life::Deleted,
            _ => Life::Pending,
        },
        detail: Detail::EgressGateway,
    })
}
