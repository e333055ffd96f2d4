//! What a step has to work with.

use std::{collections::BTreeSet, sync::Arc};

use async_trait::async_trait;
use jiff::Timestamp;
use vpcward_cloud::{Aws, Query};
use vpcward_ledger::Ledger;
use vpcward_model::{
    Error, Kind, Name, NetworkId, Region,
    record::{Run, State},
    tags,
};

/// Tells the time.
pub type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

/// Whatever runs the state machines.
#[async_trait]
pub trait Engine: Send + Sync {
    /// Whether the run's execution may still invoke steps.
    async fn is_running(&self, run: &Run) -> Result<bool, Error>;
}

/// What a step has to work with.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Context {
    pub aws: Aws,
    pub ledger: Ledger,
    pub engine: Arc<dyn Engine>,
    pub clock: Clock,
}

impl Context {
    /// The time.
    pub fn now(&self) -> Timestamp {
        (self.clock)()
    }

    /// Whether the network's last accepted run is still going. One that was aborted, timed out or
    /// killed never got to say so in the ledger, so its engine is asked.
    pub async fn is_held(&self, state: &State) -> Result<bool, Error> {
        Ok(state.run.ended_at.is_none() && self.engine.is_running(&state.run).await?)
    }

    /// The ledger can be lost. Before a name is taken to be free, AWS is asked too.
    pub async fn refuse_unrecorded(&self, name: &Name, region: &Region) -> Result<(), Error> {
        let cloud = self.aws.region(region);
        // Everything else is inside a VPC.
        let kinds = [Kind::Vpc, Kind::InternetGateway, Kind::Address];
        let tagged = cloud.list_all(&kinds, Query::Tag(tags::NETWORK, name.as_str())).await?;
        let mut asked = BTreeSet::new();
        for resource in &tagged {
            let id = resource.tag(tags::ID).and_then(|id| id.parse::<NetworkId>().ok());
            if let Some(id) = id.filter(|id| asked.insert(id.clone()))
                && self.ledger.by_id(&id).await?.is_none()
            {
                return Err(Error::blocked(format!(
                    "{} belongs to a network named {name} that this ledger does not know ({id}). If \
                 another stack or state folder manages it, use that one or another name. If its \
                 ledger was lost, run `vpcward recover {id} --region {region}`",
                    resource.id
                )));
            }
        }
        Ok(())
    }
}
