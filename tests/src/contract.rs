//! What every store must do, and what the ledger does on top of any that does.

use std::sync::Arc;

use futures::future::join_all;
use jiff::Timestamp;
use serde_json::{Value, json};
use vpcward_ledger::{Item, Key, Ledger, Store, StoreError, Write};
use vpcward_model::{
    ErrorKind, NetworkId, RunId, Slot,
    plan::{Plan, Site, Zone},
    record::{Action, Attempt, Network, Phase, Place, Run, SlotRecord},
    resource::Blueprint,
    spec::Spec,
};

/// Runs the whole contract on an empty store.
pub async fn run(store: Arc<dyn Store>) {
    a_document_comes_back_as_it_went_in(&*store).await;
    a_write_needs_the_revision_before_its_own(&*store).await;
    a_transaction_is_whole_or_nothing(&*store).await;
    a_query_returns_one_whole_partition_in_order(&*store).await;
    of_racing_writers_exactly_one_wins(&*store).await;
    a_delete_needs_the_items_revision(&*store).await;

    let ledger = Ledger::new(Arc::clone(&store));
    assert_eq!(ledger.id().await.unwrap(), ledger.id().await.unwrap());
    a_name_goes_to_one_network_at_a_time(&ledger).await;
    a_superseded_run_can_write_nothing(&ledger).await;
    of_two_copies_of_a_step_one_stores_its_intent(&ledger).await;
    an_ended_run_stays_in_the_history(&ledger).await;
    a_newer_format_is_refused(&*store, &ledger).await;
}

fn key(partition: &str, sort: &str) -> Key {
    Key { partition: partition.to_owned(), sort: sort.to_owned() }
}

fn item(key: Key, revision: u64, body: Value) -> Item {
    Item { key, revision, format: 1, body }
}

fn put(key: Key, revision: u64) -> Write {
    Write::Put(item(key, revision, json!({})))
}

async fn a_delete_needs_the_items_revision(store: &dyn Store) {
    let key = key("deleted", "a");
    store.commit(&[put(key.clone(), 1)]).await.unwrap();
    assert_eq!(store.commit(&[Write::Delete(key.clone(), 2)]).await, Err(StoreError::Conflict(0)));
    store.commit(&[Write::Delete(key.clone(), 1)]).await.unwrap();
    assert_eq!(store.get(&key).await, Ok(None));
}

async fn a_document_comes_back_as_it_went_in(store: &dyn Store) {
    let body = json!({"text": "'; DROP é\n", "empty": "", "none": null, "n": [0, 7], "map": {}, "on": true});
    let stored = item(key("a'#*", "b\"/é"), 1, body);
    assert_eq!(store.get(&stored.key).await, Ok(None));
    store.commit(&[Write::Put(stored.clone())]).await.unwrap();
    assert_eq!(store.get(&stored.key).await, Ok(Some(stored)));
}

async fn a_write_needs_the_revision_before_its_own(store: &dyn Store) {
    let at = |revision| [put(key("revisions", "a"), revision)];
    assert_eq!(store.commit(&at(2)).await, Err(StoreError::Conflict(0)));
    assert_eq!(store.commit(&at(1)).await, Ok(()));
    assert_eq!(store.commit(&at(1)).await, Err(StoreError::Conflict(0)));
    assert_eq!(store.commit(&at(3)).await, Err(StoreError::Conflict(0)));
    assert_eq!(store.commit(&at(2)).await, Ok(()));
}

async fn a_transaction_is_whole_or_nothing(store: &dyn Store) {
    let (guard, guarded) = (key("guard", "a"), key("guarded", "a"));
    store.commit(&[put(guard.clone(), 1)]).await.unwrap();
    for stale in [0, 2] {
        let writes = [put(guarded.clone(), 1), Write::Check(guard.clone(), stale)];
        assert_eq!(store.commit(&writes).await, Err(StoreError::Conflict(1)));
        assert_eq!(store.get(&guarded).await, Ok(None));
    }
    let absent = Write::Check(key("guard", "b"), 0);
    store.commit(&[put(guarded.clone(), 1), Write::Check(guard.clone(), 1), absent]).await.unwrap();
    assert_eq!(store.get(&guard).await.unwrap().unwrap().revision, 1);
    assert!(store.get(&guarded).await.unwrap().is_some());
}

/// More than the megabyte that DynamoDB returns in one page.
async fn a_query_returns_one_whole_partition_in_order(store: &dyn Store) {
    for sort in ["b", "a", "B", "a#1", "d"] {
        let big = item(key("big", sort), 1, json!({"filler": "x".repeat(300_000)}));
        store.commit(&[Write::Put(big), put(key("bigger", sort), 1)]).await.unwrap();
    }
    let items = store.query("big").await.unwrap();
    assert_eq!(
        Vec::from_iter(items.iter().map(|item| &item.key.sort)),
        ["B", "a", "a#1", "b", "d"]
    );
    assert_eq!(store.query("bi").await, Ok(Vec::new()));
}

async fn of_racing_writers_exactly_one_wins(store: &dyn Store) {
    let writes = [put(key("race", "a"), 1)];
    let results = join_all((0..8).map(|_| store.commit(&writes))).await;
    assert_eq!(results.iter().filter(|result| result.is_ok()).count(), 1);
    assert_eq!(results.iter().filter(|r| **r == Err(StoreError::Conflict(0))).count(), 7);
}

