//! From a spec to a plan. This only reads, so `plan` and the first step of `up` both run it.

use std::collections::BTreeSet;

use futures::{future::try_join_all, try_join};
use vpcward_cloud::{Cloud, CloudError, Query};
use vpcward_model::{
    Error, Kind, LedgerId, NetworkId, ResourceId, Slot,
    blocker::check_removals,
    plan::{Named, Plan, Site},
    record::{Attempt, Network, Phase, Place, State},
    resource::Resource,
    spec::Spec,
    tags,
};

use crate::Context;

/// A network as an `up` would record it.
#[derive(Debug)]
pub struct Proposal {
    /// Its record, with the new spec and plan.
    pub network: Network,
    /// The slots that the run would empty.
    pub removals: Vec<Slot>,
    /// Where it stands.
    pub cloud: Cloud,
}

impl Context {
    /// Plans `spec` for the network in `state`, or for a new one.
    pub async fn propose(&self, spec: Spec, state: Option<&State>) -> Result<Proposal, Error> {
        let cloud = if let Some(state) = state {
            spec.check_place(&state.network.account, &state.network.region)?;
            self.reach(&state.network).await?
        } else {
            let region = spec.region.clone().map_or_else(|| self.aws.default_region(), Ok)?;
            let cloud = self.aws.at(spec.account.as_ref(), &region).await?;
            spec.check_place(&cloud.account().await?, &region)?;
            cloud
        };
        let mut site = Box::pin(read_site(&cloud, &spec, state)).await?;
        let (network, removals) = if let Some(state) = state {
            state.replan(spec, &site, self.now())?
        } else {
            // First, since what a lost network holds can make the spec look impossible.
            self.refuse_unrecorded(&cloud, &spec.name).await?;
            Box::pin(self.drop_ghosts(&spec, &mut site)).await?;
            let plan = Plan::new(&spec, &site, None)?;
            let id = NetworkId::generate();
            let ledger = self.ledger.known_id().await?.unwrap_or_else(LedgerId::generate);
            let (account, region) = (cloud.account().await?, cloud.region().clone());
            (
                Network::new(Place { id, ledger, account, region }, self.now(), spec, plan),
                Vec::new(),
            )
        };
        refuse_unseen_owners(&network, &site)?;
        Ok(Proposal { network, removals, cloud })
    }

    /// Reads may still show what the last network of this name has deleted from a borrowed VPC.
    /// None of that is to be borrowed, or built around.
    async fn drop_ghosts(&self, spec: &Spec, site: &mut Site) -> Result<(), Error> {
        if spec.borrows_vpc()
            && let Some(last) = self.ledger.by_name(&spec.name).await?.map(|seen| seen.state)
            && last.network.phase == Phase::Deleted
        {
            site.resources.retain(|found| !(last.has_recorded(&found.id) && last.has_made(found)));
        }
        Ok(())
    }

    /// Refuses a proposal that would remove what somebody depends on.
    pub async fn check_removals(&self, state: &State, proposal: &Proposal) -> Result<(), Error> {
        let Proposal { network, removals, cloud } = proposal;
        let Some(vpc) = state.resource(&Slot::Vpc).filter(|_| !removals.is_empty()) else {
            return Ok(());
        };
        let survey = Box::pin(cloud.survey(vpc)).await?;
        self.refuse_lent(state, removals).await?;
        check_removals(state, &network.plan, removals, &survey)
    }
}

/// A network keeps what a neighbour has borrowed only if it finds that neighbour in its own ledger.
fn refuse_unseen_owners(network: &Network, site: &Site) -> Result<(), Error> {
    let found = |id: &ResourceId| site.resources.iter().find(|resource| resource.id == *id);
    for (slot, id) in &network.plan.borrowed {
        let Some(resource) = found(id) else { continue };
        let groups = resource.mount_target().into_iter().flat_map(|target| &target.groups);
        let mut marked = groups.filter_map(found).chain([resource]);
        let is_elsewhere =
            |r: &&Resource| r.tag(tags::LEDGER).is_some_and(|l| l != network.ledger.as_str());
        if matches!(slot.kind(), Kind::MountTarget | Kind::Endpoint)
            && let Some(owner) = marked.find(is_elsewhere).and_then(|r| r.tag(tags::NETWORK))
        {
            return Err(Error::blocked(format!(
                "{slot} would borrow {id} from the network {owner:?}, which another ledger manages \
                 and could delete unawares; manage both in one ledger, or make it outside vpcward"
            )));
        }
    }
    Ok(())
}

