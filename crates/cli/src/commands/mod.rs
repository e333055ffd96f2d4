//! One file per command.

mod check;
mod convert;
mod deploy;
mod describe;
mod doctor;
mod down;
mod explain;
mod extend;
mod history;
mod list;
mod outputs;
mod plan;
mod recover;
mod release;
mod sandbox;
mod status;
mod sweep;
mod up;
mod wait;

use vpcward_client::Sandbox;
use vpcward_model::Error;

use crate::{
    args::{Args, Command, Goal, Options},
    backend::Backend,
    console::{Console, Failure},
    credentials,
};

type Done = Result<(), Failure>;

pub(crate) async fn run(Args { command, options }: &Args, console: Console) -> Done {
    // Checked here because clap compares global options only within one level of the command line.
    if [options.stack.is_some(), options.local, options.sandbox].iter().filter(|on| **on).count()
        > 1
    {
        return Err(Error::invalid("give only one of --stack, --local and --sandbox").into());
    }
    match command {
        Command::Up { no_wait: true, .. } | Command::Down { no_wait: true, .. }
            if options.local || options.sandbox =>
        {
            Err(wait::needs_stack().into())
        }
        Command::Up { wait_for: Goal::Subnets, .. } if options.local || options.sandbox => {
            Err(up::subnets_need_stack().into())
        }
        Command::Extend { name, reprieve } => {
            extend::run(&reading(options).await?, name, reprieve, console).await
        }
        Command::Sweep { dry_run } => {
            acting(options, async |backend| sweep::run(backend, *dry_run, console).await).await
        }
        Command::Deploy(deployment) => Box::pin(deploy::run(deployment, options, console)).await,
        Command::Undeploy { yes } => deploy::undeploy(*yes, options, console).await,
        Command::Doctor => doctor::run(options, console).await,
        Command::Schema => describe::schema(console),
        Command::Completions { shell } => describe::completions(*shell, console),
        Command::Convert { file } => convert::run(file, console),
        Command::Sandbox(command) => sandbox::run(command, options, console).await,
        Command::Explain { vpc, script } => explain::run(vpc, *script, options, console).await,
        Command::Plan { file } => {
            let spec = convert::read(file)?;
            if !options.sandbox && !options.local && options.stack.is_none() {
                return Box::pin(plan::by_default(options, spec, console)).await;
            }
            acting(options, async |backend| plan::run(backend, spec, console).await).await
        }
        Command::Check { name } => {
            acting(options, async |backend| check::run(backend, name, console).await).await
        }
        Command::Up { file, yes, no_wait, wait_for } => {
            let spec = convert::read(file)?;
            acting(options, async |backend| {
                up::run(backend, spec, *yes, (!no_wait).then_some(*wait_for), console).await
            })
            .await
        }
        Command::Down { name, yes, dry_run, network_id, no_wait } => {
            let order = down::Order {
                name,
                network_id: network_id.as_ref(),
                yes: *yes,
                dry_run: *dry_run,
                no_wait: *no_wait,
            };
            acting(options, async |backend| down::run(backend, order, options, console).await).await
        }
        Command::Recover { network_id, account } => {
            acting(options, async |backend| {
                recover::run(backend, network_id, account.as_ref(), console).await
            })
            .await
        }
        Command::Release { name, keep_tags, yes } => {
            acting(options, async |backend| {
                release::run(backend, name, *keep_tags, *yes, console).await
            })
            .await
        }
        Command::Status { name } => status::run(&reading(options).await?, name, console).await,
        Command::List { all } => list::run(&reading(options).await?, *all, console).await,
        Command::Outputs { name, format, file } => {
            outputs::run(&reading(options).await?, name, *format, file.as_deref(), console).await
        }
        Command::History { name, run } => {
            history::run(&reading(options).await?, name, run.as_deref(), console).await
        }
        Command::Wait { name, run } => {
            wait::run(&reading(options).await?, name, run.as_deref(), options, console).await
        }
    }
}

/// Runs a command that calls AWS or the simulator.
async fn acting(options: &Options, command: impl AsyncFnOnce(&Backend) -> Done) -> Done {
    if !options.sandbox {
        return Box::pin(command(&Backend::on_aws(options).await?)).await;
    }
    let sandbox = Sandbox::open(&options.state, 1)?;
    let done = Box::pin(command(&Backend::in_sandbox(&sandbox, options)?)).await;
    let closed = sandbox.close();
    done.and(closed.map_err(Failure::from))
}

/// The backend for a command that needs only the ledger.
async fn reading(options: &Options) -> Result<Backend, Error> {
    if options.sandbox {
        Backend::in_sandbox(&Sandbox::peek(&options.state)?, options)
    } else if options.local {
        Backend::local(options, &credentials::load(options).await)
    } else {
        Backend::on_aws(options).await
    }
}
