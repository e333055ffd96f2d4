//! The machines, when Lambda refuses to start their functions.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use async_trait::async_trait;
use futures::future::join_all;
use serde_json::{Value, json};
use tokio::{sync::Semaphore, time::Instant};
use vpcward_asl::{Execution, Failure, Machine, Tasks};
use vpcward_functions::{Context, Step};
use vpcward_model::RunId;
use vpcward_statemachine::UP;
use vpcward_tests::World;

struct Lambda {
    context: Context,
    concurrency: Semaphore,
    throttles: AtomicUsize,
    /// Until then, every invocation fails with this error.
    waking: (Instant, &'static str),
}

#[async_trait]
impl Tasks for Lambda {
    async fn invoke(&self, resource: &str, input: Value) -> Result<Value, Failure> {
        let refuse = |error: &str, cause: String| Failure { error: error.to_owned(), cause };
        if Instant::now() < self.waking.0 {
            return Err(refuse(self.waking.1, String::new()));
        }
        let Ok(_running) = self.concurrency.try_acquire() else {
            self.throttles.fetch_add(1, SeqCst);
            return Err(refuse("Lambda.TooManyRequestsException", String::new()));
        };
        let step: Step = resource.trim_matches(['$', '{', '}']).parse().unwrap();
        step.invoke(&self.context, input).await.map_err(|it| refuse(it.kind.name(), it.message))
    }
}

/// Builds three-zone networks at once, and returns how often Lambda throttled them.
async fn build(networks: u64, concurrency: usize, waking: (Instant, &'static str)) -> usize {
    let world = World::with(|settings| settings.quotas.addresses = 20);
    let (context, concurrency) = (world.context().clone(), Semaphore::new(concurrency));
    let lambda = Arc::new(Lambda { context, concurrency, throttles: 0.into(), waking });
    let machine = Machine::parse(UP).unwrap();
    let run = |seed| {
        let (id, input) =
            (RunId::generate().to_string(), json!({ "name": format!("n{seed}"), "zones": 3 }));
        machine.run(
            Execution { name: id.clone(), id, started_at: world.now(), input, seed },
            lambda.clone(),
        )
    };
    for report in join_all((0..networks).map(run)).await {
        world.assert_works(&serde_json::from_value(report.result.unwrap()).unwrap());
    }
    lambda.throttles.load(SeqCst)
}

#[tokio::test(start_paused = true)]
async fn three_zone_networks_come_up_under_a_new_accounts_limit_and_under_far_less() {
    let awake = (Instant::now(), "");
    Box::pin(build(1, 10, awake)).await;
    assert!(Box::pin(build(5, 10, awake)).await > 0);
    assert!(Box::pin(build(5, 1, awake)).await > 50);
}

#[tokio::test(start_paused = true)]
async fn a_run_waits_five_minutes_for_an_idle_function_to_wake() {
    for error in [
        "Lambda.CodeArtifactUserPendingException",
        "Lambda.ResourceNotReadyException",
        "Lambda.ResourceConflictException",
        "Lambda.TooManyRequestsException",
    ] {
        Box::pin(build(1, 10, (Instant::now() + std::time::Duration::from_mins(5), error))).await;
    }
}
