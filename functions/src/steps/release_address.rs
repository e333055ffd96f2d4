//! Releases one zone's address, once its NAT gateway has let go of it.

use vpcward_model::Slot;

use crate::{flow::Flow, protocol::Until, run::Run};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let record = run.state.slots.get(&Slot::Address(run.zone()?.clone()));
    // A gateway can be built again. An address cannot be had back.
    run.confirm_vacant(record).await?;
    run.empty(record.into_iter(), Until::Accepted).await
}
