//! One CloudFormation stack: finding it, and deciding whether it may be changed.

use std::cmp::Ordering;

use aws_config::SdkConfig;
use aws_sdk_cloudformation::{Client, error::ProvideErrorMetadata, types as cfn};
use semver::Version;
use vpcward_cloud::Aws;
use vpcward_model::Error;

use crate::{Deployed, Operator, Reply, VERSION, Values, template::Template};

/// A function is named after its stack and its step, in 64 characters at most.
const MAX_NAME_CHARS: usize = 40;

/// A stack that may or may not exist.
pub(crate) struct Stack {
    pub(crate) client: Client,
    pub(crate) template: Template,
    pub(crate) name: String,
    pub(crate) account: String,
    pub(crate) region: String,
}

/// A stack as CloudFormation describes it.
pub(crate) struct Found {
    pub(crate) id: String,
    pub(crate) status: String,
    pub(crate) parameters: Values,
    pub(crate) outputs: Values,
    pub(crate) tags: Values,
}

impl Found {
    /// Whether its creation never succeeded, so that it has never managed a network.
    pub(crate) fn never_worked(&self) -> bool {
        ["REVIEW_IN_PROGRESS", "ROLLBACK_COMPLETE", "ROLLBACK_FAILED"].contains(&&*self.status)
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.status.ends_with("_IN_PROGRESS") && !self.never_worked()
    }

    pub(crate) fn parameter(&self, name: &str) -> &str {
        self.parameters.get(name).map_or("", String::as_str)
    }

    /// The bucket that its code was last deployed through.
    pub(crate) fn bucket(&self) -> Option<&str> {
        self.outputs.get("CodeUri")?.strip_prefix("s3://")?.split('/').next()
    }

    pub(crate) fn version(&self) -> Option<&str> {
        self.outputs.get("Version").map(String::as_str)
    }
}

