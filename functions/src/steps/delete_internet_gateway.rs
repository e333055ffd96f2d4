//! Detaches and deletes the internet gateway.

use vpcward_model::resource::DeletedBy;

use crate::{Flow, Run};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    // Only a public IP address can block the deletion, and anything that has one is an occupant.
    run.delete_kinds(DeletedBy::DeleteInternetGateway, |_| false).await
}
