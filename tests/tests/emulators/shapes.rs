//! The shapes of the JSON that programs are written against. A line may be added to the snapshot, and
//! never taken from it: `UPDATE_SHAPES=1 tests/run shapes` adds what is new.

use std::{collections::BTreeSet, env, fs, process::Command};

use serde_json::{Value, json};
use vpcward_functions::Trigger;
use vpcward_tests::{World, events::envelope};

use crate::support::{
    emulator::Emulator,
    programs::{binary, source},
};

/// Members whose keys are the user's, or name a part.
const MAPS: [&str; 5] = ["securityGroupIds", "endpointIds", "conditions", "tags", "securityGroups"];

fn describe(path: &str, value: &Value, lines: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(members) => {
            let is_map = MAPS.iter().any(|map| path.ends_with(map));
            for (key, member) in members {
                describe(&format!("{path}.{}", if is_map { "*" } else { key }), member, lines);
            }
            return;
        }
        Value::Array(items) => {
            return items.iter().for_each(|item| describe(&format!("{path}[]"), item, lines));
        }
        Value::Null => return,
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
    };
    lines.insert(format!("{path}: {kind}"));
}

fn compare(name: &str, lines: &BTreeSet<String>) {
    let path = source("tests/fixtures/shapes").join(name);
    let mut known: BTreeSet<String> =
        fs::read_to_string(&path).unwrap().lines().map(str::to_owned).collect();
    if env::var_os("UPDATE_SHAPES").is_some() {
        known.extend(lines.iter().cloned());
        fs::write(&path, Vec::from_iter(known.iter().map(|line| line.clone() + "\n")).concat())
            .unwrap();
    }
    assert_eq!(known.difference(lines).collect::<Vec<_>>(), [""; 0], "these have gone");
    assert_eq!(lines.difference(&known).collect::<Vec<_>>(), [""; 0], "these are new");
}

#[test]
fn the_commands_print_what_they_always_have() {
    let (state, mut lines) = (tempfile::tempdir().unwrap(), BTreeSet::new());
    let spec = source("tests/fixtures/format-1/spec.yaml");
    let mut run = |words: &str| {
        let mut command = Emulator::ministack().confine(Command::new(binary("vpcward")));
        command.args(
            words
                .split(' ')
                .map(|word| if word == "SPEC" { spec.as_os_str() } else { word.as_ref() }),
        );
        let output =
            command.args(["--sandbox", "--json", "--state"]).arg(state.path()).output().unwrap();
        let document: Value = serde_json::from_slice(&output.stdout).unwrap();
        describe(words.split(' ').next().unwrap(), &document, &mut lines);
        document
    };
    for words in ["sandbox furnish", "convert -f SPEC", "plan -f SPEC"] {
        run(words);
    }
    let vpc = run("up -f SPEC")["vpcId"].as_str().unwrap().to_owned();
    for words in [
        "check stored",
        "status stored",
        "list",
        "outputs stored",
        "history stored",
        "extend stored --by 1h",
        "sweep",
    ] {
        run(words);
    }
    for words in [
        "sandbox start-cluster stored",
        &format!("explain {vpc}"),
        "down stored --yes",
        "sandbox kill-cluster stored",
        "down stored --yes",
    ] {
        run(words);
    }
    lines.retain(|line| !line.starts_with("sandbox"));
    compare("commands.txt", &lines);
}

#[tokio::test(start_paused = true)]
async fn the_events_hold_what_they_always_have() {
    let world = World::default();
    let ask = async |detail: Value| {
        world
            .deliver(Trigger::OnRequest, &envelope("ci", "Network Requested", world.now(), &detail))
            .await
    };
    ask(json!({"name": "blue", "zones": 0})).await;
    let outputs =
        ask(json!({"name": "blue", "zones": 1, "ttl": "1h", "presets": ["cluster-groups"]}))
            .await
            .remove(0)
            .unwrap();
    ask(json!({"name": "blue", "zones": 1, "ttl": "1h", "networkId": outputs["networkId"]})).await;
    world.act(
        "DeleteNatGateway",
        &[("NatGatewayId", outputs["natGateways"][0]["id"].as_str().unwrap())],
    );
    for minutes in [10, 60] {
        tokio::time::sleep(std::time::Duration::from_mins(minutes)).await;
        world.sweep().await;
    }
    let mut lines = BTreeSet::new();
    for what in ["Subnets Ready", "Ready", "Failed", "Blocked", "Drifted", "Expiring", "Deleted"] {
        describe(what, &world.published(what)[0], &mut lines);
    }
    compare("events.txt", &lines);
}
