//! `bootstrap`, the Lambda. One binary is deployed as one function per step.

use std::{env, sync::Arc};

use jiff::Timestamp;
use lambda_runtime::{Diagnostic, LambdaEvent, service_fn};
use serde_json::Value;
use tracing_subscriber::EnvFilter;
use vpcward_cloud::{Aws, Targets};
use vpcward_functions::{Context, Executions, Step};
use vpcward_ledger::{DynamoStore, Ledger};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), lambda_runtime::Error> {
    let filter = env::var("VPCWARD_LOG").unwrap_or_else(|_| "warn,vpcward=info".to_owned());
    tracing_subscriber::fmt()
        .json()
        .flatten_event(true)
        .with_span_list(false)
        .with_env_filter(EnvFilter::new(filter))
        .init();

    // The function's role is cut to one step, so the payload has no say in which one runs.
    let name = variable("VPCWARD_STEP")?;
    let step: Step =
        name.parse().map_err(|_| format!("VPCWARD_STEP: there is no step {name:?}"))?;

    let config = aws_config::load_from_env().await;
    let context = &Context {
        aws: Aws::new(&config).reaching(Targets::from_env()?),
        ledger: Ledger::new(Arc::new(DynamoStore::new(&config, variable("VPCWARD_TABLE")?))),
        engine: Arc::new(Executions::new(&config)),
        clock: Arc::new(Timestamp::now),
    };
    lambda_runtime::run(service_fn(|event: LambdaEvent<Value>| async move {
        // By default the error's type would be a Rust type name, of no use to Retry and Catch.
        step.invoke(context, event.payload).await.map_err(|error| Diagnostic {
            error_type: error.kind.name().to_owned(),
            error_message: error.message,
        })
    }))
    .await
}

fn variable(name: &str) -> Result<String, String> {
    env::var(name).map_err(|error| format!("{name}: {error}"))
}
