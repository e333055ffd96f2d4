//! One execution, from its start to its report.

mod fan_out;
mod invocations;
mod meter;
mod payload;
mod state;
mod work;

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use futures::future::BoxFuture;
use jiff::Timestamp;
use serde_json::Value;
use tokio::time::{Instant, timeout};

use self::{invocations::Invocations, meter::Meter};
use crate::{
    Execution, Failure, Machine, Report, Tasks, context::ExecutionContext, failure::TIMEOUT,
    state::Scope,
};

/// A Standard execution lasts a year at most, whatever its `TimeoutSeconds`.
const MAX_DURATION: Duration = Duration::from_hours(365 * 24);

/// What all the branches of an execution share.
struct Run {
    execution: ExecutionContext,
    started_at: Timestamp,
    started: Instant,
    rng: Mutex<fastrand::Rng>,
    meter: Meter,
    invocations: Invocations,
}

pub(crate) async fn execute(
    machine: &Machine,
    execution: Execution,
    tasks: Arc<dyn Tasks>,
) -> Report {
    let run = Run::new(execution, tasks);
    let limit = machine.timeout.unwrap_or(MAX_DURATION).min(MAX_DURATION);
    let states = run.scope(&machine.root, run.execution.input.clone());
    let result = timeout(limit, states).await.unwrap_or_else(|_| {
        let cause = format!("the execution did not end within {} seconds", limit.as_secs());
        Err(Failure::new(TIMEOUT, cause))
    });
    run.invocations.drain().await;
    run.meter.report(result)
}

impl Run {
    fn new(execution: Execution, tasks: Arc<dyn Tasks>) -> Self {
        let Execution { id, name, started_at, input, seed } = execution;
        Self {
            execution: ExecutionContext { id, name, start_time: format_time(started_at), input },
            started_at,
            started: Instant::now(),
            rng: Mutex::new(fastrand::Rng::with_seed(seed)),
            meter: Meter::default(),
            invocations: Invocations::new(tasks),
        }
    }

    /// Boxed because scopes nest.
    fn scope<'a>(
        &'a self,
        scope: &'a Scope,
        mut data: Value,
    ) -> BoxFuture<'a, Result<Value, Failure>> {
        Box::pin(async move {
            let mut next = Some(scope.start_at.as_str());
            while let Some(name) = next {
                // Parsing saw to it that every transition stays within its scope.
                (data, next) = self.state(name, &scope.states[name], &data).await?;
            }
            Ok(data)
        })
    }

    fn now(&self) -> String {
        let now = self.started_at.checked_add(self.started.elapsed());
        format_time(now.unwrap_or(Timestamp::MAX))
    }

    fn chance(&self) -> f64 {
        self.rng.lock().unwrap_or_else(PoisonError::into_inner).f64()
    }
}

fn format_time(time: Timestamp) -> String {
    format!("{time:.3}")
}