fn network(name: &str) -> Network {
    let spec = Spec::named(name.parse().unwrap());
    let zone = Zone {
        id: "euw1-az1".into(),
        name: "eu-west-1a".into(),
        is_regular: true,
        is_available: true,
    };
    let plan = Plan::new(&spec, &Site::bare(&[zone]), None).unwrap();
    let place = Place {
        id: NetworkId::generate(),
        ledger: "ledger".into(),
        account: "012345678901".parse().unwrap(),
        region: "eu-west-1".parse().unwrap(),
    };
    Network::new(place, Timestamp::now(), spec, plan)
}

fn run_after(last: Option<&Run>) -> Run {
    Run::after(last, RunId::generate(), Action::Up, Timestamp::now(), Timestamp::now())
}

async fn accepted(ledger: &Ledger, name: &str) -> (Network, Run) {
    let (network, run) = (network(name), run_after(None));
    ledger.accept(None, &network, &run).await.unwrap();
    (network, run)
}

fn intent() -> SlotRecord {
    let mut record = SlotRecord::empty(Slot::InternetGateway);
    record.add(Attempt::open(1, Blueprint::InternetGateway, Timestamp::now()));
    record
}

async fn a_name_goes_to_one_network_at_a_time(ledger: &Ledger) {
    let (first, _) = accepted(ledger, "named").await;
    let (second, run) = (network("named"), run_after(None));
    let raced = ledger.accept(None, &second, &run).await.unwrap_err();
    assert_eq!(raced.kind, ErrorKind::Retryable);
    assert!(ledger.by_id(&second.id).await.unwrap().is_none());

    let seen = ledger.by_name(&first.spec.name).await.unwrap().unwrap();
    assert_eq!(seen.state.network, first);
    ledger.accept(Some(&seen), &second, &run).await.unwrap();
    // A run that read the name before it passed on cannot take the old network's lease.
    assert!(ledger.accept(Some(&seen), &first, &run_after(Some(&seen.state.run))).await.is_err());

    assert_eq!(
        Vec::from_iter(ledger.all().await.unwrap().into_iter().map(|s| s.network)),
        [second]
    );
    assert_eq!(ledger.by_id(&first.id).await.unwrap().unwrap().state.network, first);
}

async fn a_superseded_run_can_write_nothing(ledger: &Ledger) {
    let (network, old) = accepted(ledger, "fenced").await;
    let (_, stale) = ledger.lease(&network.id, old.fence).await.unwrap();
    let kept = intent();
    stale.put_slot(&kept).await.unwrap();

    let (seen, new) = (ledger.by_name(&network.spec.name).await.unwrap(), run_after(Some(&old)));
    ledger.accept(seen.as_ref(), &network, &new).await.unwrap();
    assert_eq!(stale.put_slot(&intent()).await.unwrap_err().kind, ErrorKind::Superseded);
    assert_eq!(stale.put_network(&network).await.unwrap_err().kind, ErrorKind::Superseded);
    assert_eq!(stale.end(&network, &old).await.unwrap_err().kind, ErrorKind::Superseded);
    assert_eq!(
        ledger.lease(&network.id, old.fence).await.err().unwrap().kind,
        ErrorKind::Superseded
    );

    let (held, _) = ledger.lease(&network.id, new.fence).await.unwrap();
    assert_eq!((held.run, Vec::from_iter(held.slots.into_values())), (new, vec![kept]));
}

async fn of_two_copies_of_a_step_one_stores_its_intent(ledger: &Ledger) {
    let (network, run) = accepted(ledger, "copies").await;
    let (_, one) = ledger.lease(&network.id, run.fence).await.unwrap();
    let (_, other) = ledger.lease(&network.id, run.fence).await.unwrap();
    one.put_slot(&intent()).await.unwrap();
    assert_eq!(other.put_slot(&intent()).await.unwrap_err().kind, ErrorKind::Retryable);
    one.put_slot(&intent()).await.unwrap();
    other.put_slot(&SlotRecord::empty(Slot::Vpc)).await.unwrap();
}

async fn an_ended_run_stays_in_the_history(ledger: &Ledger) {
    let (network, run) = accepted(ledger, "ended").await;
    let (mut state, lease) = ledger.lease(&network.id, run.fence).await.unwrap();
    state.succeed(Timestamp::now());
    lease.end(&state.network, &state.run).await.unwrap();

    assert_eq!(ledger.run(&network.id, run.fence).await, Ok(Some(state.run)));
    assert_eq!(ledger.by_id(&network.id).await.unwrap().unwrap().state.network.phase, Phase::Ready);
    assert_eq!(
        ledger.lease(&network.id, run.fence).await.err().unwrap().kind,
        ErrorKind::Superseded
    );
}

async fn a_newer_format_is_refused(store: &dyn Store, ledger: &Ledger) {
    let (network, _) = accepted(ledger, "future").await;
    let key = key(&format!("network#{}", network.id), "novelty");
    store.commit(&[Write::Put(Item { format: 2, ..item(key, 1, json!({})) })]).await.unwrap();
    let error = ledger.by_name(&network.spec.name).await.unwrap_err();
    assert!(error.message.contains("format 2") && error.message.contains("upgrade"), "{error}");
}
