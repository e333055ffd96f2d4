//! Makes the endpoints, moves them to their planned subnets and tables, and waits until they work.

use vpcward_model::{Slot, inspect::wanted_endpoint, listing, plan, resource::Blueprint};

use crate::{
    flow::{self, Flow, Halt},
    run::Run,
};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let own = run.plan().endpoints.iter().filter(|endpoint| !run.is_borrowed(&endpoint.slot()));
    let jobs: Vec<_> = own.map(|planned| endpoint(run, planned)).collect();
    Ok(listing(flow::all(jobs).await?))
}

async fn endpoint(run: &Run<'_>, planned: &plan::Endpoint) -> Flow<String> {
    let vpc = run.require(&Slot::Vpc)?.clone();
    let wanted = wanted_endpoint(&run.state, planned).map_err(Halt::lacking)?;
    let usually = if planned.is_gateway { 0..0 } else { 60..240 };
    let blueprint = Blueprint::Endpoint { vpc, endpoint: wanted.clone() };
    let made = run.ensure_within(usually, planned.slot(), blueprint).await?;

    let id = &made.id;
    if let Some(change) = made.endpoint().and_then(|actual| wanted.change_from(actual)) {
        run.once(format!("modify {id}"), run.cloud.modify_endpoint(id, &change)).await?;
        return Err(Halt::wait(format!("{id} is being changed")).at(planned.slot()));
    }
    Ok(format!("{id} serves {}", planned.name))
}
