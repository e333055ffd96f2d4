//! Deletes the egress-only gateway.

use vpcward_model::Kind;

use crate::{flow::Flow, run::Run};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    run.delete_ours(Kind::EgressGateway, |_| false).await
}
