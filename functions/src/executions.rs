//! Step Functions as the engine.

use async_trait::async_trait;
use aws_config::SdkConfig;
use aws_sdk_sfn::{operation::describe_execution::DescribeExecutionError, types::ExecutionStatus};
use jiff::Timestamp;
use vpcward_cloud::CloudError;
use vpcward_model::{Error, record::Run, timing::CONSISTENCY};

use crate::Engine;

/// Asks Step Functions about executions.
#[derive(Clone, Debug)]
pub(crate) struct Executions(aws_sdk_sfn::Client);

impl Executions {
    /// In the account and region of `config`.
    pub(crate) fn new(config: &SdkConfig) -> Self {
        Self(aws_sdk_sfn::Client::new(config))
    }
}

#[async_trait]
impl Engine for Executions {
    async fn is_running(&self, run: &Run) -> Result<bool, Error> {
        match self.0.describe_execution().execution_arn(run.id.as_str()).send().await {
            Ok(execution) => Ok(matches!(
                execution.status,
                ExecutionStatus::Running | ExecutionStatus::PendingRedrive
            )),
            // Either too new to be seen, or so old that its history has expired.
            Err(error)
                if error
                    .as_service_error()
                    .is_some_and(DescribeExecutionError::is_execution_does_not_exist) =>
            {
                Ok(Timestamp::now() < run.accepted_at + CONSISTENCY)
            }
            Err(error) => Err(CloudError::new("states:DescribeExecution", &error).into()),
        }
    }
}
