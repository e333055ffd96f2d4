//! Empties the VPC of network interfaces: waits for those that their owner will remove, and
//! deletes those that nobody ever will.

use vpcward_model::{Slot, resource::Thing};

use crate::{Flow, Halt, Run};

const KINDS: [Thing; 1] = [Thing::Interface];

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    run.join()?;
    let Some(vpc) = run.state.resource(&Slot::Vpc) else { return Ok(String::new()) };
    if run.cloud.interfaces(vpc).await?.is_empty() {
        return Ok(run.cleared(&KINDS));
    }
    let view = run.survey().await?;
    run.go_back_for_newcomers(&view, Thing::Interface).await?;
    run.clear(&view, &KINDS).await?;
    match view.those(|blocker, _| !blocker.children.is_empty()) {
        Some(holders) => Err(Halt::wait(format!("waiting for the interfaces of {holders} to go"))),
        None => Ok(run.cleared(&KINDS)),
    }
}
