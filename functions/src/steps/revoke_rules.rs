//! Revokes our rules in borrowed security groups, and those by which our groups reference each other.

use vpcward_model::{Kind, record::SlotRecord};

use crate::{Flow, Run, Until};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let records: Vec<&SlotRecord> = run.records(Kind::Rule).collect();
    run.confirm_vacant(&records).await?;
    run.dismantle(&records, Until::Gone).await
}
