//! Deletes the egress-only gateway.

use vpcward_model::Kind;

use crate::{Flow, Run, Until};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    run.dismantle(&Vec::from_iter(run.records(Kind::EgressGateway)), Until::Accepted).await
}
