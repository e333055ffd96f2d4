//! VPC Block Public Access.

use aws_sdk_ec2::types::{
    BlockPublicAccessMode, BlockPublicAccessStates, InternetGatewayExclusionMode,
    VpcBlockPublicAccessExclusion, VpcBlockPublicAccessExclusionState as State,
};
use vpcward_model::{ResourceId, resource::PublicAccess};

use crate::{Cloud, Reply, Result, id};

impl Cloud {
    /// The VPCs and subnets that are excluded, each with what its exclusion lets through.
    pub async fn exclusions(&self) -> Result<Vec<(ResourceId, PublicAccess)>> {
        let (mut exclusions, mut token) = (Vec::new(), None);
        loop {
            // EC2 wants either ids or a page size.
            let call = self.ec2.describe_vpc_block_public_access_exclusions().max_results(1000);
            let page = call.set_next_token(token).send().await;
            let page = page.during("ec2:DescribeVpcBlockPublicAccessExclusions")?;
            exclusions
                .extend(page.vpc_block_public_access_exclusions().iter().filter_map(exclusion));
            token = page.next_token.filter(|token| !token.is_empty());
            if token.is_none() {
                return Ok(exclusions);
            }
        }
    }
}

/// `None` unless it is in force.
fn exclusion(exclusion: &VpcBlockPublicAccessExclusion) -> Option<(ResourceId, PublicAccess)> {
    let access = match exclusion.internet_gateway_exclusion_mode()? {
        InternetGatewayExclusionMode::AllowBidirectional => PublicAccess::Open,
        InternetGatewayExclusionMode::AllowEgress => PublicAccess::EgressOnly,
        _ => return None,
    };
    let is_in_force = matches!(
        exclusion.state()?,
        State::CreateComplete
            | State::UpdateInProgress
            | State::UpdateComplete
            | State::UpdateFailed
    );
    is_in_force.then_some((id(exclusion.resource_arn()?.rsplit('/').next())?, access))
}

/// The mode in the description of a VPC or a subnet. A region that lacks the feature sends none.
pub(crate) fn read(states: Option<&BlockPublicAccessStates>) -> PublicAccess {
    match states.and_then(|states| states.internet_gateway_block_mode()) {
        Some(BlockPublicAccessMode::BlockBidirectional) => PublicAccess::Blocked,
        Some(BlockPublicAccessMode::BlockIngress) => PublicAccess::EgressOnly,
        _ => PublicAccess::Open,
    }
}
