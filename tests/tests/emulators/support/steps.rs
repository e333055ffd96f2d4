//! The real steps in this process, on the simulator, for any engine to call.

use std::{
    collections::BTreeSet,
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
use vpcward_cloud::Aws;
use vpcward_functions::{Context, Engine, Step};
use vpcward_ledger::Ledger;
use vpcward_local::SqliteStore;
use vpcward_model::{Error, record::Run};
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
    /// The IAM actions that each step has used. Steps take turns at this lock, so that a call to
    /// the simulator is known to be theirs.
    pub(crate) used: Mutex<BTreeSet<(String, String)>>,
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
        Arc::new(Self { simulator, context, time, used: Mutex::default() })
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

        let mut used = self.used.lock().await;
        let earlier = self.simulator.calls().len();
        let result = step.invoke(&self.context, input).await;
        for call in &self.simulator.calls()[earlier..] {
            let is_balancer = call.service.starts_with("elb");
            let service = if is_balancer { "elasticloadbalancing" } else { &call.service };
            used.insert((step.to_string(), format!("{service}:{}", call.action)));
            if call.params.keys().any(|key| key.starts_with("TagSpecification.")) {
                used.insert((step.to_string(), "ec2:CreateTags".to_owned()));
            }
        }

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
