//! Both machines on moto's interpreter, which is stricter than ministack's. Its Lambda calls come
//! back to this process, where the real steps answer them.

use std::{
    convert::Infallible,
    io::{Read, Write},
    net::TcpStream,
    sync::Arc,
};

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::{Request, Response, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use serde_json::json;
use tokio::{net::TcpListener, sync::Mutex, task::JoinHandle};
use vpcward_functions::Step;
use vpcward_model::RunId;

use crate::support::{
    emulator::{Emulator, HOME_REGION, setting},
    machines::Machines,
    steps::Steps,
    truth::{
        assert_egress_per_zone, assert_nothing_bills, assert_torn_down, in_region,
        leave_two_addresses,
    },
};

/// moto sends every Lambda call to one port, so the tests take turns.
static PORT: Mutex<()> = Mutex::const_new(());

#[tokio::test]
async fn the_machines_build_and_remove_a_network() {
    on_moto(async |machines, steps| {
        let outputs = machines.up(&json!({ "name": "blue", "zones": 3 })).await.unwrap();
        assert_egress_per_zone(&steps.simulator, &outputs);

        let built = in_region(&steps.simulator, HOME_REGION);
        let receipt = machines.down(&json!({ "name": "blue" })).await.unwrap();
        assert_torn_down(&steps.simulator, &built, &receipt);
        let stranger = machines.down(&json!({ "name": "never-built" })).await.unwrap();
        assert_eq!(stranger["networkId"], json!(null));
        assert_eq!(stranger["deleted"], json!([]));
    })
    .await;
}

#[tokio::test]
async fn a_failure_in_one_zone_is_cleaned_up_and_becomes_the_executions_error() {
    on_moto(async |machines, steps| {
        leave_two_addresses(&steps.simulator, HOME_REGION);
        let failure = machines.up(&json!({ "name": "blue", "zones": 3 })).await.unwrap_err();

        assert_eq!(failure.error, "Vpcward.Failed");
        assert!(failure.cause.contains("AddressLimitExceeded"), "{failure:?}");
        assert_nothing_bills(&steps.simulator, HOME_REGION);
    })
    .await;
}

async fn on_moto(test: impl AsyncFnOnce(&Machines, &Steps)) {
    let moto = Emulator::moto();
    let _turn = PORT.lock().await;
    let steps = Steps::new().await;
    let lambda = serve_lambda(Arc::clone(&steps)).await;
    switch_interpreter_on(&moto);

    let client = aws_sdk_sfn::Client::new(&moto.config(HOME_REGION).await);
    let up = create(&client, vpcward_statemachine::UP).await;
    let down = create(&client, vpcward_statemachine::DOWN).await;
    test(&Machines { client, up, down }, &steps).await;

    lambda.abort();
    assert!(lambda.await.unwrap_err().is_cancelled());
}

/// Unless asked, moto only pretends to run executions.
fn switch_interpreter_on(moto: &Emulator) {
    let body = json!({ "stepfunctions": { "execute_state_machine": true } }).to_string();
    let request = format!(
        "POST /moto-api/config HTTP/1.0\r\nHost: {}\r\nContent-Type: application/json\r\n\
         Content-Length: {}\r\n\r\n{body}",
        moto.address(),
        body.len()
    );
    let (mut connection, mut reply) = (TcpStream::connect(moto.address()).unwrap(), String::new());
    connection.write_all(request.as_bytes()).unwrap();
    connection.read_to_string(&mut reply).unwrap();
    assert!(reply.split(' ').nth(1).is_some_and(|status| status.starts_with('2')), "{reply}");
}

async fn create(client: &aws_sdk_sfn::Client, source: &str) -> String {
    let definition = Step::ALL.iter().fold(source.to_owned(), |definition, step| {
        let function = format!("arn:aws:lambda:{HOME_REGION}:123456789012:function:{step}");
        definition.replace(&format!("${{{step}}}"), &function)
    });
    let call = client.create_state_machine().name(RunId::generate().to_string());
    let call = call.definition(definition).role_arn("arn:aws:iam::123456789012:role/machine");
    call.send().await.unwrap().state_machine_arn
}

async fn serve_lambda(steps: Arc<Steps>) -> JoinHandle<()> {
    let address = format!("127.0.0.1:{}", setting("VPCWARD_TEST_MOTO_LAMBDA_PORT"));
    let listener = TcpListener::bind(address).await.unwrap();
    tokio::spawn(async move {
        loop {
            let (stream, _) = listener.accept().await.unwrap();
            let steps = Arc::clone(&steps);
            let service = service_fn(move |request| invoke(Arc::clone(&steps), request));
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
        }
    })
}

/// Lambda's Invoke: `POST /2015-03-31/functions/ARN/invocations`.
async fn invoke(
    steps: Arc<Steps>,
    request: Request<Incoming>,
) -> Result<Response<Full<Bytes>>, Infallible> {
    let (head, body) = request.into_parts();
    let function = head.uri.path().trim_end_matches("/invocations").replace("%3A", ":");
    let input = serde_json::from_slice(&body.collect().await.unwrap().to_bytes()).unwrap();
    let (response, payload) = match steps.invoke(&function, input).await {
        Ok(output) => (Response::builder(), output),
        Err(error) => (Response::builder().header("X-Amz-Function-Error", "Unhandled"), error),
    };
    Ok(response.body(payload.to_string().into()).unwrap())
}
