//! `explain`.

use vpcward_client::{Explanation, Sandbox};
use vpcward_model::{Account, Region, ResourceId, rules::blocker::AwsCli};

use super::Done;
use crate::{
    args::{Options, SANDBOX_PORT},
    backend::Backend,
    console::Console,
    credentials, render,
};

pub(super) async fn run(
    vpc: &ResourceId,
    account: Option<&Account>,
    script: bool,
    options: &Options,
    console: Console,
) -> Done {
    let cli = |region: &Region| aws_cli(region, account, options);
    let explanation = if options.sandbox {
        let sandbox = Sandbox::open(&options.state, 1)?;
        let region = options.region.clone().or_else(|| sandbox.region_of(vpc));
        let explanation = match account {
            Some(account) => sandbox.client(region.as_ref())?.explain_in(account, vpc, cli).await,
            None => Explanation::of_vpc(&sandbox.aws_config(region.as_ref()), vpc, cli).await,
        };
        sandbox.close().and(explanation)
    } else if let Some(account) = account {
        Backend::with_or_without_stack(options, || ())
            .await?
            .client
            .explain_in(account, vpc, cli)
            .await
    } else {
        Explanation::of_vpc(&credentials::require(options).await?, vpc, cli).await
    }?;
    if script {
        console.verbatim(&explanation, &render::script(&explanation))
    } else {
        console.result(&explanation, render::explanation(&explanation))
    }
}

/// The AWS CLI, with options that point it at the same account and region as this command. The
/// profile through which a target `account` was reached is not that account's.
pub(super) fn aws_cli(region: &Region, account: Option<&Account>, options: &Options) -> AwsCli {
    match options.profile.as_ref().filter(|_| account.is_none()) {
        _ if options.sandbox => AwsCli::new(region).on_loopback(SANDBOX_PORT),
        Some(profile) => AwsCli::new(region).with_profile(profile),
        None => AwsCli::new(region),
    }
}
