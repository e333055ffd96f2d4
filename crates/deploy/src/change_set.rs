//! Creates a change set, has it approved, and executes it.

use std::{collections::BTreeSet, time::Duration};

use aws_sdk_cloudformation::{
    error::ProvideErrorMetadata,
    types::{Capability, ChangeSetStatus, ChangeSetType, Parameter, ResourceChange, Tag},
};
use vpcward_model::Error;

use crate::{
    Operator, Reply, Values,
    stack::{Found, Stack},
};

const POLL: Duration = Duration::from_secs(1);

/// CloudFormation fails a change set that is empty, and says why only in words.
const NO_CHANGES: [&str; 2] = ["didn't contain changes", "No updates are to be performed"];

/// What a deployment would change.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ChangeSet {
    /// Which stack, and where it is.
    pub stack: String,
    /// Whether the stack would be created.
    pub is_new: bool,
    /// The resources.
    pub changes: Vec<Change>,
    /// Each parameter that would change, with its old value and its new one.
    pub parameters: Vec<(String, Option<String>, Option<String>)>,
    /// The same for the stack's tags.
    pub tags: Vec<(String, Option<String>, Option<String>)>,
}

/// What would happen to one resource.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Change {
    /// `Add`, `Modify`, `Replace` or `Remove`.
    pub action: String,
    /// Such as `AWS::IAM::Role`.
    pub resource_type: String,
    /// Its name in the template.
    pub logical_id: String,
}

/// How CloudFormation gets the template.
pub(crate) enum Source {
    Body(&'static str),
    Url(String),
}

impl Stack {
    /// Brings the stack, which is `found` unless it is new, to the template. Returns whether that changed it.
    pub(crate) async fn apply(
        &self,
        found: Option<&Found>,
        source: Source,
        (given, tags): (&Values, &Values),
        operator: &dyn Operator,
    ) -> Result<bool, Error> {
        let deployed = found.map(|found| &found.parameters);
        let parameters = self.template.parameters(deployed, given);
        let (old_tags, tags) = (found.map(|found| &found.tags), &merge_tags(found, tags)?);
        let (id, stack_id) = self.create_change_set(found, source, &parameters, tags).await?;
        let approval = async {
            let Some(changes) = self.changes(&id).await? else { return Ok(false) };
            let (parameters, tags) =
                (differences(deployed, &parameters), differences(old_tags, tags));
            let set = ChangeSet {
                stack: self.to_string(),
                is_new: found.is_none(),
                changes,
                parameters,
                tags,
            };
            operator.review(&set);
            refuse_losing_the_ledger(&set.changes)?;
            self.template.kept_note(deployed, given).inspect(|note| operator.tell(note));
            operator.confirm("Deploy this?").map(|()| true)
        };
        let approval: Result<bool, Error> = approval.await;
        if approval != Ok(true) {
            // These only tidy up: the next deployment works whether or not they succeed.
            let _ = self.client.delete_change_set().change_set_name(&id).send().await;
            if found.is_none() && self.is_unused(&stack_id).await {
                let _ = self.client.delete_stack().stack_name(&stack_id).send().await;
            }
            return approval;
        }
        let events = self.events(&stack_id).await?;
        // A creation that fails leaves no empty table behind.
        let call = self.client.execute_change_set().retain_except_on_create(found.is_none());
        let call = call.change_set_name(&id);
        let call = call.client_request_token(format!("vpcward-{}", ulid::Ulid::generate()));
        call.send().await.during("cloudformation:ExecuteChangeSet")?;
        operator.tell("Deploying. CloudFormation continues if this command stops.");
        events.follow(operator).await.map(|()| true)
    }

    /// Whether the stack is still the empty one that our change set made. Somebody else may have
    /// deployed into it while the operator was deciding.
    async fn is_unused(&self, id: &str) -> bool {
        let found = self.find().await.ok().flatten();
        found.is_some_and(|found| found.id == id && found.status == "REVIEW_IN_PROGRESS")
    }

