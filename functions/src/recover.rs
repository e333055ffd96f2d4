//! Takes a network back into the ledger.

use std::collections::BTreeSet;

use vpcward_cloud::{Cloud, Query};
use vpcward_model::{
    Account, Error, Kind, NetworkId,
    plan::Site,
    rebuild::{home, rebuild},
    record::{Action, Network, Phase, Place, Run, State},
    resource::Resource,
    tags,
};

use crate::Context;

impl Context {
    /// Takes back a network that this ledger has released, or rebuilds a lost one's records from tags.
    pub async fn recover(&self, id: &NetworkId, account: Option<&Account>) -> Result<State, Error> {
        let ledger = &self.ledger;
        let known = ledger.by_id(id).await?.map(|seen| seen.state);
        if let Some(state) = known.as_ref().filter(|state| state.network.phase != Phase::Released) {
            let name = &state.network.spec.name;
            return Err(Error::invalid(format!(
                "this ledger has not lost {id}; see `vpcward status {name}`"
            )));
        }
        let region = match &known {
            Some(state) => state.network.region.clone(),
            None => self.aws.default_region()?,
        };
        let account = known.as_ref().map(|state| &state.network.account).or(account);
        let cloud = self.aws.at(account, &region).await?;
        if let Some(account) = account
            && cloud.account().await? != *account
        {
            return Err(Error::invalid(format!(
                "{account} is neither these credentials' account nor a target"
            )));
        }
        let place = Place {
            id: id.clone(),
            ledger: ledger.id().await?,
            account: cloud.account().await?,
            region,
        };
        let (tagged, site) = traces(&cloud, id).await?;
        let (mut network, slots) = rebuild(place, &tagged, &site, self.now())?;

        let name = network.spec.name.clone();
        let seen = ledger.by_name(&name).await?;
        let last = seen.as_ref().map(|seen| &seen.state.network);
        if let Some(other) =
            last.filter(|last| last.id != *id && (known.is_some() || !last.phase.is_over()))
        {
            let message = format!(
                "in this ledger the name {name} has passed to {}; recover {id} into another",
                other.id
            );
            return Err(Error::blocked(message));
        }
        if let Some(state) = &known {
            // It was only released, and its own records say more than its tags.
            network = Network { phase: Phase::Building, teardown: None, ..state.network.clone() };
        } else {
            ledger.restore_slots(id, &slots).await?;
        }
        let run = Run::instant(Action::Recover, known.as_ref().map(|state| &state.run), self.now());
        ledger.accept(seen.as_ref(), &network, &run).await?;

        let state = ledger
            .by_id(id)
            .await?
            .ok_or_else(|| Error::failed(format!("{id} has left the ledger")))?
            .state;
        let claim = tags::Tags::from([(tags::LEDGER.to_owned(), state.network.ledger.to_string())]);
        for resource in tagged.iter().filter(|r| {
            r.kind().takes_tags() && !r.life.is_over() && state.slot_of(&r.id, &r.tags).is_some()
        }) {
            cloud.tag(&resource.id, &claim).await?;
        }
        Ok(state)
    }
}

/// What carries the network's id, the mount targets in its VPC, and what else its plan rests on.
async fn traces(cloud: &Cloud, id: &NetworkId) -> Result<(Vec<Resource>, Site), Error> {
    let mut tagged = cloud.list_all(&Kind::ALL, Query::Tag(tags::ID, id.as_str())).await?;
    let mut site = Site { vpc: home(&tagged).cloned(), ..Site::bare(&cloud.zones().await?) };
    if let Some(vpc) = &site.vpc {
        let kinds = [Kind::Vpc, Kind::Range, Kind::InternetGateway];
        site.resources = cloud.list_all(&kinds, Query::Vpc(vpc)).await?;
        // EFS cannot list by VPC, but each target has an interface that names its file system.
        let interfaces = cloud.interfaces(vpc).await?;
        let mounted = interfaces.iter().filter_map(|interface| Some(interface.mount_target()?.0));
        for file_system in mounted.collect::<BTreeSet<_>>() {
            tagged.extend(cloud.mount_targets(&file_system.into()).await?);
        }
    }
    Ok((tagged, site))
}
