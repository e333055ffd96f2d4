//! `doctor`.

use vpcward_deploy::{Examination, Mode};
use vpcward_model::Error;

use super::Done;
use crate::{
    args::Options,
    console::{Console, Failure},
    credentials, hints, render,
};

pub(super) async fn run(options: &Options, console: Console) -> Done {
    let mode = match &options.stack {
        _ if options.sandbox => {
            return Err(Error::invalid(
                "the sandbox needs no account, so there is nothing to check",
            )
            .into());
        }
        _ if options.local => Mode::Local,
        Some(name) => Mode::Stack(name),
        None => Mode::StackOrLocal(options.stack_name()),
    };
    let mut found = match credentials::require(options).await {
        Ok(config) => Box::pin(Examination::of(&config, mode)).await,
        Err(error) => Examination::without_credentials(error),
    };
    for check in &mut found.checks {
        check.remedy = check.remedy.as_deref().map(hints::complete);
    }
    console.result(&found, render::examination(&found))?;
    if found.has_failed() { Err(Failure::Reported(1)) } else { Ok(()) }
}
