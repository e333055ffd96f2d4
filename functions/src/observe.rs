//! Reads a network back.

use futures::future::try_join_all;
use vpcward_cloud::{Cloud, CloudError, Query};
use vpcward_model::{
    Error, Kind, ResourceId, Slot,
    inspect::{Finding, Observation, inspect, surplus},
    record::State,
};

use crate::Context;

impl Context {
    /// Every way in which one look shows a network to differ from its plan.
    pub async fn drift(&self, state: &State) -> Result<Vec<Finding>, Error> {
        let seen = observe(&self.reach(&state.network).await?, state).await?;
        Ok([inspect(state, &seen), surplus(state, self.now())].concat())
    }
}

/// What is in the network's planned slots. One listing per kind, whatever the network's size.
pub async fn observe(cloud: &Cloud, state: &State) -> Result<Observation, CloudError> {
    let slots = &state.network.plan.slots();
    let listings = Kind::ALL.map(|kind| async move {
        let ids = |kind: Kind| -> Vec<ResourceId> {
            let of_kind = slots.iter().filter(|slot| slot.kind() == kind);
            of_kind.filter_map(|slot| state.resource(slot).cloned()).collect()
        };
        match kind {
            Kind::Rule => cloud.list(kind, Query::Groups(&ids(Kind::SecurityGroup))).await,
            _ => cloud.list(kind, Query::Ids(&ids(kind))).await,
        }
    });
    let mut seen = Observation::new(state, try_join_all(listings).await?.concat());
    if let Some(vpc) = seen.resources.get(&Slot::Vpc) {
        seen.dns_off = cloud.dns_off(&vpc.id).await?;
    }
    Ok(seen)
}
