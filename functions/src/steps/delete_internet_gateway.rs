//! Detaches and deletes the internet gateway.

use vpcward_model::Kind;

use crate::{flow::Flow, run::Run};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    // Only a public address can block it, and whatever has one is an occupant.
    run.delete_ours(Kind::InternetGateway, |_| false).await
}
