//! Announces the subnets and security groups while the slow resources are still being built. A cluster's
//! control plane takes longer than all of those, and needs none of them.

use vpcward_model::rules::{
    event::{Event, News},
    outputs::SubnetIds,
};

use crate::{Flow, Halt, Outcome, Run, opening::Opened};

pub(crate) async fn run(run: &Run<'_>) -> Flow<Opened> {
    let subnets = SubnetIds::of(&run.state).filter(|_| run.join().is_ok());
    let subnets = subnets.ok_or_else(|| Halt::Skip(String::new()))?;
    // CloudTrail's event for a new cluster may arrive at once, and must find this network in the index.
    run.context.ledger.enlist(&run.state).await?;
    let result = serde_json::json!(subnets);
    run.context.announce(&Event::about(&run.state, News::SubnetsReady { subnets })).await;
    Ok(Opened { outcome: Outcome::Done, message: "subnets are ready".to_owned(), result })
}