impl Stack {
    /// The stack of this template that belongs to the vpcward stack `name`, where `config` points.
    pub(crate) async fn at(
        config: &SdkConfig,
        template: Template,
        name: &str,
    ) -> Result<Self, Error> {
        let is_valid = name.len() <= MAX_NAME_CHARS
            && name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '-');
        if !is_valid {
            return Err(Error::invalid(format!(
                "the stack name {name:?} must be a letter followed by up to 39 letters, digits or hyphens"
            )));
        }
        let aws = Aws::new(config);
        let region = aws.default_region()?;
        Ok(Self {
            client: Client::new(config),
            template,
            name: if template == Template::Stack {
                name.to_owned()
            } else {
                format!("{name}-target")
            },
            account: aws.region(&region).account().await?.to_string(),
            region: region.to_string(),
        })
    }

    /// The stack, if it exists. One that vpcward's template did not make is refused, and so never changed.
    pub(crate) async fn find(&self) -> Result<Option<Found>, Error> {
        let reply = match self.client.describe_stacks().stack_name(&self.name).send().await {
            Err(error) if error.code() == Some("ValidationError") => return Ok(None),
            other => other.during("cloudformation:DescribeStacks")?,
        };
        let Some(stack) = reply.stacks().first() else { return Ok(None) };
        let status = stack.stack_status().map_or("", cfn::StackStatus::as_str);
        let parameters =
            values(stack.parameters(), |it| (it.parameter_key(), it.parameter_value()));
        match status {
            "DELETE_COMPLETE" => return Ok(None),
            // A stack has no template until its first change set is executed.
            _ if self.template.has_made(&parameters) || status == "REVIEW_IN_PROGRESS" => {}
            _ if Template::Target.has_made(&parameters) => {
                return Err(Error::invalid(format!(
                    "{self} is a target's stack. {}",
                    self.how_to_delete()
                )));
            }
            _ => {
                return Err(Error::invalid(format!(
                    "{self} was not made from vpcward's template, and is left alone. Choose another \
                     name with --stack"
                )));
            }
        }
        Ok(Some(Found {
            id: stack.stack_id().unwrap_or(&self.name).to_owned(),
            status: status.to_owned(),
            parameters,
            outputs: values(stack.outputs(), |it| (it.output_key(), it.output_value())),
            tags: values(stack.tags(), |it| {
                (it.key().filter(|it| !it.starts_with("aws:")), it.value())
            }),
        }))
    }

    /// The stack to update, or `None` if it has to be created. Refuses one that can be neither.
    pub(crate) async fn prepare(
        &self,
        allows_downgrade: bool,
        operator: &dyn Operator,
    ) -> Result<Option<Found>, Error> {
        let Some(found) = self.find().await? else { return Ok(None) };
        self.refuse_busy(&found)?;
        match found.status.as_str() {
            "REVIEW_IN_PROGRESS" => return Ok(None),
            _ if found.never_worked() => {
                operator.tell(&format!(
                    "An earlier attempt to create {self} failed, and CloudFormation cannot update a \
                     stack that is {}.",
                    found.status
                ));
                operator.confirm("Delete it, and create it again?")?;
                return self.delete(&found.id, operator).await.map(|()| None);
            }
            status if status.ends_with("_FAILED") => {
                let step = self.way_out(status);
                return Err(Error::blocked(format!("{self} is {status}. {step}")));
            }
            _ => {}
        }
        match found.version().filter(|version| compare(version) == Ordering::Greater) {
            Some(version) if !allows_downgrade => Err(Error::invalid(format!(
                "{self} has vpcward {version}, and this is {VERSION}. Upgrade this CLI, or pass \
                 --allow-downgrade"
            ))),
            _ => Ok(Some(found)),
        }
    }

    /// For a target's stack, which holds nothing that would be lost.
    pub(crate) fn how_to_delete(&self) -> String {
        format!("If nothing needs it, run {}", self.aws_command("delete-stack"))
    }

    /// What to do about a stack that an operation has left in this failed state.
    pub(crate) fn way_out(&self, status: &str) -> String {
        let command = match status {
            "UPDATE_ROLLBACK_FAILED" => self.aws_command("continue-update-rollback"),
            "UPDATE_FAILED" => self.aws_command("rollback-stack"),
            // `undeploy` would delete the main stack, and not a target's.
            "DELETE_FAILED" | "CREATE_FAILED" => match self.template {
                Template::Stack => "`vpcward undeploy`".to_owned(),
                Template::Target => self.aws_command("delete-stack"),
            },
            _ => "this command again".to_owned(),
        };
        format!("Remove the cause that its events show, and run {command}")
    }

    fn aws_command(&self, verb: &str) -> String {
        let Self { name, region, account, .. } = self;
        format!(
            "`aws cloudformation {verb} --stack-name {name} --region {region}` in account {account}"
        )
    }

    pub(crate) fn refuse_busy(&self, found: &Found) -> Result<(), Error> {
        if !found.is_busy() {
            return Ok(());
        }
        Err(Error::superseded(format!(
            "{self} is {}. Run this again when that has ended",
            found.status
        )))
    }

    pub(crate) async fn delete(&self, id: &str, operator: &dyn Operator) -> Result<(), Error> {
        let events = self.events(id).await?;
        self.client
            .delete_stack()
            .stack_name(id)
            .send()
            .await
            .during("cloudformation:DeleteStack")?;
        events.follow(operator).await
    }

    pub(crate) async fn report(&self, changed: bool) -> Result<Deployed, Error> {
        Ok(Deployed {
            stack: self.name.clone(),
            account: self.account.clone(),
            region: self.region.clone(),
            changed,
            outputs: self.find().await?.map(|found| found.outputs).unwrap_or_default(),
            pruned_versions: 0,
        })
    }
}

impl std::fmt::Display for Stack {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the stack {} in {} of account {}", self.name, self.region, self.account)
    }
}

/// What to tell a user whose stack has this `Version` output, unless it is this release's.
pub fn version_mismatch(version: Option<&str>) -> Option<String> {
    let shown = version.unwrap_or("0.1.0");
    let step = match compare(shown) {
        Ordering::Equal => return None,
        Ordering::Less => "`vpcward deploy` upgrades the stack",
        Ordering::Greater => "upgrade this CLI",
    };
    Some(format!(
        "the stack has vpcward {}, and this CLI is {VERSION}; {step}",
        shown.escape_debug()
    ))
}

/// How a stack's version compares with this release's. One that cannot be read counts as later.
fn compare(version: &str) -> Ordering {
    match (Version::parse(version), Version::parse(VERSION)) {
        (Ok(theirs), Ok(ours)) => theirs.cmp_precedence(&ours),
        _ => Ordering::Greater,
    }
}

fn values<T>(items: &[T], pair: impl Fn(&T) -> (Option<&str>, Option<&str>)) -> Values {
    let owned = |(key, value): (Option<&str>, Option<&str>)| {
        Some((key?.to_owned(), value.unwrap_or_default().to_owned()))
    };
    items.iter().map(pair).filter_map(owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whichever_is_older_is_the_one_to_upgrade() {
        assert_eq!(version_mismatch(Some(VERSION)), None);
        assert!(version_mismatch(None).unwrap().ends_with("upgrades the stack"));
        assert!(version_mismatch(Some("10.0.0")).unwrap().ends_with("upgrade this CLI"));
    }
}
