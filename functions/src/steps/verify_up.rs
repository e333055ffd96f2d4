//! Reads the whole network back. Only what this step has seen as planned is ever called ready.
//!
//! What differs may only be a lagging read, and is waited for. What goes on differing is repaired.

use vpcward_cloud::Query;
use vpcward_model::{
    ErrorKind, Kind, ResourceId, Slot,
    inspect::{Finding, Observation, Severity, conditions, inspect},
    listing,
    outputs::Outputs,
    timing::CONSISTENCY,
};

use crate::{
    flow::{self, Flow, Halt},
    run::Run,
};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let failure = run.join().err();
    let seen = match (observe(run).await, &failure) {
        (Ok(seen), _) => seen,
        // A branch's own failure explains more than this one.
        (Err(halt), failure) => return Err(failure.clone().map_or(halt, Halt::Error)),
    };
    let findings = inspect(&run.state, &seen);
    let found = listing(findings.iter().map(|finding| &finding.message));
    let is_drift = findings.iter().any(Finding::is_certain) || run.now() > run.since + CONSISTENCY;
    if failure.is_none() && !findings.is_empty() && is_drift {
        return Err(run.go_back(ErrorKind::Failed, &found).await);
    }
    let outputs = Outputs::new(&run.state.network, &seen).filter(|_| findings.is_empty());

    let mut network = run.state.network.clone();
    let severity = if failure.is_some() { Severity::Error } else { Severity::Info };
    network.conditions = conditions(&run.state, &findings, severity, run.now());
    network.outputs = outputs.clone().or(network.outputs);
    if network != run.state.network {
        run.lease.put_network(&network).await?;
    }
    match (failure, outputs) {
        (Some(failure), _) => Err(failure.into()),
        (None, Some(_)) => Ok(format!("all {} resources are as planned", seen.resources.len())),
        (None, None) => Err(Halt::wait(found)),
    }
}

/// One listing per kind, whatever the size of the network.
async fn observe(run: &Run<'_>) -> Flow<Observation> {
    let slots = &run.plan().slots();
    let listings = Kind::ALL.map(|kind| async move {
        let of_kind = slots.iter().filter(|slot| slot.kind() == kind);
        let ids: Vec<ResourceId> =
            of_kind.filter_map(|slot| run.state.resource(slot).cloned()).collect();
        Ok(run.cloud.list(kind, Query::Ids(&ids)).await?)
    });
    let mut seen = Observation::default();
    for resource in flow::all(listings).await?.concat() {
        if let Some(slot) = run.state.slot_of(&resource.id, &resource.tags) {
            seen.resources.insert(slot.clone(), resource);
        }
    }
    if let Some(vpc) = seen.resources.get(&Slot::Vpc) {
        seen.dns_off = run.cloud.dns_off(&vpc.id).await?;
    }
    Ok(seen)
}
