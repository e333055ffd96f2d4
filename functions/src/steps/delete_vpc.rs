//! Deletes the VPC.

use vpcward_model::Kind;

use crate::{flow::Flow, run::Run};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    run.delete_ours(Kind::Vpc, |_| true).await
}
