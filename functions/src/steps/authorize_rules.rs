//! Adds missing security group rules. Rules that the spec has dropped are removed after verification.

use vpcward_cloud::Query;
use vpcward_model::{
    Kind, ResourceId,
    plan::Rule,
    resource::{Blueprint, Resource},
};

use crate::{Flow, Halt, Run, flow};

/// How many calls run at once. EC2's token bucket for them holds 50, for the whole account.
const BATCH: usize = 10;

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let plan = run.plan();
    if plan.rules.is_empty() {
        return Ok(String::new());
    }
    let mut groups: Vec<ResourceId> = Vec::new();
    for group in &plan.groups {
        groups.push(run.require(&group.slot())?.clone());
    }
    let listed = &run.cloud.list(Kind::Rule, Query::Groups(&groups)).await?;
    for batch in plan.rules.chunks(BATCH) {
        flow::all(batch.iter().map(|rule| add(run, rule, listed)).collect::<Vec<_>>()).await?;
    }
    Ok(format!("{} rules are in place", plan.rules.len()))
}

async fn add(run: &Run<'_>, planned: &Rule, listed: &[Resource]) -> Flow<()> {
    let slot = planned.slot();
    let permission =
        run.state.permission(&planned.permission).ok_or_else(|| Halt::lacking(&slot))?;
    let mut filling = run.slot(slot.clone());
    let is_edited =
        |rule: &Resource| filling.is_filled_by(rule) && rule.permission() != Some(&permission);
    if let Some(rule) = listed.iter().find(|rule| is_edited(rule))
        && let Some(attempt) = filling.record.current.take()
    {
        // The edited rule counts as a duplicate: a new rule replaces it, and then it is pruned.
        filling.record.request_delete(&attempt, run.now());
        run.lease.put_slot(&filling.record).await?;
        return Err(
            Halt::wait(format!("{} has been edited, and is replaced", rule.id)).in_slot(&slot)
        );
    }
    match listed.iter().find(|rule| rule.permission() == Some(&permission)) {
        // An identical rule from AWS or somebody else works just as well, and stays theirs.
        Some(rule) if !run.state.has_made(rule) => Ok(()),
        Some(rule) if filling.holds(rule) => filling.repair_tags(rule).await,
        _ => {
            let description = planned.description.clone();
            run.ensure(slot, Blueprint::Rule { permission, description }).await.map(drop)
        }
    }
}
