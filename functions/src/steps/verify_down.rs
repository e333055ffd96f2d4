//! Looks for everything that the network ever had, by id and by tag. Only what this step has seen
//! gone is ever called deleted.

use std::collections::BTreeSet;

use vpcward_cloud::Query;
use vpcward_model::{ErrorKind, Kind, receipt::Entry, tags};

use crate::{
    flow::{self, Flow, Halt},
    protocol::Until,
    run::Run,
};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let records = run.collect_twins(run.state.slots.values()).await?;
    let checks = Kind::ALL.map(|kind| {
        run.empty(records.iter().filter(move |record| record.slot.kind() == kind), Until::Verified)
    });
    match flow::all(checks).await {
        Err(Halt::Back(undeleted)) => return Err(run.go_back(ErrorKind::Failed, &undeleted).await),
        other => other?,
    };

    let ours = Query::Tag(tags::ID, run.state.network.id.as_str());
    let kinds = Vec::from_iter(records.iter().map(|r| r.slot.kind()).collect::<BTreeSet<_>>());
    for resource in run.cloud.list_all(&kinds, ours).await? {
        let is_retained = run.state.has_recorded(&resource.id) && !run.state.has_made(&resource);
        if resource.life.is_over() || is_retained {
            continue;
        }
        if run.state.slot_of(&resource.id, &resource.tags).is_some() {
            return Err(Halt::wait(format!("{} is still listed", resource.id)));
        }
        run.note(&Entry::copy(&resource, run.state.run.fence)).await?;
    }
    Ok("nothing of the network is left".to_owned())
}
