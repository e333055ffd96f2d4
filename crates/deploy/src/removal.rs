//! Deletes the stack.

use aws_config::SdkConfig;
use aws_sdk_sfn::types::ExecutionStatus;
use serde::Serialize;
use vpcward_client::Client;
use vpcward_model::{Error, listing};

use crate::{
    Operator, Reply,
    stack::{Found, Stack},
    template::Template,
    versions::machines,
};

/// How many networks a refusal names.
const SHOWN: usize = 10;

/// What is left of a stack.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Removed {
    /// The stack's name.
    pub stack: String,
    /// Its region.
    pub region: String,
    /// `false` if there was no such stack.
    pub deleted: bool,
    /// The DynamoDB table, which stays.
    pub ledger_table: Option<String>,
    /// The bucket with the uploaded code, which stays.
    pub bucket: Option<String>,
    /// The accounts that keep their target stacks.
    pub target_accounts: Vec<String>,
}

/// Deletes the stack, unless it has a network or a run. Its ledger stays.
pub async fn undeploy(
    config: &SdkConfig,
    name: &str,
    operator: &dyn Operator,
) -> Result<Removed, Error> {
    let stack = Stack::at(config, Template::Stack, name).await?;
    let absent =
        Removed { stack: stack.name.clone(), region: stack.region.clone(), ..Removed::default() };
    let Some(found) = stack.find().await? else { return Ok(absent) };
    stack.refuse_busy(&found)?;
    refuse_in_use(config, &stack, &found).await?;
    let what = if found.outputs.is_empty() { "?" } else { ", with its logs? Its ledger stays." };
    operator.confirm(&format!("Delete {stack}{what}"))?;
    // The answer may have taken a while.
    refuse_in_use(config, &stack, &found).await?;
    stack.delete(&found.id, operator).await?;
    Ok(Removed {
        deleted: true,
        bucket: found.bucket().map(str::to_owned),
        ledger_table: found.outputs.get("LedgerTable").cloned(),
        target_accounts: found
            .parameter("TargetAccounts")
            .split_terminator(',')
            .map(str::to_owned)
            .collect(),
        ..absent
    })
}

async fn refuse_in_use(config: &SdkConfig, stack: &Stack, found: &Found) -> Result<(), Error> {
    if found.outputs.is_empty() {
        return Ok(());
    }
    // Runs come first, since one that ends during these reads has reached the ledger by then.
    let mut running = None;
    for machine in machines(&found.outputs) {
        let call = aws_sdk_sfn::Client::new(config).list_executions().state_machine_arn(machine);
        match call.status_filter(ExecutionStatus::Running).send().await {
            // An earlier deletion got this far.
            Err(error)
                if error
                    .as_service_error()
                    .is_some_and(|it| it.is_state_machine_does_not_exist()) => {}
            other => running = running.or(other.during("states:ListExecutions")?.executions.pop()),
        }
    }
    let Some(client) = Client::on_stack(config, &stack.name).await? else { return Ok(()) };
    let names =
        Vec::from_iter(client.networks(false).await?.into_iter().map(|found| match found {
            Ok(state) => state.network.spec.name.to_string(),
            Err(unreadable) => format!("{:?} (unreadable)", unreadable.name.unwrap_or_default()),
        }));
    if !names.is_empty() {
        let more = names.len().saturating_sub(SHOWN);
        let more = (more > 0).then(|| format!("{more} more"));
        return Err(Error::blocked(format!(
            "the stack still manages {}, which nothing could tear down without it. `vpcward list` \
             shows its networks. Run `down` or `release` for each, and try again",
            listing(names.into_iter().take(SHOWN).chain(more))
        )));
    }
    running.map_or(Ok(()), |run| {
        Err(Error::blocked(format!(
            "{} is running. Try again when it has ended",
            run.execution_arn
        )))
    })
}
