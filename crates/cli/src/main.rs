//! The `vpcward` command.

mod args;
mod backend;
mod commands;
mod console;
mod credentials;
mod examples;
mod filter;
mod follow;
mod hints;
mod interrupt;
mod progress;
mod render;

use std::process::ExitCode;

use clap::FromArgMatches;
use tracing_subscriber::EnvFilter;
use vpcward_model::Error;

use crate::{args::Args, console::Console};

fn main() -> ExitCode {
    let args =
        Args::from_arg_matches(&Args::grammar().get_matches()).unwrap_or_else(|it| it.exit());
    if let Ok(filter) = EnvFilter::try_from_env("VPCWARD_LOG") {
        tracing_subscriber::fmt()
            .json()
            .with_env_filter(filter)
            .with_writer(std::io::stderr)
            .init();
    }
    hints::remember(&args.options);
    let console = Console::new(args.options.json);
    // While tokio's clock is paused, it jumps ahead whenever every task is waiting for it.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .start_paused(args.runs_on_virtual_time())
        .build();
    let result = match runtime {
        Ok(runtime) => runtime.block_on(Box::pin(commands::run(&args, console))),
        Err(error) => Err(Error::failed(format!("cannot start: {error}")).into()),
    };
    result.map_or_else(|failure| console.fail(&failure), |()| ExitCode::SUCCESS)
}
