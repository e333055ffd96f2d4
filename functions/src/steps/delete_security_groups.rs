//! Deletes our security groups and those that the cluster left. A group cannot go while a rule cites it, and
//! groups cite each other, so those rules are revoked first.

use vpcward_cloud::Query;
use vpcward_model::{
    Kind, ResourceId, Slot,
    blocker::{Thing, Verdict},
    listing,
    survey::SecurityGroup,
};

use crate::{
    flow::{self, Flow, Halt, or_gone},
    protocol::{Until, blocked},
    run::Run,
};

const KINDS: [Thing; 1] = [Thing::SecurityGroup];

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let Some(vpc) = run.state.resource(&Slot::Vpc) else { return Ok(String::new()) };
    if run.state.made(Kind::SecurityGroup).next().is_none()
        && run.cloud.security_groups(vpc).await?.iter().all(SecurityGroup::is_default)
    {
        return Ok(run.cleared(&KINDS));
    }
    let (survey, mut judged) = run.survey().await?;
    run.go_back_for_newcomers(&judged, Thing::SecurityGroup).await?;
    let verdict = |id: &ResourceId| {
        let mut groups = judged.iter().filter(|(blocker, _)| blocker.kind == Thing::SecurityGroup);
        groups.find(|(blocker, _)| blocker.id == *id).map(|(_, verdict)| verdict)
    };

    let mut pinned: Vec<(ResourceId, &ResourceId)> = Vec::new();
    for group in &survey.groups {
        for citation in &group.citations {
            let may_revoke = match (verdict(&group.id), verdict(&citation.cited)) {
                (Some(Verdict::Ours | Verdict::Leftover(_)), Some(_)) => true,
                // The default group came with our VPC, and is ours to change.
                (None, Some(_)) if group.is_default() && !run.plan().borrows_vpc() => {
                    verdict(&citation.cited) != Some(&Verdict::Foreign)
                }
                // A foreign rule stays, so the group that it cites has to.
                (Some(Verdict::Foreign) | None, _) if !run.state.has_recorded(&citation.rule) => {
                    pinned.push((citation.cited.clone(), &group.id));
                    false
                }
                _ => false,
            };
            if may_revoke {
                or_gone(run.cloud.revoke(&group.id, &citation.rule, citation.is_egress).await)?;
            }
        }
    }
    let ours: Vec<&ResourceId> = run.state.made(Kind::SecurityGroup).collect();
    let held = pinned.iter().filter(|(cited, _)| ours.contains(&cited));
    let held = listing(held.map(|(cited, by)| format!("a rule of {by} cites {cited}")));
    // A leftover that is pinned blocks the VPC, whose turn says so.
    judged.retain(|(blocker, _)| pinned.iter().all(|(cited, _)| *cited != blocker.id));
    let leftovers = run.clear(&judged, &KINDS).await.map(|()| run.cleared(&KINDS));
    let deleted = run.empty(run.records(Kind::SecurityGroup), Until::Accepted).await;
    if deleted.as_ref().is_err_and(Halt::is_in_use) && !held.is_empty() {
        return Err(blocked(&run.state, "is held by what is not ours", &held));
    }
    let result = flow::worst([deleted, leftovers]);
    if result.as_ref().is_err_and(Halt::is_in_use) {
        let doomed = judged.iter().filter(|(blocker, verdict)| {
            blocker.kind == Thing::SecurityGroup
                && matches!(verdict, Verdict::Ours | Verdict::Leftover(_))
        });
        let doomed: Vec<ResourceId> = doomed.map(|(blocker, _)| blocker.id.clone()).collect();
        Box::pin(revoke_own_citations(run, &doomed)).await?;
    }
    Ok(flow::joined(result?))
}

/// AWS does not say whether a rule that cites its own group holds that group, so such rules are
/// revoked once a deletion has been refused.
async fn revoke_own_citations(run: &Run<'_>, groups: &[ResourceId]) -> Flow<()> {
    for rule in run.cloud.list(Kind::Rule, Query::Groups(groups)).await? {
        if rule.permission().is_some_and(|permission| permission.peer == permission.group) {
            or_gone(run.cloud.delete(&rule).await)?;
        }
    }
    Ok(())
}
