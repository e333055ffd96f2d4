//! The real steps in this process, on the simulator, for any engine to call.

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
    time::Duration,
};

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use tokio::sync::Mutex;
use vpcward_asl::{Execution, Failure, Machine, Tasks};
use vpcward_cloud::Aws;
use vpcward_functions::{Context, Engine, Step};
use vpcward_ledger::Ledger;
use vpcward_local::SqliteStore;
use vpcward_model::{Error, RunId, record::Run};
use vpcward_sim::{Clock, Settings, Simulator};

use super::emulator::{HOME_REGION, loader};

/// The real time, plus all that has been skipped.
#[derive(Clone, Default)]
struct SkippingClock(Arc<AtomicI64>);

impl SkippingClock {
    fn skip(&self, seconds: i64) {
        self.0.fetch_add(seconds, Ordering::SeqCst);
    }

    fn clock(&self) -> Clock {
        let skipped = Arc::clone(&self.0);
        Arc::new(move || {
            Timestamp::now() + SignedDuration::from_secs(skipped.load(Ordering::SeqCst))
        })
    }
}

pub(crate) struct Steps {
    pub(crate) simulator: Simulator,
    context: Context,
    time: SkippingClock,
    /// Steps take turns at this lock, so that the clock skips only between them.
    turn: Mutex<()>,
}

impl Steps {
    pub(crate) async fn new() -> Arc<Self> {
        Self::on(Ledger::new(Arc::new(SqliteStore::in_memory().unwrap())), None).await
    }

    /// With this ledger, and the account that is saved in a file or else an empty one.
    pub(crate) async fn on(ledger: Ledger, account: Option<&Path>) -> Arc<Self> {
        let time = SkippingClock::default();
        let saved = account.and_then(|file| Simulator::saved_time(file).unwrap());
        time.skip(
            saved.map_or(0, |saved| saved.duration_since(Timestamp::now()).as_secs() + 1).max(0),
        );
        let settings =
            Settings { latency: Duration::ZERO, throttling: false, ..Settings::default() };
        let simulator = match account {
            Some(file) => Simulator::open(file, settings, time.clock()).unwrap(),
            None => Simulator::new(settings, time.clock()),
        };
        let context = Context {
            aws: Aws::new(&loader(HOME_REGION).http_client(simulator.http_client()).load().await),
            ledger,
            engine: Arc::new(OneRunAtATime),
            clock: time.clock(),
        };
        Arc::new(Self { simulator, context, time, turn: Mutex::default() })
    }

    /// The time of the steps and the simulator.
    pub(crate) fn now(&self) -> Timestamp {
        self.context.now()
    }

    /// Runs the step that a resource ends in, and words a failure as Lambda does. If the step asks
    /// for a wait, the clock skips it, and the machine goes through its Wait state at no cost.
    pub(crate) async fn invoke(&self, resource: &str, input: Value) -> Result<Value, Value> {
        let name = resource.trim_end_matches('}').rsplit(|c: char| !c.is_alphabetic()).next();
        let step: Step = name.unwrap().parse().unwrap();

        let _turn = self.turn.lock().await;
        let result = step.invoke(&self.context, input).await;
        let mut report = result.map_err(
            |error| json!({ "errorType": error.kind.name(), "errorMessage": error.message }),
        )?;
        if report["outcome"] == "wait" {
            self.time.skip(report["seconds"].as_i64().unwrap());
            report["seconds"] = json!(0);
        }
        Ok(report)
    }
}

/// No run is started here until the one before it has ended.
struct OneRunAtATime;

#[async_trait]
impl Engine for OneRunAtATime {
    async fn is_running(&self, _: &Run) -> Result<bool, Error> {
        Ok(false)
    }
}

/// Runs a machine on the embedded runner.
pub(crate) async fn run(
    steps: &Arc<Steps>,
    definition: &str,
    input: Value,
) -> Result<Value, Failure> {
    let id = RunId::generate().to_string();
    let execution = Execution { name: id.clone(), id, started_at: steps.now(), input, seed: 0 };
    Machine::parse(definition).unwrap().run(execution, Arc::clone(steps) as _).await.result
}

#[async_trait]
impl Tasks for Steps {
    async fn invoke(&self, resource: &str, input: Value) -> Result<Value, Failure> {
        Self::invoke(self, resource, input).await.map_err(|error| Failure {
            error: error["errorType"].as_str().unwrap().to_owned(),
            cause: error.to_string(),
        })
    }
}
