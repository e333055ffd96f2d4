//! The steps' events, out of an execution's history.

use std::collections::HashMap;

use aws_sdk_sfn::{Client, types::HistoryEvent};
use jiff::Timestamp;
use serde_json::Value;
use vpcward_cloud::CloudError;
use vpcward_local::{Event, Reply};
use vpcward_model::{Error, RunId, ZoneId};

use super::time;

/// Reads one execution's history, each part once.
pub(super) struct Reader<'a> {
    sfn: &'a Client,
    run: &'a RunId,
    last_id: i64,
    /// The invocations in flight, by the id of their last history event. A failure names neither
    /// its step nor its zone, only the event before it.
    calls: HashMap<i64, Call>,
}

struct Call {
    step: String,
    zone: Option<ZoneId>,
    since: Timestamp,
}

impl<'a> Reader<'a> {
    pub(super) fn new(sfn: &'a Client, run: &'a RunId) -> Self {
        Self { sfn, run, last_id: 0, calls: HashMap::new() }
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
        Ok(unread.iter().rev().filter_map(|item| self.read(item)).collect())
    }

    fn read(&mut self, item: &HistoryEvent) -> Option<Event> {
        self.last_id = item.id;
        let (at, call) = (time(item.timestamp), self.calls.remove(&item.previous_event_id));
        if let Some(scheduled) = &item.lambda_function_scheduled_event_details {
            let input: Value = serde_json::from_str(scheduled.input()?).ok()?;
            let zone = input["zone"].as_str().map(ZoneId::from);
            self.calls.insert(item.id, Call { step: step(&scheduled.resource)?, zone, since: at });
            return None;
        }
        if let Some(succeeded) = &item.lambda_function_succeeded_event_details {
            return Some(Event::reported(serde_json::from_str(succeeded.output()?).ok()?, at));
        }
        let failed = item.lambda_function_failed_event_details.as_ref();
        let timed_out = item.lambda_function_timed_out_event_details.as_ref();
        let failure = failed.map(|details| (details.error(), details.cause()));
        let failure = failure.or(timed_out.map(|details| (details.error(), details.cause())));
        let Some((error, cause)) = failure else {
            self.calls.insert(item.id, call?);
            return None;
        };
        let mut error = Error::from_execution(error.unwrap_or_default(), cause.unwrap_or_default());
        // That is worded for the end of an execution, and this may yet be tried again.
        error.message = error.message.trim_start_matches("gave up retrying: ").to_owned();
        let Call { step, zone, since } = call?;
        Some(Event { step, zone, since, at, reply: Reply::Error(error) })
    }
}

/// The step in `arn:aws:lambda:REGION:ACCOUNT:function:STACK_Step:VERSION`.
fn step(function: &str) -> Option<String> {
    function.split(':').nth(6)?.rsplit('_').next().map(str::to_owned)
}
