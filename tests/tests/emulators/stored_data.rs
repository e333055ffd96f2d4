//! What earlier releases have stored still opens. Never rewrite a fixture: add one for a new format.
//!
//! `format-1` is a sandbox with one network of every kind of resource. `dynamodb.json` holds the same
//! ledger as the items of a table.

use std::{fs, path::Path, process::Command, sync::Arc};

use serde_json::{Value, json};
use vpcward_ledger::{DynamoStore, Ledger};
use vpcward_sim::{Settings, Simulator};
use vpcward_statemachine::DOWN;

use crate::{
    dynamo_ledger::table,
    support::{
        emulator::{Emulator, HOME_REGION},
        programs::{binary, document, source},
        steps::Steps,
    },
};

fn fixture(file: &str) -> std::path::PathBuf {
    source("tests/fixtures/format-1").join(file)
}

/// What is tagged as a network's, and what cannot be tagged.
fn ours(simulator: &Simulator) -> usize {
    let inventory = simulator.inventory();
    inventory
        .iter()
        .filter(|item| item.tags.contains_key("vpcward:id") || item.id.starts_with("fsmt-"))
        .count()
}

fn account(file: &Path) -> Simulator {
    let now = Simulator::saved_time(file).unwrap().unwrap();
    Simulator::open(file, Settings::default(), Arc::new(move || now)).unwrap()
}

#[test]
fn a_sqlite_ledger_of_format_1_opens_whole_and_its_network_is_torn_down() {
    let state = tempfile::tempdir().unwrap();
    let folder = state.path().join("sandbox");
    fs::create_dir(&folder).unwrap();
    for file in ["aws.json", "ledger.sqlite"] {
        fs::copy(fixture(file), folder.join(file)).unwrap();
    }
    let cli = |words: &str| {
        let mut command = Emulator::ministack().confine(Command::new(binary("vpcward")));
        document(
            command
                .args(words.split(' '))
                .args(["--sandbox", "--json", "--state"])
                .arg(state.path()),
        )
    };
    assert!(ours(&account(&folder.join("aws.json"))) > 20);
    assert_eq!(cli("check stored")["findings"], json!([]));
    let status = cli("status stored");
    assert!(status["state"] == "ready" && status["onHold"] == true, "{status}");
    assert_eq!(cli("history stored")["runs"].as_array().unwrap().len(), 2);
    assert!(cli("down stored --yes")["verifiedAt"].is_string());
    assert_eq!(ours(&account(&folder.join("aws.json"))), 0);
}

#[tokio::test]
async fn a_dynamodb_ledger_of_format_1_opens_whole_and_its_network_is_torn_down() {
    let config = Emulator::ministack().config(HOME_REGION).await;
    let (table, folder) = (table(&config).await, tempfile::tempdir().unwrap());
    let items: Vec<Value> =
        serde_json::from_slice(&fs::read(fixture("dynamodb.json")).unwrap()).unwrap();
    for batch in items.chunks(25) {
        let puts = Vec::from_iter(batch.iter().map(|item| json!({"PutRequest": {"Item": item}})));
        let mut aws = Emulator::ministack().aws();
        document(aws.args([
            "dynamodb",
            "batch-write-item",
            "--request-items",
            &json!({ &table: puts }).to_string(),
        ]));
    }
    let file = folder.path().join("aws.json");
    fs::copy(fixture("aws.json"), &file).unwrap();

    let steps =
        Steps::on(Ledger::new(Arc::new(DynamoStore::new(&config, table))), Some(&file)).await;
    assert!(ours(&steps.simulator) > 20);
    let receipt =
        crate::support::steps::run(&steps, DOWN, json!({"name": "stored"})).await.unwrap();
    assert!(receipt["verifiedAt"].is_string());
    assert_eq!(ours(&steps.simulator), 0);
}
