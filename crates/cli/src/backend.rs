//! The three modes, behind one face.

use std::{fs, path::Path, sync::Arc};

use aws_config::SdkConfig;
use jiff::Timestamp;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;
use vpcward_cloud::{Aws, Targets};
use vpcward_functions::{Clock, Context};
use vpcward_ledger::{Ledger, Snapshot};
use vpcward_local::{Locks, Machine, Runner, SqliteStore};
use vpcward_model::{Error, Name};

use crate::{
    args::Options,
    console,
    sandbox::{Sandbox, TARGET},
    stack::Stack,
};

const DEFAULT_STACK: &str = "vpcward";

pub(crate) struct Backend {
    pub(crate) context: Context,
    engine: Engine,
}

enum Engine {
    Embedded(Box<Runner>),
    Stack(Stack),
}

impl Backend {
    /// A deployed stack, or with `--local` this process.
    pub(crate) async fn on_aws(options: &Options) -> Result<Self, Error> {
        let config = aws_config(options).await;
        if options.local {
            let aws = Aws::new(&config).reaching(Targets::from_env()?);
            return Self::embedded(&options.state.join("local"), aws, Arc::new(Timestamp::now));
        }
        let name = options.stack.as_deref().unwrap_or(DEFAULT_STACK);
        Ok(Self::on_stack(Stack::require(&config, name).await?, &config))
    }

    /// The same, but with an empty ledger if no stack is named and the usual one is not there.
    pub(crate) async fn for_planning(options: &Options) -> Result<Self, Error> {
        if options.local || options.stack.is_some() {
            return Self::on_aws(options).await;
        }
        let config = aws_config(options).await;
        if let Some(stack) = Stack::find(&config, DEFAULT_STACK).await? {
            return Ok(Self::on_stack(stack, &config));
        }
        console::note(format_args!(
            "There is no stack {DEFAULT_STACK:?} here, so this is planned as a new network."
        ));
        let aws = Aws::new(&config).reaching(Targets::from_env()?);
        Ok(Self::with(
            SqliteStore::open(Path::new(":memory:"))?,
            &options.state,
            aws,
            Arc::new(Timestamp::now),
        ))
    }

    pub(crate) fn in_sandbox(sandbox: &Sandbox, options: &Options) -> Result<Self, Error> {
        let targets = Targets::new(TARGET.0, TARGET.1, TARGET.2)?;
        let aws = Aws::new(&sandbox.aws_config(options.region.as_ref())).reaching(targets);
        Self::embedded(&sandbox.folder, aws, Arc::clone(&sandbox.clock))
    }

    fn on_stack(stack: Stack, config: &SdkConfig) -> Self {
        Self { context: stack.context(config), engine: Engine::Stack(stack) }
    }

    fn embedded(folder: &Path, aws: Aws, clock: Clock) -> Result<Self, Error> {
        make_folder(folder)?;
        Ok(Self::with(SqliteStore::open(&folder.join("ledger.sqlite"))?, folder, aws, clock))
    }

    fn with(store: SqliteStore, folder: &Path, aws: Aws, clock: Clock) -> Self {
        let runner =
            Runner::new(aws, Ledger::new(Arc::new(store)), Locks::new(folder.join("runs")), clock);
        Self { context: runner.context().clone(), engine: Engine::Embedded(Box::new(runner)) }
    }

    /// Runs a machine to its end, and shows its progress.
    pub(crate) async fn run<T: DeserializeOwned>(
        &self,
        machine: Machine,
        name: &Name,
        input: &impl Serialize,
    ) -> Result<T, Error> {
        let progress = console::progress(&self.context.clock);
        let output = match &self.engine {
            Engine::Embedded(runner) => runner.run(machine, json!(input), progress).await,
            Engine::Stack(stack) => stack.run(machine, name, &json!(input), &progress).await,
        }?;
        serde_json::from_value(output).map_err(|error| {
            Error::failed(format!(
                "the run succeeded, but its output cannot be read: {error}; upgrade vpcward"
            ))
        })
    }

    /// The network that last had a name that the user typed.
    pub(crate) async fn network(&self, name: &Name) -> Result<Snapshot, Error> {
        self.context.ledger.by_name(name).await?.ok_or_else(|| {
            Error::invalid(format!(
                "this ledger has no network named {name}; `vpcward list` shows those that it has"
            ))
        })
    }
}

/// Credentials, region and endpoints from the standard environment.
pub(crate) async fn aws_config(options: &Options) -> SdkConfig {
    let mut loader = aws_config::from_env();
    if let Some(profile) = &options.profile {
        loader = loader.profile_name(profile);
    }
    if let Some(region) = &options.region {
        loader = loader.region(aws_config::Region::new(region.to_string()));
    }
    loader.load().await
}

pub(crate) fn make_folder(folder: &Path) -> Result<(), Error> {
    fs::create_dir_all(folder).map_err(|error| {
        Error::failed(format!("cannot make the folder {}: {error}", folder.display()))
    })
}
