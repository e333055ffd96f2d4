//! The text of `deploy`, `undeploy` and `doctor`.

use vpcward_deploy::{Change, ChangeSet, Deployed, Examination, Removed, Verdict};
use vpcward_model::listing;

use super::table;

/// How many resources of one type a line of the change set names.
const NAMED: usize = 3;

pub(crate) fn change_set(set: &ChangeSet) -> String {
    let row = |group: &[Change]| {
        let names = group.iter().map(|change| change.logical_id.clone());
        let more = (group.len() > NAMED).then(|| "...".to_owned());
        let Change { action, resource_type, .. } = &group[0];
        // A version leaves the stack at every upgrade, and stays in Lambda for the runs that use it.
        let is_routine = !["Remove", "Replace"].contains(&action.as_str())
            || resource_type == "AWS::Lambda::Version";
        let names = if is_routine {
            Vec::from_iter(names.take(NAMED).chain(more))
        } else {
            names.collect()
        };
        [action.clone(), group.len().to_string(), resource_type.clone(), names.join(", ")]
    };
    let groups =
        set.changes.chunk_by(|a, b| (&a.action, &a.resource_type) == (&b.action, &b.resource_type));
    let verb = if set.is_new { "creates" } else { "updates" };
    let mut parts =
        vec![format!("The change set {verb} {}:\n{}", set.stack, table(groups.map(row)))];
    for (title, differences) in [("Parameters", &set.parameters), ("Tags", &set.tags)] {
        let shown = |value: &Option<String>| {
            value.as_ref().map_or("none".to_owned(), |it| format!("{it:?}"))
        };
        let rows = differences.iter().map(|(name, old, new)| {
            [
                name.clone(),
                if set.is_new { shown(new) } else { format!("{} -> {}", shown(old), shown(new)) },
            ]
        });
        parts.extend((!differences.is_empty()).then(|| format!("{title}:\n{}", table(rows))));
    }
    parts.join("\n\n")
}

pub(crate) fn deployed(deployed: &Deployed) -> String {
    let Deployed { stack, account, region, .. } = deployed;
    let state = if deployed.changed { "is deployed" } else { "was up to date already" };
    let pruned = match deployed.pruned_versions {
        0 => String::new(),
        count => format!(" {count} function versions that no run can use were deleted."),
    };
    let outputs = table(deployed.outputs.iter().map(|(key, value)| [key.clone(), value.clone()]));
    format!("The stack {stack} in {region} of account {account} {state}.{pruned}\n{outputs}")
}

pub(crate) fn removed(removed: &Removed) -> String {
    let Removed { stack, region, bucket, target_accounts, .. } = removed;
    let Some(ledger) = &removed.ledger_table else {
        let state = if removed.deleted { "is deleted" } else { "does not exist" };
        return format!("The stack {stack} in {region} {state}.");
    };
    let accounts = target_accounts.iter().map(|account| format!("account {account}"));
    let places = listing(accounts.chain(["any region whose events were forwarded".to_owned()]));
    let code = bucket.as_ref().map_or("in the bucket it was deployed from".to_owned(), |it| {
        format!("s3://{it}/{stack}/")
    });
    let kept = [
        ["the ledger's table".to_owned(), ledger.clone()],
        ["the uploaded code".to_owned(), code],
        [format!("the stacks {stack}-target"), format!("in {places}")],
    ];
    format!(
        "The stack {stack} in {region} is deleted. These stay until you delete them:\n{}",
        table(kept)
    )
}

pub(crate) fn examination(found: &Examination) -> String {
    let mut rows = Vec::new();
    for check in &found.checks {
        let word = match check.status {
            Verdict::Ok => "ok",
            Verdict::Failed => "FAILED",
            _ => "warning",
        };
        rows.push([word.to_owned(), check.name.clone(), check.message.clone()]);
        rows.extend(check.remedy.iter().map(|it| [String::new(), String::new(), it.clone()]));
    }
    let answer = match found.checks.iter().map(|check| check.status).max() {
        Some(Verdict::Failed) => {
            "vpcward will not work here until the failed checks are dealt with."
        }
        Some(Verdict::Warning) => "No check has failed, but there are warnings.",
        _ => "Every check has passed.",
    };
    format!("{answer}\n{}", table(rows))
}
