//! Checks whether an account is ready for vpcward. Every call that it makes only reads.

mod account;
mod identity;
mod stack;
mod trail;

use aws_config::SdkConfig;
use serde::Serialize;
use vpcward_cloud::{Aws, Targets};
use vpcward_model::Error;

/// What to examine.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Mode<'a> {
    /// This stack, which has to exist.
    Stack(&'a str),
    /// This stack if it exists, and otherwise what `--local` and a deployment need.
    StackOrLocal(&'a str),
    /// What `--local` needs.
    Local,
}

/// How a check turned out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Verdict {
    /// Nothing needs doing.
    Ok,
    /// vpcward works, but less well, or the check could not be made.
    Warning,
    /// vpcward will not work.
    Failed,
}

/// One thing that was checked.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// What, such as `clock`.
    pub name: String,
    /// How it turned out.
    pub status: Verdict,
    /// What was found.
    pub message: String,
    /// What to do about it.
    pub remedy: Option<String>,
}

/// Every check that could be made.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Examination {
    /// In the order in which to deal with them.
    pub checks: Vec<Check>,
}

impl Check {
    fn ok(name: &str, message: impl Into<String>) -> Self {
        Self { name: name.to_owned(), status: Verdict::Ok, message: message.into(), remedy: None }
    }

    fn warning(name: &str, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { status: Verdict::Warning, remedy: Some(remedy.into()), ..Self::ok(name, message) }
    }

    fn failed(name: &str, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { status: Verdict::Failed, ..Self::warning(name, message, remedy) }
    }

    /// A check that ended in an error, whose lines after the first say what to do.
    fn of_error(name: &str, status: Verdict, error: impl Into<Error>) -> Self {
        let text = error.into().message;
        let usual = "Remove that cause, and run `vpcward doctor` again.";
        let (message, remedy) = text.split_once('\n').unwrap_or((&text, usual));
        Self { status, ..Self::warning(name, message, remedy) }
    }
}

impl Examination {
    /// For a user whose credentials could not be loaded, so that nothing else can be checked.
    pub fn without_credentials(error: Error) -> Self {
        Self { checks: vec![Check::of_error("credentials", Verdict::Failed, error)] }
    }

    /// Examines the account and region of `config`.
    pub async fn of(config: &SdkConfig, mode: Mode<'_>) -> Self {
        let aws = Aws::new(config);
        let region = match aws.default_region() {
            Ok(region) => region,
            Err(error) => {
                let remedy = "Name the region of your stack, or of your networks.";
                return Self { checks: vec![Check::failed("region", error.message, remedy)] };
            }
        };
        let mut all = Self { checks: identity::credentials_and_clock(config).await };
        if all.has_failed() {
            return all;
        }
        let (checks, cloud) = (&mut all.checks, aws.region(&region));
        checks.push(account::region(&cloud).await);
        checks.push(Box::pin(account::quotas(config)).await);
        let found = match mode {
            Mode::Stack(name) => stack::examine(config, name, Verdict::Failed, checks).await,
            Mode::StackOrLocal(name) => {
                stack::examine(config, name, Verdict::Warning, checks).await
            }
            Mode::Local => None,
        };
        if !matches!(mode, Mode::Local) {
            checks.push(stack::concurrency(config).await);
            checks.push(trail::examine(config).await);
        }
        let (targets, if_denied) = if let Some(found) = found {
            let [accounts, role, id] =
                ["TargetAccounts", "TargetRoleName", "ExternalId"].map(|it| found.parameter(it));
            let targets = Targets::new(accounts, role, id);
            (targets.map(|it| it.map(Targets::accepting_read_only)), Verdict::Warning)
        } else {
            checks.push(Box::pin(account::local_reads(&cloud)).await);
            (Targets::from_env(), Verdict::Failed)
        };
        match targets {
            Ok(None) => {}
            Ok(Some(targets)) => {
                checks.extend(account::targets(aws, &region, targets, if_denied).await);
            }
            Err(error) => checks.push(Check::of_error("target accounts", Verdict::Failed, error)),
        }
        all
    }

    /// Whether any check has failed.
    pub fn has_failed(&self) -> bool {
        self.checks.iter().any(|check| check.status == Verdict::Failed)
    }
}
