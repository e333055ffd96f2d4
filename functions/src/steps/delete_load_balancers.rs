//! Deletes the load balancers that the cluster left, and then their target groups.

use vpcward_model::{Slot, listing, resource::Thing};

use crate::{Flow, Run};

const KINDS: [Thing; 3] = [Thing::ClassicLoadBalancer, Thing::LoadBalancer, Thing::TargetGroup];

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let Some(vpc) = run.state.resource(&Slot::Vpc) else { return Ok(String::new()) };
    let (balancers, targets) = futures::try_join!(
        Box::pin(run.cloud.balancers(vpc)),
        Box::pin(run.cloud.target_groups(vpc))
    )?;
    if !balancers.is_empty() || !targets.is_empty() {
        let view = run.survey().await?;
        let (balancers, targets) = KINDS.split_at(2);
        run.clear(&view, balancers).await.map_err(|halt| match &view.survey.unchecked[..] {
            [] => halt,
            unchecked => halt.at(format_args!("could not check {}", listing(unchecked))),
        })?;
        run.clear(&view, targets).await?;
    }
    Ok(run.cleared(&KINDS))
}
