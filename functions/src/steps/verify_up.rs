//! Reads the whole network back. Only what this step has seen as planned is ever called ready.
//!
//! What differs may only be a lagging read, and is waited for. What goes on differing is repaired.

use vpcward_model::{
    ErrorKind, Slot,
    conditions::{self, Severity},
    inspect::{Finding, inspect},
    listing,
    outputs::Outputs,
    timing::CONSISTENCY,
};

use super::create_route::seen_own_table;
use crate::{
    flow::{Flow, Halt},
    observe::{dead_end, observe},
    run::Run,
};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let failure = run.join().err();
    let seen = match (observe(&run.cloud, &run.state).await, &failure) {
        (Ok(seen), _) => seen,
        // A branch's own failure explains more than this one.
        (Err(error), failure) => return Err(failure.clone().map_or(error.into(), Halt::Error)),
    };
    let mut findings = inspect(&run.state, &seen);
    findings.retain(|finding| !finding.awaits_trimming());
    let slot = Slot::regional_gateway();
    if let Some(gateway) = seen.resources.get(&slot).filter(|_| failure.is_none())
        && let Some(table) = Box::pin(seen_own_table(run, gateway)).await?
    {
        findings.extend(dead_end(&table));
    }
    let found = listing(findings.iter().map(|finding| &finding.message));
    let is_drift = findings.iter().any(Finding::is_certain) || run.now() > run.since + CONSISTENCY;
    if failure.is_none() && !findings.is_empty() && is_drift {
        return Err(run.go_back(ErrorKind::Failed, &found).await);
    }
    let outputs = Outputs::new(&run.state.network, &seen).filter(|_| findings.is_empty());

    let mut network = run.state.network.clone();
    let severity = if failure.is_some() { Severity::Error } else { Severity::Info };
    network.conditions = conditions::verified(&run.state, &findings, severity, run.now());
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
