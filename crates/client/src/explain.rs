//! What keeps a VPC from being deleted.

use std::collections::BTreeSet;

use aws_config::SdkConfig;
use serde::Serialize;
use vpcward_cloud::{Aws, Cloud};
use vpcward_model::{
    Account, Error, Region, ResourceId, Slot,
    record::{AttemptState, State},
    resource::Thing,
    rules::blocker::{AwsCli, Blocker, blockers, in_order},
};

use crate::Client;

/// What keeps one VPC from being deleted.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Explanation {
    pub vpc_id: ResourceId,
    pub account: Account,
    pub region: Region,
    /// The last one is the VPC itself.
    pub blockers: Vec<Blocker>,
    /// The AWS CLI commands that delete all of them, in an order that works.
    pub commands: Vec<String>,
    /// What could not be checked, and why.
    pub unchecked: Vec<String>,
    /// How those commands call the AWS CLI.
    #[serde(skip)]
    pub cli: AwsCli,
}

impl Explanation {
    /// Explains any VPC in the region of `config`. This needs no ledger, and only reads.
    pub async fn of_vpc(
        config: &SdkConfig,
        vpc: &ResourceId,
        cli: impl FnOnce(&Region) -> AwsCli,
    ) -> Result<Self, Error> {
        let aws = Aws::new(config);
        Self::survey(&aws.region(&aws.default_region()?), vpc, cli, |_| false).await
    }

    async fn survey(
        cloud: &Cloud,
        vpc: &ResourceId,
        cli: impl FnOnce(&Region) -> AwsCli,
        is_deleted: impl Fn(&ResourceId) -> bool,
    ) -> Result<Self, Error> {
        let (region, cli) = (cloud.region().clone(), cli(cloud.region()));
        let (account, survey) = (cloud.account().await?, Box::pin(cloud.full_survey(vpc)).await?);
        let mut blockers = blockers(&survey, &cli);
        blockers.retain(|blocker| blocker.kind == Thing::Vpc || !is_deleted(&blocker.id));
        if blockers.last().is_none_or(|last| last.kind != Thing::Vpc) {
            return Err(Error::invalid(format!(
                "there is no {vpc} in {region} of account {account}; check --region, --profile and --account"
            )));
        }
        let commands = in_order(&blockers).into_iter().flat_map(|b| b.commands.clone()).collect();
        let (vpc_id, unchecked) = (vpc.clone(), survey.unchecked);
        Ok(Self { vpc_id, account, region, blockers, commands, unchecked, cli })
    }
}

impl Client {
    /// Explains any VPC in a target account. It is looked for in the default region, unless it is
    /// that of one of the ledger's networks.
    pub async fn explain_in(
        &self,
        account: &Account,
        vpc: &ResourceId,
        cli: impl FnOnce(&Region) -> AwsCli,
    ) -> Result<Explanation, Error> {
        let (aws, active) = (&self.context.aws, self.context.ledger.active_networks().await?);
        let known = active.into_iter().find(|network| network.resources.contains(vpc));
        let region = known.map_or_else(|| aws.default_region(), |network| Ok(network.region))?;
        let cloud = aws.at(Some(account), &region).await?;
        let actual = cloud.account().await?;
        if actual != *account {
            return Err(Error::invalid(format!(
                "these credentials are for account {actual}, and {account} is not one of the target \
                 accounts; leave --account out, and give a --profile for that account"
            )));
        }
        Explanation::survey(&cloud, vpc, cli, |_| false).await
    }

    /// Explains the VPC of a network whose teardown is blocked. Returns `None` if the network is
    /// protected, or if it borrows its VPC, where most resources do not block the teardown.
    pub async fn explain(
        &self,
        state: &State,
        cli: impl FnOnce(&Region) -> AwsCli,
    ) -> Result<Option<Explanation>, Error> {
        let network = &state.network;
        let vpc = state.resource(&Slot::Vpc);
        let Some(vpc) = vpc.filter(|_| !network.spec.protect && !network.plan.borrows_vpc()) else {
            return Ok(None);
        };
        // Reads go on showing what the teardown has only just deleted.
        let attempts = state.slots.values().flat_map(|record| &record.attempts);
        let own = attempts.filter_map(|attempt| match &attempt.state {
            AttemptState::Deleting { resource } | AttemptState::Gone { resource, .. } => {
                Some(resource)
            }
            _ => None,
        });
        let leftovers = state.entries.iter().filter(|entry| entry.is_removed);
        let deleted: BTreeSet<&ResourceId> = own.chain(leftovers.map(|it| &it.line.id)).collect();
        let cloud = self.context.reach(network).await?;
        Explanation::survey(&cloud, vpc, cli, |id| deleted.contains(id)).await.map(Some)
    }
}
