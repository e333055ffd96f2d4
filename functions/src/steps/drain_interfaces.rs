//! Empties the VPC of network interfaces: waits for those that their owner will remove, and
//! deletes those that nobody ever will.

use vpcward_model::{Slot, blocker::Thing, listing};

use crate::{
    flow::{Flow, Halt},
    run::Run,
};

const KINDS: [Thing; 1] = [Thing::Interface];

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    run.join()?;
    let Some(vpc) = run.state.resource(&Slot::Vpc) else { return Ok(String::new()) };
    if run.cloud.interfaces(vpc).await?.is_empty() {
        return Ok(run.cleared(&KINDS));
    }
    let (_, judged) = run.survey().await?;
    run.go_back_for_newcomers(&judged, Thing::Interface).await?;
    run.clear(&judged, &KINDS).await?;

    let holders = judged.iter().map(|(blocker, _)| blocker).filter(|b| !b.children.is_empty());
    match listing(holders) {
        nobody if nobody.is_empty() => Ok(run.cleared(&KINDS)),
        holders => Err(Halt::wait(format!("waiting for the interfaces of {holders} to go"))),
    }
}
