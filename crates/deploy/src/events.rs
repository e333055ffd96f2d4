//! Follows a stack operation through its events.

use std::time::Duration;

use aws_sdk_cloudformation::types::StackEvent;
use tokio::time::{Instant, sleep};
use vpcward_cloud::CloudError;
use vpcward_model::Error;

use crate::{Operator, Reply, stack::Stack};

const POLL: Duration = Duration::from_secs(2);

/// The events of a stack from some moment on.
pub(crate) struct Events<'a> {
    stack: &'a Stack,
    /// Only its id finds a stack that has been deleted.
    id: &'a str,
    last_seen: Option<String>,
}

impl Stack {
    /// The events from now on. Ask before the operation is started.
    pub(crate) async fn events<'a>(&'a self, id: &'a str) -> Result<Events<'a>, Error> {
        let reply = self.client.describe_stack_events().stack_name(id).send().await;
        let newest = reply.during("cloudformation:DescribeStackEvents")?.stack_events;
        let last_seen = newest.unwrap_or_default().into_iter().next().and_then(|it| it.event_id);
        Ok(Events { stack: self, id, last_seen })
    }
}

impl Events<'_> {
    /// Reports progress until the operation ends. If it fails, the error names the first resource that did.
    pub(crate) async fn follow(mut self, operator: &dyn Operator) -> Result<(), Error> {
        let (start, mut done, mut first_failure) = (Instant::now(), 0, None);
        loop {
            sleep(POLL).await;
            let news = self.news().await.map_err(|error| {
                Error::failed(format!(
                    "{error}\nCloudFormation continues with {}. Follow it in the console",
                    self.stack
                ))
            })?;
            let seconds = start.elapsed().as_secs();
            let tell = |text: &str| {
                operator.tell(&format!("{:3}:{:02}  {text}", seconds / 60, seconds % 60));
            };
            let (mut latest, mut stack_status) = (None, None);
            for event in &news {
                let status = event.resource_status().map_or("", |status| status.as_str());
                let name = event.logical_resource_id().unwrap_or_default();
                if event.physical_resource_id() == Some(self.id) {
                    stack_status = Some(status);
                    if status.contains("ROLLBACK") || status.ends_with("_FAILED") {
                        first_failure = first_failure.or(event.resource_status_reason.clone());
                    }
                } else if status.ends_with("_FAILED") {
                    let kind = event.resource_type().unwrap_or_default();
                    let why =
                        event.resource_status_reason().unwrap_or("CloudFormation gave no reason");
                    tell(&format!("{status} {name}: {why}"));
                    first_failure.get_or_insert(format!("{name} ({kind}) failed first: {why}"));
                } else if status.ends_with("_COMPLETE") {
                    (done, latest) = (done + 1, Some(format!("{status} {name}")));
                }
            }
            latest.inspect(|latest| tell(&format!("{done} done, the last being {latest}")));
            stack_status.inspect(|status| tell(&format!("{} is {status}", self.stack.name)));
            match stack_status.filter(|status| !status.ends_with("_IN_PROGRESS")) {
                None => {}
                Some("CREATE_COMPLETE" | "UPDATE_COMPLETE" | "DELETE_COMPLETE") => return Ok(()),
                Some(status) => {
                    let cause =
                        first_failure.unwrap_or_else(|| "CloudFormation gave no reason".to_owned());
                    let (stack, step) = (self.stack, self.stack.way_out(status));
                    return Err(Error::failed(format!("{stack} is {status}.\n{cause}\n{step}")));
                }
            }
        }
    }

    /// The events since the last call, oldest first.
    async fn news(&mut self) -> Result<Vec<StackEvent>, CloudError> {
        let call = self.stack.client.describe_stack_events().stack_name(self.id);
        let (mut events, mut news) = (call.into_paginator().items().send(), Vec::new());
        while let Some(event) =
            events.try_next().await.during("cloudformation:DescribeStackEvents")?
            && event.event_id != self.last_seen
        {
            news.push(event);
        }
        news.reverse();
        self.last_seen = news.last().and_then(|it| it.event_id.clone()).or(self.last_seen.take());
        Ok(news)
    }
}
