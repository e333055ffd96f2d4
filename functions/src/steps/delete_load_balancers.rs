//! Deletes the load balancers that the cluster left, and then their target groups.

use vpcward_model::{Slot, blocker::Thing};

use crate::{flow::Flow, run::Run};

const KINDS: [Thing; 3] = [Thing::ClassicLoadBalancer, Thing::LoadBalancer, Thing::TargetGroup];

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let Some(vpc) = run.state.resource(&Slot::Vpc) else { return Ok(String::new()) };
    let (balancers, targets) = futures::try_join!(
        Box::pin(run.cloud.balancers(vpc)),
        Box::pin(run.cloud.target_groups(vpc))
    )?;
    if !balancers.is_empty() || !targets.is_empty() {
        let (_, judged) = run.survey().await?;
        let (balancers, targets) = KINDS.split_at(2);
        run.clear(&judged, balancers).await?;
        run.clear(&judged, targets).await?;
    }
    Ok(run.cleared(&KINDS))
}
