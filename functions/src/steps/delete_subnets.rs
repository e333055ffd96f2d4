//! Deletes the subnets. AWS removes their route table associations with them.

use vpcward_model::resource::DeletedBy;

use crate::{Flow, Run};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    // Whatever is foreign and can block a subnet is an occupant.
    run.delete_kinds(DeletedBy::DeleteSubnets, |_| false).await
}
