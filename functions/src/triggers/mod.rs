//! One file per Lambda function that EventBridge invokes.

pub(crate) mod on_change;
pub(crate) mod on_cluster;
pub(crate) mod on_instance;
pub(crate) mod on_request;
pub(crate) mod on_run_ended;
pub(crate) mod on_schedule;
mod records;

type Event = aws_lambda_events::eventbridge::EventBridgeEvent;
