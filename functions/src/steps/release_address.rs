//! Releases one branch's Elastic IPs, once they are disassociated from its NAT gateway.

use vpcward_model::{Kind, record::SlotRecord};

use crate::{Flow, Run, Until};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let branch = Some(run.zone()?.clone());
    let records: Vec<&SlotRecord> =
        run.records(Kind::Address).filter(|record| record.slot.branch() == branch).collect();
    // Check again: a NAT gateway can be rebuilt, but a released Elastic IP is lost.
    run.confirm_vacant(&records).await?;
    run.dismantle(&records, Until::Accepted).await
}
