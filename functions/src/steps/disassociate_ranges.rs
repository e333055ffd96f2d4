//! Disassociates our CIDRs from the VPC, once our subnets in them are gone. In a borrowed VPC, a CIDR
//! stays if somebody else has created a subnet in it.

use vpcward_cloud::Query;
use vpcward_model::{
    Kind, Slot,
    record::SlotRecord,
    resource::{DeletedBy, Thing},
};

use crate::{Flow, Halt, Run};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    if run.plan().borrows_vpc() && run.state.made(Kind::Range).next().is_some() {
        leave_inhabited(run).await?;
    }
    run.delete_kinds(DeletedBy::DisassociateRanges, |thing| thing == Thing::Subnet).await
}

async fn leave_inhabited(run: &Run<'_>) -> Flow<()> {
    let vpc = Query::Vpc(run.require(&Slot::Vpc)?);
    let listed = run.cloud.list_all(&[Kind::Subnet, Kind::Range], vpc).await?;
    for record in run.records(Kind::Range).collect::<Vec<&SlotRecord>>() {
        let Slot::Range(own_cidr) = record.slot else { continue };
        let foreign = listed.iter().find(|resource| {
            let cidr = resource.subnet().and_then(|subnet| subnet.cidr);
            cidr.is_some_and(|cidr| own_cidr.contains(&cidr)) && !run.state.has_made(resource)
        });
        let ours = listed.iter().find(|r| {
            run.state.made(Kind::Range).any(|id| *id == r.id) && record.has_recorded(&r.id)
        });
        if let Some((foreign, ours)) = foreign.zip(ours) {
            let why = format!("{} is in {own_cidr}, and is not ours", foreign.id);
            run.hand_over(&mut record.clone(), ours, &why).await?;
            return Err(Halt::wait(format!("{own_cidr} stays: {why}")));
        }
    }
    Ok(())
}
