//! Deletes the security groups that the cluster left. A group cannot go while a rule cites it, and
//! groups cite each other, so those rules are revoked first.

use vpcward_model::{
    ResourceId, Slot,
    blocker::{Thing, Verdict},
    survey::SecurityGroup,
};

use crate::{
    flow::{Flow, or_gone},
    run::Run,
};

const KINDS: [Thing; 1] = [Thing::SecurityGroup];

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let Some(vpc) = run.state.resource(&Slot::Vpc) else { return Ok(String::new()) };
    if run.cloud.security_groups(vpc).await?.iter().all(SecurityGroup::is_default) {
        return Ok(run.cleared(&KINDS));
    }
    let (survey, mut judged) = run.survey().await?;
    run.go_back_for_newcomers(&judged, Thing::SecurityGroup).await?;
    let verdict = |id: &ResourceId| {
        let mut groups = judged.iter().filter(|(blocker, _)| blocker.kind == Thing::SecurityGroup);
        groups.find(|(blocker, _)| blocker.id == *id).map(|(_, verdict)| verdict)
    };

    let mut pinned: Vec<ResourceId> = Vec::new();
    for group in &survey.groups {
        for citation in &group.citations {
            let may_revoke = match (verdict(&group.id), verdict(&citation.cited)) {
                (Some(Verdict::Leftover(_)), Some(_)) => true,
                // The default group came with our VPC, and is ours to change.
                (None, Some(Verdict::Leftover(_) | Verdict::Leaving)) => group.is_default(),
                // A foreign rule stays, so the group that it cites has to. The VPC's turn says so.
                (Some(Verdict::Foreign), _) => {
                    pinned.push(citation.cited.clone());
                    false
                }
                _ => false,
            };
            if may_revoke {
                or_gone(run.cloud.revoke(&group.id, citation).await)?;
            }
        }
    }
    judged.retain(|(blocker, _)| !pinned.contains(&blocker.id));
    run.clear(&judged, &KINDS).await?;
    Ok(run.cleared(&KINDS))
}
