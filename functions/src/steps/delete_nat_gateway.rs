//! Deletes one branch's NAT gateway, and waits until it has gone.

use vpcward_model::Slot;

use crate::{Flow, Run, Until};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let record = run.state.slots.get(&Slot::NatGateway(run.zone()?.clone()));
    run.confirm_vacant(record.as_slice()).await?;
    run.dismantle(record.as_slice(), Until::Gone).await
}
