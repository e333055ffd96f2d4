//! DynamoDB cancels transactions that meet on an item. No emulator does, so its replies are scripted.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::{Credentials, provider::SharedCredentialsProvider};
use aws_smithy_async::rt::sleep::TokioSleep;
use aws_smithy_runtime_api::client::{
    http::{HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn},
    orchestrator::{HttpRequest, HttpResponse},
};
use serde_json::json;
use vpcward_ledger::{DynamoStore, Item, Key, Ledger, Store, StoreError, Write};
use vpcward_tests::{FaultyStore, World};

/// The reasons for which the two writes of a transaction are cancelled.
type Reasons = [&'static str; 2];

const MET: Reasons = ["TransactionConflict", "None"];

/// Cancels one call for each entry, and accepts those after.
#[derive(Clone, Debug)]
struct Script(Arc<Mutex<std::vec::IntoIter<Reasons>>>);

impl HttpConnector for Script {
    fn call(&self, _: HttpRequest) -> HttpConnectorFuture {
        HttpConnectorFuture::ready(Ok(reply(self.0.lock().unwrap().next())))
    }
}

fn reply(cancellation: Option<Reasons>) -> HttpResponse {
    let (status, body) = cancellation.map_or((200, json!({})), |reasons| {
        let body = json!({
            "__type": "com.amazonaws.dynamodb.v20120810#TransactionCanceledException",
            "CancellationReasons": reasons.map(|code| json!({"Code": code})),
            "Message": "Transaction cancelled",
        });
        (400, body)
    });
    HttpResponse::new(u16::try_into(status).unwrap(), body.to_string().into())
}

fn store(dynamodb: impl HttpConnector + 'static) -> DynamoStore {
    let connector = SharedHttpConnector::new(dynamodb);
    let credentials = Credentials::new("a", "b", None, None, "test");
    let config = SdkConfig::builder()
        .behavior_version(BehaviorVersion::latest())
        .region(Region::new(vpcward_tests::REGION))
        .credentials_provider(SharedCredentialsProvider::new(credentials))
        .sleep_impl(TokioSleep::new())
        .http_client(http_client_fn(move |_, _| connector.clone()))
        .build();
    DynamoStore::new(&config, "ledger")
}

fn checks() -> [Write; 2] {
    ["lease", "slot"].map(|sort| Write::Check(Key { partition: "p".into(), sort: sort.into() }, 1))
}

/// The result of one commit, and how many of `cancellations` it left unused.
async fn commit(cancellations: Vec<Reasons>) -> (Result<(), StoreError>, usize) {
    let script = Script(Arc::new(Mutex::new(cancellations.into_iter())));
    let result = store(script.clone()).commit(&checks()).await;
    (result, script.0.lock().unwrap().len())
}

#[tokio::test(start_paused = true)]
async fn a_transaction_that_meets_another_is_sent_again() {
    assert_eq!(commit(vec![MET; 15]).await, (Ok(()), 0));
}

#[tokio::test(start_paused = true)]
async fn one_that_always_does_is_left_to_the_state_machines_retry() {
    let (result, unused) = commit(vec![MET; 18]).await;
    assert!(matches!(result, Err(StoreError::Unavailable(_))), "{result:?}");
    assert_eq!(unused, 2);
}

#[tokio::test(start_paused = true)]
async fn a_failed_condition_is_final_and_names_its_write_even_beside_a_conflict() {
    let cancellations = vec![MET, ["TransactionConflict", "ConditionalCheckFailed"], MET];
    assert_eq!(commit(cancellations).await, (Err(StoreError::Conflict(1)), 1));
}

/// Holds the lease's item for 20 ms for each transaction, and cancels those that arrive meanwhile.
#[derive(Clone, Debug, Default)]
struct Contended(Arc<tokio::sync::Mutex<()>>);

impl HttpConnector for Contended {
    fn call(&self, _: HttpRequest) -> HttpConnectorFuture {
        let held = Arc::clone(&self.0).try_lock_owned();
        HttpConnectorFuture::new(async move {
            tokio::time::sleep(Duration::from_millis(20)).await;
            Ok(reply(held.is_err().then_some(MET)))
        })
    }
}

/// Parallel branches write about this many slots at once, and each write checks the lease.
#[tokio::test(start_paused = true)]
async fn forty_writers_that_meet_on_the_lease_all_get_through() {
    let store = store(Contended::default());
    let writes = checks();
    let results = futures::future::join_all((0..40).map(|_| store.commit(&writes))).await;
    assert_eq!(results, vec![Ok(()); 40]);
}

/// Hides the lease from so many queries, as DynamoDB may while it applies the first run's transaction.
struct Torn(Arc<FaultyStore>, Mutex<usize>);

#[async_trait::async_trait]
impl Store for Torn {
    async fn get(&self, key: &Key) -> Result<Option<Item>, StoreError> {
        self.0.get(key).await
    }

    async fn query(&self, partition: &str) -> Result<Vec<Item>, StoreError> {
        let mut items = self.0.query(partition).await?;
        let mut tears = self.1.lock().unwrap();
        if let Some(lease) =
            items.iter().position(|it| it.key.sort == "lease").filter(|_| *tears > 0)
        {
            items.remove(lease);
            *tears -= 1;
        }
        Ok(items)
    }

    async fn commit(&self, writes: &[Write]) -> Result<(), StoreError> {
        self.0.commit(writes).await
    }
}

#[tokio::test(start_paused = true)]
async fn a_read_that_sees_half_a_transaction_is_made_again_and_only_a_lasting_loss_is_reported() {
    let world = World::default();
    let name = world.blue().await.name;
    let torn = |tears| Ledger::new(Arc::new(Torn(Arc::clone(&world.store), Mutex::new(tears))));
    assert!(torn(2).by_name(&name).await.unwrap().is_some());
    assert!(torn(2).networks(false).await.unwrap()[0].is_ok());
    assert!(torn(usize::MAX).by_name(&name).await.unwrap_err().message.contains("from a backup"));
}
