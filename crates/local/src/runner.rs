//! The shipped state machines on the embedded runner, with each Task calling its step in process.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};
use vpcward_cloud::Aws;
use vpcward_functions::{Clock, Context, Engine, Report, Step};
use vpcward_ledger::Ledger;
use vpcward_model::{Error, RunId};
use vpcward_statemachine::{self as asl, Execution, Failure, Tasks};

use crate::Locks;

/// One of the shipped state machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Machine {
    Up,
    Down,
}

/// Is told what each step reports.
pub type Progress = Arc<dyn Fn(&Report) + Send + Sync>;

/// Runs the state machines in this process.
#[derive(Clone)]
pub struct Runner {
    context: Context,
    locks: Locks,
}

impl Runner {
    /// Every runner that shares `ledger` must share `locks`.
    pub fn new(aws: Aws, ledger: Ledger, locks: Locks, clock: Clock) -> Self {
        Self { context: Context { aws, ledger, engine: Arc::new(locks.clone()), clock }, locks }
    }

    /// What the steps work with.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Puts an engine around its own, which has no bus and keeps no metrics.
    #[must_use]
    pub fn through(mut self, wrap: impl FnOnce(Arc<dyn Engine>) -> Arc<dyn Engine>) -> Self {
        self.context.engine = wrap(self.context.engine);
        self
    }

    /// Runs one execution to its end. Dropping the future ends it where it stands, and the next
    /// run takes over.
    pub async fn run(
        &self,
        machine: Machine,
        input: Value,
        progress: Progress,
    ) -> Result<Value, Error> {
        let definition = match machine {
            Machine::Up => asl::UP,
            Machine::Down => asl::DOWN,
        };
        let machine =
            asl::Machine::parse(definition).map_err(|error| Error::failed(error.to_string()))?;
        let id = RunId::generate();
        let _alive = self.locks.hold(&id)?;

        let started_at = self.context.now();
        let mut seed = DefaultHasher::new();
        (started_at, &input).hash(&mut seed);
        let execution = Execution {
            id: id.to_string(),
            name: id.to_string(),
            started_at,
            input,
            seed: seed.finish(),
        };
        let steps = Arc::new(Steps { context: self.context.clone(), progress });
        let report = machine.run(execution, steps).await;
        report.result.map_err(|failure| Error::from_execution(&failure.error, &failure.cause))
    }
}

struct Steps {
    context: Context,
    progress: Progress,
}

#[async_trait]
impl Tasks for Steps {
    async fn invoke(&self, resource: &str, input: Value) -> Result<Value, Failure> {
        let result = match resource.trim_start_matches("${").trim_end_matches('}').parse::<Step>() {
            Ok(step) => step.invoke(&self.context, input).await,
            Err(_) => Err(Error::failed(format!("there is no step {resource}"))),
        };
        if let Some(report) =
            result.as_ref().ok().and_then(|result| Report::deserialize(result).ok())
        {
            (self.progress)(&report);
        }
        // Worded as Lambda words it.
        result.map_err(|Error { kind, message }| Failure {
            error: kind.name().to_owned(),
            cause: json!({ "errorType": kind.name(), "errorMessage": message }).to_string(),
        })
    }
}
