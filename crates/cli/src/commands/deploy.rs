//! `deploy` and `undeploy`.

use serde_json::json;
use vpcward_deploy::{ChangeSet, Operator, Package, Request, Target};
use vpcward_model::{Error, ErrorKind};

use super::Done;
use crate::{
    args::{Deployment, Options},
    console::{Console, confirm, note, tell},
    credentials, render,
};

/// Empty unless this is a release build.
const EMBEDDED_ZIP: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/bootstrap.zip"));

struct Terminal {
    yes: bool,
}

impl Operator for Terminal {
    fn tell(&self, line: &str) {
        tell(line);
    }

    fn review(&self, changes: &ChangeSet) {
        note(format_args!("\n{}\n", render::change_set(changes)));
    }

    fn confirm(&self, question: &str) -> Result<(), Error> {
        if self.yes {
            return Ok(());
        }
        // A deployment can have several steps, and the earlier ones stand.
        confirm(question).map_err(|error| match error.kind {
            ErrorKind::Failed => Error::failed("cancelled; that step was not taken"),
            _ => error,
        })
    }
}

pub(super) async fn run(given: &Deployment, options: &Options, console: Console) -> Done {
    let mut request = Request::default();
    stack_name(options)?.clone_into(&mut request.stack);
    request.package = match &given.zip {
        Some(path) => Some(Package::read(path)?),
        None => Some(EMBEDDED_ZIP)
            .filter(|zip| !zip.is_empty())
            .map(|zip| Package::new(zip.to_vec()))
            .transpose()?,
    };
    request.bucket.clone_from(&given.bucket);
    request.parameters.extend(given.parameters.iter().cloned());
    request.tags.extend(given.tags.iter().cloned());
    request.allows_downgrade = given.allow_downgrade;

    let (config, terminal) = (credentials::require(options).await?, Terminal { yes: given.yes });
    let stacks = if given.target_account.is_none() && given.forward_events.is_empty() {
        vec![Box::pin(vpcward_deploy::deploy(&config, &request, &terminal)).await?]
    } else {
        let mut target = Target::default();
        target.regions.clone_from(&given.forward_events);
        if let Some(account) = given.target_account.clone() {
            let there = Options { profile: given.target_profile.clone(), ..options.clone() };
            target.account = Some((account, credentials::require(&there).await?));
        }
        Box::pin(vpcward_deploy::deploy_target(&config, &request, &target, &terminal)).await?
    };
    let text = Vec::from_iter(stacks.iter().map(render::deployed)).join("\n\n");
    console.result(&json!({ "stacks": stacks }), text)
}

pub(super) async fn undeploy(yes: bool, options: &Options, console: Console) -> Done {
    let (name, terminal) = (stack_name(options)?, Terminal { yes });
    let config = credentials::require(options).await?;
    let removed = Box::pin(vpcward_deploy::undeploy(&config, name, &terminal)).await?;
    console.result(&removed, render::removed(&removed))
}

fn stack_name(options: &Options) -> Result<&str, Error> {
    if options.local || options.sandbox {
        return Err(Error::invalid(
            "--local and --sandbox work without a stack; leave them out here",
        ));
    }
    Ok(options.stack_name())
}
