//! Checks the stack, its ledger, and the Lambda concurrency that its functions share.

use aws_config::SdkConfig;
use vpcward_client::Client;
use vpcward_model::Error;

use super::{Check, Verdict};
use crate::{
    Reply, VERSION,
    stack::{Found, Stack, version_mismatch},
    template::Template,
};

/// A run invokes up to about ten functions at once, so this serves five runs without a retry.
const AMPLE_CONCURRENCY: i32 = 50;

/// Adds its checks to `checks`, and returns the stack if it has been deployed.
pub(super) async fn examine(
    config: &SdkConfig,
    name: &str,
    if_missing: Verdict,
    checks: &mut Vec<Check>,
) -> Option<Found> {
    let found = async {
        let stack = Stack::at(config, Template::Stack, name).await?;
        let found = stack.find().await?;
        Ok::<_, Error>((stack, found))
    };
    let (stack, found) = match found.await {
        Ok((stack, Some(found))) if !found.outputs.is_empty() => (stack, found),
        Ok((_, found)) => {
            let message = match found {
                Some(found) => {
                    format!("an earlier attempt to create {name} did not finish ({})", found.status)
                }
                None => format!("there is no stack named {name} in this region"),
            };
            let remedy =
                "`vpcward deploy` creates it. Without a stack, add --local to each command.";
            checks.push(Check { status: if_missing, ..Check::warning("stack", message, remedy) });
            return None;
        }
        Err(error) => {
            checks.push(Check::of_error("stack", if_missing, error));
            return None;
        }
    };
    let state = format!("{name} is {}", found.status);
    checks.push(match found.status.as_str() {
        status if status.ends_with("_FAILED") => {
            Check::failed("stack", state, format!("{}.", stack.way_out(status)))
        }
        _ if found.is_busy() => Check::warning("stack", state, "Wait until that has ended."),
        "UPDATE_ROLLBACK_COMPLETE" => {
            Check::warning("stack", state, "Its last update failed. Run `vpcward deploy` again.")
        }
        _ => Check::ok("stack", state),
    });
    checks.push(match version_mismatch(found.version()) {
        None => Check::ok("version", format!("the stack and this CLI are both {VERSION}")),
        Some(text) => {
            let (message, remedy) = text.split_once("; ").unwrap_or((&text, ""));
            Check::warning("version", message, format!("{remedy}."))
        }
    });
    checks.push(
        ledger(config, name)
            .await
            .unwrap_or_else(|error| Check::of_error("ledger", Verdict::Failed, error)),
    );
    Some(found)
}

async fn ledger(config: &SdkConfig, name: &str) -> Result<Check, Error> {
    let client = Client::on_stack(config, name).await?;
    let networks =
        client.ok_or_else(|| Error::failed("the stack has gone"))?.networks(false).await?;
    let (all, unreadable) = (networks.len(), networks.iter().filter(|it| it.is_err()).count());
    Ok(match unreadable {
        0 => Check::ok("ledger", format!("it can be read; networks in it: {all}")),
        _ => Check::warning(
            "ledger",
            format!("{unreadable} of its {all} networks cannot be read"),
            "`vpcward list` says why.",
        ),
    })
}

pub(super) async fn concurrency(config: &SdkConfig) -> Check {
    let name = "concurrency";
    let reply = aws_sdk_lambda::Client::new(config).get_account_settings().send().await;
    let limit = match reply.during("lambda:GetAccountSettings") {
        Ok(reply) => reply.account_limit.map_or(0, |it| {
            it.unreserved_concurrent_executions.unwrap_or(it.concurrent_executions)
        }),
        Err(error) => return Check::of_error(name, Verdict::Warning, error),
    };
    let found = format!("Lambda runs {limit} functions at once here");
    let raise = "raise L-B99A9384 of lambda in Service Quotas";
    match limit {
        ..1 => Check::failed(
            name,
            found,
            format!("Reserve less concurrency for other functions, or {raise}."),
        ),
        1..AMPLE_CONCURRENCY => Check::warning(
            name,
            found,
            format!("Runs work, but wait for each other. For many at once, {raise}."),
        ),
        _ => Check::ok(name, found),
    }
}
