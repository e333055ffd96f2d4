//! Runs each case in a process of its own, on all cores.
//!
//! The SDK keeps one budget of retries for a whole process, so cases that shared one would not replay.

use std::{
    collections::BTreeMap,
    env,
    process::Command,
    sync::Mutex,
    thread::{self, available_parallelism},
};

const TALLY: &str = "tally: ";

/// Counts something that happened in this case, towards the totals of all cases.
pub(crate) fn tally(what: &str) {
    println!("{TALLY}{what}");
}

/// What `test` prints with `variable` set to `case`, as an error if it fails.
pub(crate) fn run_one(test: &str, variable: &str, case: &str) -> Result<String, String> {
    let mut command = Command::new(env::current_exe().unwrap());
    let output = command.args([test, "--exact", "--show-output"]).env(variable, case);
    // The sample differs with each commit, and the calls that the roles are judged by must not.
    let output = output.env("RUST_BACKTRACE", "0").env_remove("VPCWARD_USAGE").output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
    // A step that outlives its execution can panic with nobody waiting for it.
    if output.status.success() && stdout.contains(" 1 passed") && !stdout.contains("panicked at") {
        Ok(stdout)
    } else {
        Err(stderr + &stdout)
    }
}

/// Runs every case and prints the totals. Fails if any case does.
pub(crate) fn run_all(test: &str, variable: &str, cases: &[String]) {
    assert!(!cases.is_empty(), "{variable} names no case");
    let queue = Mutex::new(cases.iter());
    let next = || queue.lock().unwrap().next();
    let totals = Mutex::new(BTreeMap::<String, usize>::new());
    let count = |what: &str| *totals.lock().unwrap().entry(what.to_owned()).or_default() += 1;
    let work = || {
        while let Some(case) = next() {
            match run_one(test, variable, case) {
                Ok(stdout) => {
                    count("cases passed");
                    let lines = stdout.lines().filter_map(|line| line.split_once(TALLY));
                    lines.for_each(|(_, what)| count(what));
                }
                Err(said) => {
                    count("cases failed");
                    let panic = said.lines().skip_while(|line| !line.contains("panicked"));
                    let why: Vec<&str> = panic
                        .skip(1)
                        .take_while(|line| !line.is_empty() && !line.starts_with("note:"))
                        .take(3)
                        .collect();
                    println!("FAILED {variable}={case} {}", why.join(" "));
                }
            }
        }
    };
    thread::scope(|scope| {
        for _ in 0..available_parallelism().map_or(1, usize::from) {
            scope.spawn(work);
        }
    });
    let totals = totals.into_inner().unwrap();
    for (what, count) in &totals {
        println!("{count:>9} {what}");
    }
    assert!(
        !totals.contains_key("cases failed"),
        "replay one with: {variable}=CASE cargo test --profile proof --workspace --test proof {test}"
    );
}
