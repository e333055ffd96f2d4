//! Progress, Ctrl-C, `wait` and `history`, without a stack.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    os::fd::OwnedFd,
    process::{Child, Command, Stdio},
    thread::{self, JoinHandle},
    time::Duration,
};

use serde_json::{Value, json};
use vpcward_sim::Staging;

use crate::user::{Account, User, assert_says, finish};

/// Starts a command and returns once it has begun to build, with the rest of what it will say.
fn under_way(mut command: Command) -> (Child, JoinHandle<String>) {
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("CreateVpc")));
    (child, thread::spawn(move || lines.collect::<Vec<_>>().join("\n")))
}

#[test]
fn history_lists_the_runs_and_draws_one_per_zone() {
    let (user, _) = User::with_blue();
    user.run("down blue --sandbox --yes", 0);
    let text = user.run("history blue --sandbox", 0).stdout;
    assert_says(
        &text,
        &["OUTCOME", "Run 2: down, succeeded", "euw1-az3", "DeleteNatGateway", "##"],
    );

    let history = user.json("history blue 1 --sandbox", 0);
    let runs = history["runs"].as_array().unwrap();
    assert_eq!(Vec::from_iter(runs.iter().map(|run| &run["action"])), ["up", "down"]);
    let steps = history["timeline"]["steps"].as_array().unwrap().iter();
    let polls = Vec::from_iter(steps.filter(|span| span["step"] == "PollNatGateway"));
    assert_eq!(polls.len(), 3);
    assert!(
        polls
            .iter()
            .all(|span| span["invocations"].as_u64() > Some(1) && span["outcome"] == "done")
    );
    let id = runs[0]["id"].as_str().unwrap();
    assert_eq!(user.json(&format!("history blue {id} --sandbox"), 0), history);

    assert_says(
        &user.run("history blue 3 --sandbox", 2).stderr,
        &["`vpcward history blue --sandbox`"],
    );
    fs::remove_dir_all(user.path(".vpcward/sandbox/history")).unwrap();
    assert_says(&user.run("history blue --sandbox", 0).stdout, &["No steps are on record"]);
}

#[test]
fn wait_ends_as_the_last_run_did() {
    let (user, outputs) = User::with_blue();
    assert_eq!(user.json("wait blue --sandbox", 0), outputs);

    user.write("red.yaml", "name: red\nregion: eu-west-1\n");
    assert_eq!(user.json("up -f red.yaml --sandbox", 1), user.json("wait red --sandbox", 1));
    let history = user.run("history red --sandbox", 0).stdout;
    assert_says(&history, &["up, failed", "!! ", "AddressLimitExceeded"]);

    assert_eq!(user.json("down blue --sandbox --yes", 0), user.json("wait blue --sandbox", 0));
    user.run("wait green --sandbox", 2);
}

#[test]
fn ctrl_c_ends_a_local_run_and_wait_joins_the_next() {
    let user = User::new();
    user.write("blue.yaml", "name: blue\nregion: eu-west-1\nzones: 2\nnat: none\n");
    let server = user.serve(1);
    let local = |words: &str| user.vpcward(&server.endpoint, &format!("{words} --local"));

    let (mut up, said) = under_way(local("up -f blue.yaml"));
    assert!(Command::new("kill").args(["-INT", &up.id().to_string()]).status().unwrap().success());
    assert_eq!(up.wait().unwrap().code(), Some(1));
    assert_says(&said.join().unwrap(), &["carries on", "`vpcward status blue --local`"]);
    assert_says(&finish(local("wait blue"), 1).stderr, &["interrupted"]);

    let (mut up, _) = under_way(local("up -f blue.yaml"));
    let joined = finish(local("wait blue"), 0);
    assert_says(&joined.stdout, &["blue is ready"]);
    assert_says(&joined.stderr, &["BeginUp", "VerifyUp"]);
    assert!(up.wait().unwrap().success());
    assert_says(&finish(local("history blue"), 0).stdout, &["interrupted", "succeeded"]);
}

#[test]
fn progress_off_a_terminal_is_plain_and_the_log_counts_transitions() {
    let user = User::new();
    user.write("blue.yaml", "name: blue\n");
    let mut up = user.vpcward("http://127.0.0.1:0", "up -f blue.yaml --sandbox");
    up.env("VPCWARD_LOG", "vpcward_local=info").env("TERM", "xterm");
    let stderr = finish(up, 0).stderr;
    assert!(!stderr.contains(['\x1b', '\r']));
    let logged: Vec<Value> = stderr.lines().filter_map(|l| serde_json::from_str(l).ok()).collect();
    let [line] = &logged[..] else { panic!("{stderr}") };
    assert_eq!(line["target"], "vpcward_local");
    for field in ["transitions", "history_events", "largest_payload"] {
        assert!(line["fields"][field].as_u64() > Some(50), "{line}");
    }
}

#[test]
fn list_shows_age_and_cost() {
    let (user, _) = User::with_blue();
    assert_says(&user.run("list --sandbox", 0).stdout, &["AGE", "MONTHLY", "$109.50"]);
    assert_eq!(user.json("list --sandbox", 0)["networks"][0]["monthlyCents"], 10950);
    user.run("down blue --sandbox --yes", 0);
    assert_eq!(user.json("list --all --sandbox", 0)["networks"][0]["monthlyCents"], json!(null));
}

#[test]
fn ctrl_c_still_works_after_the_run_has_ended() {
    let (user, account) = (User::new(), Account::serve());
    account.simulator.configure(|settings| settings.read_lag = Duration::ZERO..=Duration::ZERO);
    user.write("blue.yaml", "{name: blue, region: eu-west-1, zones: 2, nat: none}");
    let local = |words: &str| user.vpcward(&account.endpoint, &format!("{words} --local --json"));
    let outputs: Value = serde_json::from_str(&finish(local("up -f blue.yaml"), 0).stdout).unwrap();
    let vpc = outputs["vpcId"].as_str().unwrap();
    account.simulator.stage_cluster(vpc, "blue", &Staging::default()).unwrap();

    // The refused run is followed by a report, which this pipe has no room for.
    let (_unread, mut full) = std::os::unix::net::UnixStream::pair().unwrap();
    full.set_nonblocking(true).unwrap();
    while full.write(&[0; 1024]).is_ok() {}
    full.set_nonblocking(false).unwrap();
    let mut down = local("down blue --yes");
    let mut down = down.stdout(OwnedFd::from(full)).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(down.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("BeginDown")));
    thread::sleep(Duration::from_secs(2));
    assert!(
        Command::new("kill").args(["-INT", &down.id().to_string()]).status().unwrap().success()
    );
    let ended = (0..100).find_map(|_| {
        thread::sleep(Duration::from_millis(100));
        down.try_wait().unwrap()
    });
    down.kill().unwrap();
    down.wait().unwrap();
    assert!(ended.is_some());
}

#[test]
fn the_ids_can_be_read_while_the_nat_gateways_are_being_built() {
    let user = User::new();
    user.write("blue.yaml", "{name: blue, region: eu-west-1, zones: 1}");
    let server = user.serve(1);
    let local = |words: &str| user.vpcward(&server.endpoint, &format!("{words} --local"));
    let mut up = local("up -f blue.yaml").stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(up.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("subnets are ready")));
    let said = local("outputs blue --format tfvars").output().unwrap();
    up.kill().unwrap();
    up.wait().unwrap();
    assert!(said.status.success());
    assert_says(&String::from_utf8_lossy(&said.stdout), &["private_subnet_ids", "subnet-"]);
    assert_says(&String::from_utf8_lossy(&said.stderr), &["building", "not been verified"]);
}
