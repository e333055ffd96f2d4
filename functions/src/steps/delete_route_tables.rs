//! Deletes the route tables. Their routes go with them.

use vpcward_model::{Kind, blocker::Thing};

use crate::{flow::Flow, run::Run};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    run.delete_ours(Kind::RouteTable, |thing| matches!(thing, Thing::Subnet | Thing::VpnGateway))
        .await
}
