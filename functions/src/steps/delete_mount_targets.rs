//! Deletes our mount targets, and waits until they have gone. Their file systems stay.

use vpcward_model::{Kind, record::SlotRecord};

use crate::{Flow, Run, Until};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let records: Vec<&SlotRecord> = run.records(Kind::MountTarget).collect();
    run.confirm_vacant(&records).await?;
    run.dismantle(&records, Until::Gone).await
}