async fn read_site(cloud: &Cloud, spec: &Spec, state: Option<&State>) -> Result<Site, CloudError> {
    let named = Named::by(spec);
    let (zones, subnets, addresses, groups, prefix_lists, transit_gateways, services) = try_join!(
        cloud.zones(),
        cloud.list(Kind::Subnet, Query::Ids(&named.subnets)),
        cloud.list(Kind::Address, Query::Ids(&named.addresses)),
        cloud.list(Kind::SecurityGroup, Query::Ids(&named.groups)),
        cloud.prefix_lists(&named.prefix_lists),
        cloud.transit_gateways(&named.transit_gateways),
        async { if named.has_endpoints { cloud.services().await } else { Ok(Vec::new()) } },
    )?;
    let first = named.subnets.iter().find_map(|id| subnets.iter().find(|subnet| subnet.id == *id));
    let vpc = if spec.borrows_vpc() {
        spec.vpc.clone().or_else(|| first?.vpc.clone())
    } else {
        state.and_then(|state| state.slots.get(&Slot::Vpc)?.current()?.resource().cloned())
    };
    let targets = [prefix_lists, transit_gateways].concat();
    let resources = [subnets, addresses, groups].concat();
    let mut site = Site { zones, vpc, resources, services, targets, ..Site::default() };
    read_vpc(cloud, spec, &named, &mut site).await?;
    read_file_systems(cloud, spec, &mut site).await?;
    read_access(cloud, &mut site).await?;
    for record in state.iter().flat_map(|state| state.slots.values()) {
        let is_unrecorded =
            |r: &Resource| !r.life.is_over() && record.maker(r).is_some_and(Attempt::is_open);
        site.unrecorded
            .extend(site.resources.iter().any(is_unrecorded).then(|| record.slot.clone()));
    }
    site.resources.retain(|resource| state.is_none_or(|state| !state.has_made(resource)));
    Ok(site)
}

async fn read_vpc(
    cloud: &Cloud,
    spec: &Spec,
    named: &Named,
    site: &mut Site,
) -> Result<(), CloudError> {
    let Some(vpc) = &site.vpc else { return Ok(()) };
    let is_borrowed = spec.borrows_vpc();
    let kinds = [
        (Kind::Subnet, true),
        (Kind::Range, true),
        (Kind::Vpc, is_borrowed),
        (Kind::InternetGateway, is_borrowed),
        (Kind::RouteTable, !named.subnets.is_empty()),
        (Kind::Ipv6Range, spec.ipv6),
        (Kind::EgressGateway, spec.ipv6),
        (Kind::Endpoint, named.has_endpoints),
    ];
    let kinds: Vec<Kind> =
        kinds.iter().filter(|(_, wanted)| *wanted).map(|(kind, _)| *kind).collect();
    let found = cloud.list_all(&kinds, Query::Vpc(vpc)).await?;
    if found.iter().any(|resource| resource.id == *vpc) {
        site.dns_off = cloud.dns_off(vpc).await?;
    }
    if !spec.routes.is_empty() {
        site.links = cloud.routable_links(vpc).await?;
    }
    site.resources.extend(found);
    Ok(())
}

async fn read_file_systems(cloud: &Cloud, spec: &Spec, site: &mut Site) -> Result<(), CloudError> {
    let ids = spec.file_systems.iter().map(|file_system| &file_system.id);
    let (file_systems, targets) = try_join!(
        try_join_all(ids.clone().map(|id| cloud.file_system(id))),
        try_join_all(ids.map(|id| cloud.mount_targets(id))),
    )?;
    site.file_systems = file_systems.into_iter().flatten().collect();
    site.resources.extend(targets.concat());
    Ok(())
}

/// The groups of the endpoints and mount targets that were found, and their rules.
async fn read_access(cloud: &Cloud, site: &mut Site) -> Result<(), CloudError> {
    let targets = site.resources.iter().filter_map(Resource::mount_target).flat_map(|t| &t.groups);
    let endpoints = site.resources.iter().filter_map(Resource::endpoint).flat_map(|e| &e.groups);
    let groups = Vec::from_iter(targets.chain(endpoints).cloned().collect::<BTreeSet<_>>());
    let (rules, groups) = try_join!(
        cloud.list(Kind::Rule, Query::Groups(&groups)),
        cloud.list(Kind::SecurityGroup, Query::Ids(&groups)),
    )?;
    site.resources.extend([rules, groups].concat());
    Ok(())
}
