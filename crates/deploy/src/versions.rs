//! Deletes the function versions that no run can use.
//!
//! Every upgrade publishes a version of each function and keeps the old one, because a run goes on with
//! the versions that its state machine named when it started. Each version counts against Lambda's
//! storage quota.

use std::collections::BTreeSet;

use aws_config::SdkConfig;
use aws_sdk_sfn::types::{ExecutionListItem, ExecutionStatus};
use jiff::Timestamp;
use vpcward_cloud::{Class, CloudError};
use vpcward_model::Error;

use crate::{Reply, Values, stack::Stack};

/// Step Functions redrives an execution that did not succeed for 14 days after its end.
const REDRIVABLE_SECONDS: i64 = 14 * 86_400;

/// For a few seconds after an update, a new execution may still get the old definition.
const UPDATE_SECONDS: i64 = 60;

/// The ARNs of function versions.
type Versions = BTreeSet<String>;

/// The versions that are resources of the stack now.
pub(crate) async fn of_stack(stack: &Stack, id: &str) -> Result<Versions, Error> {
    let pages = stack.client.list_stack_resources().stack_name(id).into_paginator().items();
    let mut all = pages.send().try_collect().await.during("cloudformation:ListStackResources")?;
    all.retain(|resource| resource.resource_type() == Some("AWS::Lambda::Version"));
    Ok(all.into_iter().filter_map(|resource| resource.physical_resource_id).collect())
}

/// Returns how many versions it deleted. Those from `before` this deployment stay until the next one,
/// because a run that has just started with them may not be listed yet.
pub(crate) async fn prune(
    config: &SdkConfig,
    stack: &Stack,
    outputs: &Values,
    before: Versions,
) -> Result<usize, Error> {
    let (sfn, lambda) = (aws_sdk_sfn::Client::new(config), aws_sdk_lambda::Client::new(config));
    let current = of_stack(stack, &stack.name).await?;
    let mut kept = &before | &current;
    for machine in machines(outputs) {
        kept.extend(in_use(&sfn, machine).await?);
    }
    let mut count = 0;
    for (function, newest) in current.iter().filter_map(|arn| arn.rsplit_once(':')) {
        let pages = lambda.list_versions_by_function().function_name(function).into_paginator();
        let listed =
            pages.items().send().try_collect().await.during("lambda:ListVersionsByFunction")?;
        // A later version may be another deployment's, which has begun in the meantime.
        let is_older = |version: &str| match (version.parse::<u64>(), newest.parse::<u64>()) {
            (Ok(version), Ok(newest)) => version < newest,
            _ => false,
        };
        for version in listed.iter().filter_map(|it| it.version()).filter(|it| is_older(it)) {
            if kept.contains(&format!("{function}:{version}")) {
                continue;
            }
            let call = lambda.delete_function().function_name(function).qualifier(version);
            match call.send().await.during("lambda:DeleteFunction") {
                Err(error) if error.class != Class::NotFound => return Err(error.into()),
                _ => count += 1,
            }
        }
    }
    Ok(count)
}

pub(crate) fn machines(outputs: &Values) -> impl Iterator<Item = &String> {
    ["UpStateMachineArn", "DownStateMachineArn"].into_iter().filter_map(|key| outputs.get(key))
}

/// The versions in the definitions of the executions that are running or can be redriven.
async fn in_use(sfn: &aws_sdk_sfn::Client, machine: &str) -> Result<Versions, CloudError> {
    use ExecutionStatus::{Aborted, Failed, Running, TimedOut};
    let mut executions = Vec::new();
    for status in [Running, Failed, Aborted, TimedOut] {
        let call = sfn.list_executions().state_machine_arn(machine).status_filter(status);
        let pages = call.into_paginator().page_size(1000).items();
        executions.extend(pages.send().try_collect().await.during("states:ListExecutions")?);
    }
    let mut usable = Usable::among(executions, Timestamp::now().as_second());
    let mut versions = Versions::new();
    while let Some(arn) = usable.next() {
        let reply = sfn.describe_state_machine_for_execution().execution_arn(arn).send().await;
        let reply = reply.during("states:DescribeStateMachineForExecution")?;
        let strings = reply.definition().split('"');
        versions.extend(strings.filter(|text| text.contains(":function:")).map(str::to_owned));
        usable.skip_since(reply.update_date().secs());
    }
    Ok(versions)
}

/// Executions by their start in seconds, so that one call serves all that share a definition.
struct Usable(BTreeSet<(i64, String)>);

impl Usable {
    fn among(executions: Vec<ExecutionListItem>, now: i64) -> Self {
        let is_usable = |it: &ExecutionListItem| {
            it.status == ExecutionStatus::Running
                || it.stop_date.is_none_or(|end| now - end.secs() <= REDRIVABLE_SECONDS)
        };
        let usable = executions.into_iter().filter(is_usable);
        Self(usable.map(|it| (it.start_date.secs(), it.execution_arn)).collect())
    }

    /// Takes the one that started last.
    fn next(&mut self) -> Option<String> {
        self.0.pop_last().map(|(_, arn)| arn)
    }

    /// Drops those that have the same definition as the last one, which dates from `updated`.
    fn skip_since(&mut self, updated: i64) {
        self.0.retain(|(start, _)| *start < updated + UPDATE_SECONDS);
    }
}

#[cfg(test)]
mod tests {
    use aws_sdk_sfn::primitives::DateTime;

    use super::*;

    #[test]
    fn each_definition_that_a_run_can_use_is_looked_up_once() {
        const DAY: i64 = 86_400;
        let execution = |name: &str, start: i64, end: Option<i64>| {
            let status =
                if end.is_some() { ExecutionStatus::Failed } else { ExecutionStatus::Running };
            let item =
                ExecutionListItem::builder().execution_arn(name).name(name).state_machine_arn("up");
            let item = item.status(status).start_date(DateTime::from_secs(start));
            item.set_stop_date(end.map(DateTime::from_secs)).build().unwrap()
        };
        let executions = vec![
            execution("too old to redrive", DAY, Some(DAY)),
            execution("redrivable", 9 * DAY, Some(9 * DAY)),
            execution("as the update spread", 19 * DAY + 5, None),
            execution("same definition", 19 * DAY + 600, None),
            execution("newest", 20 * DAY, None),
        ];
        let mut usable = Usable::among(executions, 20 * DAY);
        assert_eq!(usable.next().unwrap(), "newest");
        usable.skip_since(19 * DAY);
        let rest = Vec::from_iter(std::iter::from_fn(|| usable.next()));
        assert_eq!(rest, ["as the update spread", "redrivable"]);
    }
}
