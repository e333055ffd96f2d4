//! The simulated account in a state folder, and its clock.

use std::{
    fs::{File, TryLockError},
    path::{Path, PathBuf},
    sync::Arc,
    thread,
    time::Duration,
};

use aws_config::{BehaviorVersion, SdkConfig};
use aws_credential_types::{Credentials, provider::SharedCredentialsProvider};
use aws_smithy_async::rt::sleep::TokioSleep;
use jiff::Timestamp;
use tokio::time::Instant;
use vpcward_functions::Clock;
use vpcward_model::{Error, Region};
use vpcward_sim::{Settings, Simulator};

use crate::backend::make_folder;

pub(crate) const DEFAULT_REGION: &str = "us-east-1";
/// The sandbox's target account, its role and the external id.
pub(crate) const TARGET: (&str, &str, &str) = ("210987654321", "vpcward-target", "sandbox");

pub(crate) struct Sandbox {
    pub(crate) folder: PathBuf,
    pub(crate) simulator: Simulator,
    pub(crate) clock: Clock,
    /// The simulator reads its file once, so only one process at a time may write it.
    lock: Option<File>,
}

impl Sandbox {
    /// Opens the sandbox in `state`, whose clock is to run `speed` times as fast as tokio's.
    pub(crate) fn open(state: &Path, speed: u32) -> Result<Self, Error> {
        let folder = state.join("sandbox");
        make_folder(&folder)?;
        let lock = lock(&folder.join("aws.lock"))?;
        Self::load(folder, speed, Some(lock))
    }

    /// For commands that read only the ledger, and so need not wait for a turn.
    pub(crate) fn peek(state: &Path) -> Result<Self, Error> {
        Self::load(state.join("sandbox"), 1, None)
    }

    fn load(folder: PathBuf, speed: u32, lock: Option<File>) -> Result<Self, Error> {
        let file = folder.join("aws.json");
        // Simulated time runs ahead of real time, and must never go back.
        let saved = Simulator::saved_time(&file).map_err(failure)?;
        let (origin, opened) = (saved.unwrap_or_default().max(Timestamp::now()), Instant::now());
        let clock: Clock = Arc::new(move || origin + opened.elapsed() * speed);

        let mut settings = Settings::default();
        settings.latency /= speed;
        let simulator = Simulator::open(&file, settings, Arc::clone(&clock)).map_err(failure)?;
        Ok(Self { folder, simulator, clock, lock })
    }

    /// Stores the time, for the next process to go on from.
    pub(crate) fn close(self) -> Result<(), Error> {
        self.lock.map_or(Ok(()), |_held| self.simulator.save().map_err(failure))
    }

    /// Built from nothing, so that neither the user's credentials nor any endpoint comes into it.
    pub(crate) fn aws_config(&self, region: Option<&Region>) -> SdkConfig {
        let credentials = Credentials::new("sandbox", "sandbox", None, None, "sandbox");
        SdkConfig::builder()
            .behavior_version(BehaviorVersion::latest())
            .region(aws_config::Region::new(
                region.map_or(DEFAULT_REGION, Region::as_str).to_owned(),
            ))
            .credentials_provider(SharedCredentialsProvider::new(credentials))
            .sleep_impl(TokioSleep::new())
            .http_client(self.simulator.http_client())
            .build()
    }
}

fn lock(path: &Path) -> Result<File, Error> {
    let cannot =
        |error: std::io::Error| Error::failed(format!("cannot lock {}: {error}", path.display()));
    let file = File::create(path).map_err(cannot)?;
    // Other commands take a second or so. A server does not end.
    for _ in 0..100 {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(100)),
            Err(TryLockError::Error(error)) => return Err(cannot(error)),
        }
    }
    Err(Error::superseded(
        "another process is using this sandbox. If it is `vpcward sandbox serve`, stop it, or \
         reach it with --local and AWS_ENDPOINT_URL",
    ))
}

pub(crate) fn failure(error: impl std::error::Error + 'static) -> Error {
    let causes = std::iter::successors(Some::<&dyn std::error::Error>(&error), |e| (*e).source());
    Error::failed(format!(
        "sandbox: {}",
        causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
    ))
}
