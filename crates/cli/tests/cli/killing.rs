//! The real process, killed at random moments.

use std::{
    collections::BTreeMap,
    os::unix::process::ExitStatusExt,
    process::Stdio,
    sync::Arc,
    thread::sleep,
    time::{Duration, Instant},
};

use fastrand::Rng;
use jiff::SignedDuration;
use vpcward_ledger::Ledger;
use vpcward_local::SqliteStore;
use vpcward_model::record::AttemptState;
use vpcward_sim::Kind;

use crate::user::{Server, User, finish};

const SIGKILL: i32 = 9;

/// Runs `words` and sends it SIGKILL, until a run ends by itself. Returns how many were killed.
fn kill_until_done(user: &User, server: &Server, words: &str, rng: &mut Rng) -> u64 {
    for kills in 0..100 {
        let mut command = user.vpcward(&server.endpoint, words);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        // The moments get later, so that a run gets through however slow the machine is.
        let moment = Instant::now() + Duration::from_millis(rng.u64(..400 * (kills + 1)));
        while Instant::now() < moment && child.try_wait().unwrap().is_none() {
            sleep(Duration::from_millis(2));
        }
        child.kill().unwrap();
        let output = child.wait_with_output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        if output.status.signal() != Some(SIGKILL) {
            assert!(output.status.success(), "{}: {said}", output.status);
            return kills;
        }
        println!("killed after: {}", said.lines().last().unwrap_or_default());
        let_ten_minutes_pass(user);
    }
    panic!("`{words}` never got to its end");
}

/// The next run would wait minutes of real time for a call that the last one may have sent. The
/// sandbox has had those minutes, so the times in the ledger are moved back to match.
fn let_ten_minutes_pass(user: &User) {
    let (file, span) = (user.path(".vpcward/local/ledger.sqlite"), SignedDuration::from_mins(10));
    if !file.exists() {
        return;
    }
    let ledger = Ledger::new(Arc::new(SqliteStore::open(&file).unwrap()));
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        for state in ledger.all().await.unwrap().iter().filter(|s| s.run.ended_at.is_none()) {
            let (state, lease) = ledger.lease(&state.network.id, state.run.fence).await.unwrap();
            for mut record in state.slots.into_values() {
                for attempt in &mut record.attempts {
                    attempt.send_by -= span;
                    attempt.doomed_at = attempt.doomed_at.map(|at| at - span);
                    if let AttemptState::Made { at, .. } = &mut attempt.state {
                        *at -= span;
                    }
                }
                lease.put_slot(&record).await.unwrap();
            }
        }
    });
}

/// `VPCWARD_KILLINGS` says how many networks are built and torn down.
#[test]
fn runs_that_are_killed_at_random_moments_build_one_network_and_leave_nothing() {
    for seed in 0..std::env::var("VPCWARD_KILLINGS").map_or(1, |count| count.parse().unwrap()) {
        let (user, mut rng) = (User::new(), Rng::with_seed(seed));
        user.write("blue.yaml", "name: blue\nregion: eu-west-1\nzones: 2\nendpoints: [s3]\n");
        let server = user.serve(10_000);

        let ups = kill_until_done(&user, &server, "up -f blue.yaml --local", &mut rng);
        finish(user.vpcward(&server.endpoint, "check blue --local"), 0);
        let mut counts = BTreeMap::new();
        for item in user.inventory() {
            *counts.entry(item.kind).or_default() += 1;
        }
        let expected = [
            (Kind::Vpc, 1),
            (Kind::InternetGateway, 1),
            (Kind::Subnet, 4),
            (Kind::RouteTable, 3),
            (Kind::Address, 2),
            (Kind::NatGateway, 2),
            (Kind::NetworkInterface, 2),
            (Kind::VpcEndpoint, 1),
        ];
        assert_eq!(counts, BTreeMap::from(expected));

        let down = "down blue --local --yes --region eu-west-1";
        let downs = kill_until_done(&user, &server, down, &mut rng);
        assert_eq!(user.inventory(), []);
        assert!(ups + downs > 0, "every run ended before it could be killed");
        println!("killed {ups} runs of `up` and {downs} of `down`");
    }
}
