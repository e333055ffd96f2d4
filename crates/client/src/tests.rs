//! The API on its own, as a controller uses it.

use std::sync::{Arc, Mutex};

use serde_json::json;
use vpcward_model::{
    ErrorKind, Name,
    record::Phase,
    rules::request::{DownRequest, UpRequest},
};

use super::*;

fn up() -> Request {
    let input = json!({"name": "blue", "zones": 1, "nat": "none"});
    Request::Up(UpRequest::from_json(&input).unwrap().into())
}

fn ignore() -> Listener {
    Arc::new(|_| {})
}

async fn blue(client: &Client) -> Snapshot {
    client.find(&"blue".parse::<Name>().unwrap()).await.unwrap().unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_network_is_built_joined_and_torn_down_and_its_request_spares_the_next() {
    let folder = tempfile::tempdir().unwrap();
    let client = Sandbox::open(folder.path(), 1).unwrap().client(None).unwrap();
    let told = Arc::new(Mutex::new(Timeline::default()));
    let timeline = Arc::clone(&told);
    let listener: Listener = Arc::new(move |event| _ = timeline.lock().unwrap().add(event));
    let outputs = client.run(&up(), listener).await.unwrap().outputs().unwrap();

    let state = blue(&client).await.state;
    assert_eq!(client.summary(&state).await.unwrap().state, NetworkState::Phase(Phase::Ready));
    let recorded = client.timeline(&state.run).await.unwrap();
    assert!(recorded.spans().iter().any(|span| span.step == "CreateVpc"));
    assert_eq!(json!(recorded), json!(*told.lock().unwrap()));
    assert!(matches!(client.result(&state).await, Ok(Finished::Ready(it)) if *it == outputs));

    let down = Request::Down(DownRequest::of(&state.network, None));
    let receipt = client.run(&down, ignore()).await.unwrap().receipt().unwrap();
    assert!(receipt.deleted.iter().any(|line| line.id == outputs.vpc_id));
    assert_eq!(client.result(&state).await.unwrap_err().kind, ErrorKind::Superseded);

    client.run(&up(), ignore()).await.unwrap();
    _ = client.run(&down, ignore()).await;
    assert_eq!(blue(&client).await.state.network.phase, Phase::Ready);
}

#[tokio::test(start_paused = true)]
async fn a_run_that_is_dropped_is_interrupted_and_the_next_carries_on() {
    let folder = tempfile::tempdir().unwrap();
    let client = Sandbox::open(folder.path(), 1).unwrap().client(None).unwrap();
    let (sender, mut steps) = tokio::sync::mpsc::unbounded_channel();
    let listener: Listener = Arc::new(move |event| _ = sender.send(event.step.clone()));
    let spawned = client.clone();
    let task = tokio::spawn(async move { spawned.run(&up(), listener).await });
    while steps.recv().await.unwrap() != "CreateVpc" {}
    task.abort();
    assert!(task.await.unwrap_err().is_cancelled());
    let summary = client.summary(&blue(&client).await.state).await.unwrap();
    assert_eq!(summary.state, NetworkState::Interrupted);

    let outputs = client.run(&up(), ignore()).await.unwrap().outputs().unwrap();
    assert_eq!(outputs.network_id, summary.network_id);
    let runs = client.history(&blue(&client).await.state).await.unwrap();
    let outcomes = Vec::from_iter(runs.iter().map(|entry| entry.outcome));
    assert_eq!(outcomes, [RunOutcome::Interrupted, RunOutcome::Succeeded]);
}

/// This compiles only if every future can move between threads.
#[expect(dead_code, reason = "the compiler makes the check")]
fn futures_are_send(
    (client, stack, sandbox): (&Client, &Stack, &Sandbox),
    (config, listener): (&aws_config::SdkConfig, tokio::net::TcpListener),
    (seen, execution, preview): (&Snapshot, &Execution, Preview),
) {
    use vpcward_model::rules::blocker::AwsCli;

    fn send(_: impl Future + Send) {}
    let (state, network) = (&seen.state, &seen.state.network);
    let (id, name) = (&network.id, &network.spec.name);
    send(Client::on_stack(config, ""));
    send(Explanation::of_vpc(config, &"".into(), AwsCli::new));
    send(client.check(state));
    send(client.confirm_absent(name, None));
    send(client.explain(state, AwsCli::new));
    send(client.explain_in(&network.account, &"".into(), AwsCli::new));
    send(client.extend(id, Reprieve::Hold));
    send(client.find(name));
    send(client.history(state));
    send(client.last_run(name, None));
    send(client.networks(true));
    send(client.plan(network.spec.clone(), None));
    send(client.preview_down(state, |_| {}));
    send(client.record_refused_down(name, &vpcward_model::Error::failed("")));
    send(client.recover(id, None, None));
    send(client.release(seen, true, || Ok(())));
    send(client.removals(network.spec.clone(), state));
    send(client.result(state));
    send(client.sweep(true));
    send(client.timeline(&state.run));
    send(client.watch(&state.run, ignore()));
    send(client.whole_receipt(preview.receipt));
    send(sandbox.serve(listener));
    send(stack.await_listing(execution));
    send(stack.follow_until_subnets(execution, ignore()));
}
