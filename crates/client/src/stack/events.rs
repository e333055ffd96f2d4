//! Extracts the steps' events from an execution's history.

use std::collections::HashMap;

use aws_sdk_sfn::{Client, types::HistoryEvent};
use jiff::Timestamp;
use serde_json::Value;
use vpcward_cloud::CloudError;
use vpcward_functions::Report;
use vpcward_local::{Event, Reply};
use vpcward_model::{Error, ErrorKind, RunId, ZoneId};

use super::time;

/// How Lambda says that it cannot run a function just now. The state machines wait these out.
const DELAYS: [&str; 4] = [
    "Lambda.TooManyRequestsException",
    "Lambda.CodeArtifactUserPendingException",
    "Lambda.ResourceNotReadyException",
    "Lambda.ResourceConflictException",
];

/// Reads one execution's history, each part once.
pub(super) struct Reader<'a> {
    sfn: &'a Client,
    run: &'a RunId,
    last_id: i64,
    calls: Calls,
}

/// The invocations in flight, by the id of their last history event. A failure names neither its
/// step nor its zone, only the event before it.
#[derive(Default)]
struct Calls(HashMap<i64, Call>);

struct Call {
    step: String,
    zone: Option<ZoneId>,
    since: Timestamp,
}

impl<'a> Reader<'a> {
    pub(super) fn new(sfn: &'a Client, run: &'a RunId) -> Self {
        Self { sfn, run, last_id: 0, calls: Calls::default() }
    }

    /// What has happened since the last call, or nothing if Step Functions has no such execution.
    pub(super) async fn news(&mut self) -> Result<Vec<Event>, CloudError> {
        let call = self.sfn.get_execution_history().execution_arn(self.run.as_str());
        let mut items = call.reverse_order(true).into_paginator().items().send();
        let mut unread = Vec::new();
        while let Some(item) = items.next().await {
            match item {
                Ok(item) if item.id > self.last_id => unread.push(item),
                Ok(_) => break,
                Err(e) if e.as_service_error().is_some_and(|e| e.is_execution_does_not_exist()) => {
                    return Ok(Vec::new());
                }
                Err(error) => return Err(CloudError::new("states:GetExecutionHistory", &error)),
            }
        }
        self.last_id = unread.first().map_or(self.last_id, |item| item.id);
        Ok(unread.iter().rev().filter_map(|item| self.calls.read(item)).collect())
    }
}

impl Calls {
    fn read(&mut self, item: &HistoryEvent) -> Option<Event> {
        let (at, call) = (time(item.timestamp), self.0.remove(&item.previous_event_id));
        if let Some(scheduled) = &item.lambda_function_scheduled_event_details {
            let input: Value = serde_json::from_str(scheduled.input()?).ok()?;
            let zone = input["zone"].as_str().map(ZoneId::from);
            self.0.insert(item.id, Call { step: step(&scheduled.resource)?, zone, since: at });
            return None;
        }
        let output = item.lambda_function_succeeded_event_details().and_then(|d| d.output());
        // Emulators report a Lambda success as a generic `TaskSucceeded` event.
        if let Some(output) = output.or_else(|| item.task_succeeded_event_details()?.output()) {
            return Some(Event::reported(serde_json::from_str(output).ok()?, at));
        }
        let failed = item.lambda_function_failed_event_details.as_ref();
        let timed_out = item.lambda_function_timed_out_event_details.as_ref();
        let failure = failed.map(|details| (details.error(), details.cause()));
        let failure = failure.or(timed_out.map(|details| (details.error(), details.cause())));
        let Some((error, cause)) = failure else {
            self.0.insert(item.id, call?);
            return None;
        };
        let Call { step, zone, since } = call?;
        if error.is_some_and(|name| DELAYS.contains(&name)) {
            let message = "waiting for Lambda to run the function".to_owned();
            return Some(Event::reported(Report::delayed(step, zone, since, message), at));
        }
        let error = Error::from_invocation(error.unwrap_or_default(), cause.unwrap_or_default());
        // The invocation has failed, whether or not the state machine retries it.
        let error =
            if error.kind == ErrorKind::Retryable { Error::failed(error.message) } else { error };
        Some(Event { step, zone, since, at, reply: Reply::Error(error) })
    }
}

/// The step in `arn:aws:lambda:REGION:ACCOUNT:function:STACK_Step:VERSION`.
fn step(function: &str) -> Option<String> {
    function.split(':').nth(6)?.rsplit('_').next().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use aws_sdk_sfn::{
        primitives::DateTime,
        types::{
            HistoryEventType as Type, LambdaFunctionFailedEventDetails as Failed,
            LambdaFunctionScheduledEventDetails as Scheduled,
            LambdaFunctionSucceededEventDetails as Succeeded,
        },
    };
    use serde_json::json;

    use super::*;

    #[test]
    fn a_failure_is_traced_to_its_step_and_zone_past_another_zones_events() {
        let item = |kind, id, previous| {
            let item = HistoryEvent::builder().r#type(kind).timestamp(DateTime::from_secs(id));
            item.id(id).previous_event_id(previous)
        };
        let scheduled = |id, zone: &str| {
            let details = Scheduled::builder()
                .resource("arn:aws:lambda:eu-west-1:111111111111:function:net_AllocateAddress:7")
                .input(json!({ "zone": zone }).to_string());
            item(Type::LambdaFunctionScheduled, id, 0)
                .lambda_function_scheduled_event_details(details.build().unwrap())
        };
        let report = json!({
            "name": "AllocateAddress", "zone": "euw1-az2", "outcome": "done", "message": "held",
            "seconds": 0, "since": "1970-01-01T00:00:02Z",
        });
        let succeeded = Succeeded::builder().output(report.to_string()).build();
        let failed =
            Failed::builder().error("Vpcward.Retryable").cause(r#"{"errorMessage":"slow"}"#);
        let history = vec![
            scheduled(1, "euw1-az1"),
            scheduled(2, "euw1-az2"),
            item(Type::LambdaFunctionStarted, 3, 1),
            item(Type::LambdaFunctionStarted, 4, 2),
            item(Type::LambdaFunctionSucceeded, 5, 4)
                .lambda_function_succeeded_event_details(succeeded),
            item(Type::LambdaFunctionFailed, 6, 3)
                .lambda_function_failed_event_details(failed.build()),
            scheduled(7, "euw1-az3"),
            item(Type::LambdaFunctionFailed, 8, 7).lambda_function_failed_event_details(
                Failed::builder().error("Lambda.TooManyRequestsException").build(),
            ),
        ];
        let mut calls = Calls::default();
        let events = history.into_iter().filter_map(|item| calls.read(&item.build().unwrap()));
        let said = events.map(|event| {
            let (zone, took) = (event.zone.as_ref().unwrap(), event.at.duration_since(event.since));
            format!("{} {zone} {took:#} {}", event.step, event.message())
        });
        assert_eq!(
            Vec::from_iter(said),
            [
                "AllocateAddress euw1-az2 3s held",
                "AllocateAddress euw1-az1 5s slow",
                "AllocateAddress euw1-az3 1s waiting for Lambda to run the function"
            ]
        );
    }
}
