//! What a step has to work with.

use std::{collections::BTreeSet, sync::Arc};

use async_trait::async_trait;
use jiff::Timestamp;
use vpcward_cloud::{Aws, Cloud, Query};
use vpcward_ledger::Ledger;
use vpcward_model::{
    Error, Kind, Name, NetworkId, Slot,
    blocker::check_borrowers,
    event::Event,
    record::{Network, Run, State},
    tags,
};

use crate::Metric;

/// Tells the time.
pub type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

/// Whatever runs the state machines.
#[async_trait]
pub trait Engine: Send + Sync {
    /// Whether the run's execution may still invoke steps.
    async fn is_running(&self, run: &Run) -> Result<bool, Error>;

    /// Tells whoever listens, if the engine has a bus. A run does not fail for want of listeners.
    async fn publish(&self, _event: &Event) {}

    /// Records a figure, if the engine keeps any.
    fn measure(&self, _metric: Metric, _value: u64) {}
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

    /// The services where a network stands. Credentials for any other account are refused.
    pub async fn reach(&self, network: &Network) -> Result<Cloud, Error> {
        let cloud = self.aws.at(Some(&network.account), &network.region).await?;
        network.check_account(&cloud.account().await?)?;
        Ok(cloud)
    }

    /// Refuses to empty `slots` while another network of this ledger has borrowed from them.
    pub async fn refuse_lent(&self, state: &State, slots: &[Slot]) -> Result<(), Error> {
        let mut others = Vec::new();
        for listing in
            self.ledger.roster().await?.iter().filter(|other| other.id != state.network.id)
        {
            if slots
                .iter()
                .filter_map(|slot| state.resource(slot))
                .any(|id| listing.resources.contains(id))
            {
                others.extend(self.ledger.by_id(&listing.id).await?.map(|seen| seen.state));
            }
        }
        check_borrowers(state, slots, &others)
    }

    /// The ledger can be lost. Before a name is taken to be free, AWS is asked too.
    pub async fn refuse_unrecorded(&self, cloud: &Cloud, name: &Name) -> Result<(), Error> {
        let region = cloud.region();
        // Everything else comes after one of these, even in a borrowed VPC.
        let kinds =
            [Kind::Vpc, Kind::InternetGateway, Kind::Address, Kind::Subnet, Kind::SecurityGroup];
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
