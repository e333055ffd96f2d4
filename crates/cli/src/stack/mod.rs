//! A deployed stack: finding it, starting executions and following them.

use std::{sync::Arc, time::Duration};

use aws_config::SdkConfig;
use aws_sdk_cloudformation::error::ProvideErrorMetadata;
use aws_sdk_sfn::types::ExecutionStatus;
use jiff::Timestamp;
use serde_json::Value;
use vpcward_cloud::{Aws, Class, CloudError, Targets};
use vpcward_functions::{Context, Executions, Report};
use vpcward_ledger::{DynamoStore, Ledger};
use vpcward_local::{Machine, Progress};
use vpcward_model::{Error, Name, RunId, timing::CONSISTENCY};

use crate::console::note;

const POLL: Duration = Duration::from_secs(1);
const ELSEWHERE: &str = "or run without a stack: --local works on AWS, --sandbox on the simulator";

pub(crate) struct Stack {
    sfn: aws_sdk_sfn::Client,
    up: String,
    down: String,
    table: String,
    targets: Option<Targets>,
}

impl Stack {
    pub(crate) async fn require(config: &SdkConfig, name: &str) -> Result<Self, Error> {
        Self::find(config, name).await?.ok_or_else(|| {
            let region = config.region().map_or("", AsRef::as_ref);
            Error::invalid(format!(
                "there is no stack {name:?} in {region}; deploy it with infra/deploy, name another \
                 with --stack, {ELSEWHERE}"
            ))
        })
    }

    pub(crate) async fn find(config: &SdkConfig, name: &str) -> Result<Option<Self>, Error> {
        if config.region().is_none() {
            let message = format!("no region is set; give --region or set AWS_REGION, {ELSEWHERE}");
            return Err(Error::invalid(message));
        }
        let call = aws_sdk_cloudformation::Client::new(config).describe_stacks().stack_name(name);
        let reply = match call.send().await {
            Ok(reply) => reply,
            Err(error) if error.code() == Some("ValidationError") => return Ok(None),
            Err(error) => {
                return Err(CloudError::new("cloudformation:DescribeStacks", &error).into());
            }
        };
        let parameter = |key: &str| {
            let mut all = reply.stacks().iter().flat_map(|stack| stack.parameters());
            all.find(|p| p.parameter_key() == Some(key))
                .and_then(|p| p.parameter_value())
                .unwrap_or_default()
        };
        let [accounts, role, external_id] =
            ["TargetAccounts", "TargetRoleName", "ExternalId"].map(parameter);
        let output = |key: &str| {
            let mut outputs = reply.stacks().iter().flat_map(|stack| stack.outputs());
            let value = outputs
                .find(|output| output.output_key() == Some(key))
                .and_then(|o| o.output_value());
            value.map(str::to_owned).ok_or_else(|| {
                Error::invalid(format!("the stack {name:?} has no output {key}: it is not vpcward's, or is not fully deployed"))
            })
        };
        Ok(Some(Self {
            targets: Targets::new(accounts, role, external_id)?,
            sfn: aws_sdk_sfn::Client::new(config),
            up: output("UpStateMachineArn")?,
            down: output("DownStateMachineArn")?,
            table: output("LedgerTable")?,
        }))
    }

    pub(crate) fn context(&self, config: &SdkConfig) -> Context {
        Context {
            aws: Aws::new(config).reaching(self.targets.clone()),
            ledger: Ledger::new(Arc::new(DynamoStore::new(config, &self.table))),
            engine: Arc::new(Executions::new(config)),
            clock: Arc::new(Timestamp::now),
        }
    }

    pub(crate) async fn run(
        &self,
        machine: Machine,
        name: &Name,
        input: &Value,
        progress: &Progress,
    ) -> Result<Value, Error> {
        let call = self.sfn.start_execution().state_machine_arn(match machine {
            Machine::Up => &self.up,
            Machine::Down => &self.down,
        });
        // A name makes the SDK's retries start one execution. It may have 80 characters.
        let call = call.name(format!("{name:.53}-{}", RunId::generate())).input(input.to_string());
        let reply =
            call.send().await.map_err(|error| CloudError::new("states:StartExecution", &error))?;
        let arn = reply.execution_arn();
        note(format_args!("Started {arn}. It goes on if this command stops."));

        let (mut shown, mut last_answer) = (0, Timestamp::now());
        loop {
            let execution = self.sfn.describe_execution().execution_arn(arn).send().await;
            self.show_progress(arn, &mut shown, progress).await;
            match execution {
                Ok(execution) => match &execution.status {
                    ExecutionStatus::Running | ExecutionStatus::PendingRedrive => {
                        last_answer = Timestamp::now();
                    }
                    ExecutionStatus::Succeeded => {
                        return Ok(serde_json::from_str(execution.output().unwrap_or_default())
                            .unwrap_or_default());
                    }
                    ExecutionStatus::Failed => {
                        let error = execution.error().unwrap_or("the execution failed");
                        return Err(Error::from_execution(
                            error,
                            execution.cause().unwrap_or_default(),
                        ));
                    }
                    other => {
                        return Err(Error::failed(format!(
                            "the execution ended as {other}; run again to carry on"
                        )));
                    }
                },
                // A new execution may not be seen at first, and a laptop's connection may drop.
                Err(error) => {
                    let error = CloudError::new("states:DescribeExecution", &error);
                    if error.class == Class::Denied || Timestamp::now() > last_answer + CONSISTENCY
                    {
                        return Err(Error::superseded(format!(
                            "lost sight of the run, which may be going on; see `vpcward status {name}`. {error}"
                        )));
                    }
                }
            }
            tokio::time::sleep(POLL).await;
        }
    }

    /// Shows the reports in the history after event `shown`. Progress is not worth failing for.
    async fn show_progress(&self, arn: &str, shown: &mut i64, progress: &Progress) {
        let call = self.sfn.get_execution_history().execution_arn(arn).reverse_order(true);
        let mut pages = call.into_paginator().items().send();
        let mut events = Vec::new();
        loop {
            match pages.next().await {
                Some(Ok(event)) if event.id > *shown => events.push(event),
                Some(Err(_)) => return,
                _ => break,
            }
        }
        for event in events.iter().rev() {
            *shown = event.id;
            let output = event
                .lambda_function_succeeded_event_details()
                .and_then(|details| details.output());
            if let Some(report) =
                output.and_then(|output| serde_json::from_str::<Report>(output).ok())
            {
                progress(&report);
            }
        }
    }
}