    /// Returns the ids of the change set and of the stack.
    async fn create_change_set(
        &self,
        found: Option<&Found>,
        source: Source,
        parameters: &Values,
        tags: &Values,
    ) -> Result<(String, String), Error> {
        let name = format!("vpcward-{}", ulid::Ulid::generate());
        let kind = if found.is_some() { ChangeSetType::Update } else { ChangeSetType::Create };
        let call = self.client.create_change_set().stack_name(&self.name).change_set_type(kind);
        let call = call.client_token(&name).change_set_name(name).set_capabilities(Some(vec![
            Capability::CapabilityNamedIam,
            Capability::CapabilityAutoExpand,
        ]));
        let mut call = match source {
            Source::Body(text) => call.template_body(text),
            Source::Url(url) => call.template_url(url),
        };
        // With the template's transforms, `UsePreviousValue` is not reliable, so values are spelt out.
        for (key, value) in parameters {
            call = call
                .parameters(Parameter::builder().parameter_key(key).parameter_value(value).build());
        }
        let tags = tags.iter().map(|(key, value)| Tag::builder().key(key).value(value).build());
        let reply = match call.set_tags(Some(tags.collect())).send().await {
            Err(error) if error.code() == Some("ValidationError") => {
                let why = error.message().unwrap_or_default();
                return Err(Error::invalid(format!(
                    "CloudFormation refused the change set for {self}: {why}"
                )));
            }
            other => other.during("cloudformation:CreateChangeSet")?,
        };
        let ids = reply.id.zip(reply.stack_id);
        ids.ok_or_else(|| Error::failed("CloudFormation did not name the change set"))
    }

    /// The changes, once CloudFormation has worked them out, or `None` if the stack is up to date.
    async fn changes(&self, id: &str) -> Result<Option<Vec<Change>>, Error> {
        let (mut changes, mut token) = (Vec::new(), None);
        loop {
            let call = self.client.describe_change_set().change_set_name(id);
            let page = call.set_next_token(token.clone()).send().await;
            let page = page.during("cloudformation:DescribeChangeSet")?;
            let why = page.status_reason().unwrap_or("it gave no reason");
            match page.status() {
                Some(ChangeSetStatus::CreatePending | ChangeSetStatus::CreateInProgress) => {
                    tokio::time::sleep(POLL).await;
                    continue;
                }
                Some(ChangeSetStatus::CreateComplete) => {}
                _ if NO_CHANGES.iter().any(|words| why.contains(words)) => return Ok(None),
                _ => {
                    return Err(Error::failed(format!(
                        "CloudFormation refused the change set for {self}, which is unchanged: {why}"
                    )));
                }
            }
            changes.extend(page.changes().iter().filter_map(|it| it.resource_change()).map(read));
            token = page.next_token;
            if token.is_none() {
                changes.sort();
                return Ok(Some(changes));
            }
        }
    }
}

/// The tags that the stack is to have. CloudFormation allows no empty value, so one removes its tag.
fn merge_tags(found: Option<&Found>, given: &Values) -> Result<Values, Error> {
    if let Some(key) = given.keys().find(|key| key.to_ascii_lowercase().starts_with("aws:")) {
        return Err(Error::invalid(format!(
            "the tag {key:?} starts with `aws:`, which AWS reserves. Choose another key"
        )));
    }
    let mut all = found.map(|found| found.tags.clone()).unwrap_or_default();
    all.extend(given.clone());
    all.retain(|_, value| !value.is_empty());
    Ok(all)
}

fn differences(
    old: Option<&Values>,
    new: &Values,
) -> Vec<(String, Option<String>, Option<String>)> {
    let keys: BTreeSet<&String> = old.into_iter().chain([new]).flat_map(Values::keys).collect();
    let entry = |key: &String| {
        (key.clone(), old.and_then(|old| old.get(key)).cloned(), new.get(key).cloned())
    };
    keys.into_iter().map(entry).filter(|(_, old, new)| old != new).collect()
}

fn read(change: &ResourceChange) -> Change {
    let is_replaced = change.replacement().is_some_and(|it| it.as_str() == "True");
    let action = change.action().map_or("", |action| action.as_str());
    Change {
        action: if is_replaced { "Replace" } else { action }.to_owned(),
        resource_type: change.resource_type().unwrap_or_default().to_owned(),
        logical_id: change.logical_resource_id().unwrap_or_default().to_owned(),
    }
}

/// With a new table, the stack would know none of its networks.
fn refuse_losing_the_ledger(changes: &[Change]) -> Result<(), Error> {
    let is_lost =
        |it: &Change| it.logical_id == "Ledger" && ["Replace", "Remove"].contains(&&*it.action);
    if changes.iter().any(is_lost) {
        return Err(Error::blocked(
            "this change set would replace the ledger's table, so it was not executed. The deployed \
             template has probably been edited; restore its `Ledger` resource first",
        ));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use aws_sdk_cloudformation::types::{ChangeAction, Replacement};

    use super::*;

    #[test]
    fn the_ledger_may_be_modified_but_not_replaced() {
        let check = |replacement| {
            let change = ResourceChange::builder()
                .logical_resource_id("Ledger")
                .action(ChangeAction::Modify);
            refuse_losing_the_ledger(&[read(&change.replacement(replacement).build())])
        };
        assert_eq!(check(Replacement::False), Ok(()));
        assert!(check(Replacement::True).is_err());
    }
}
