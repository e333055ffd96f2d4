//! Create, list and delete, for any kind of resource that vpcward makes.

use vpcward_model::{
    AttemptId, Kind, ResourceId,
    resource::{Blueprint, Resource},
    tags::Tags,
};

use crate::{Cloud, CloudError, Query, Result, query::MAX_FILTER_VALUES};

impl Cloud {
    /// Sends one create call, once, with its tags. `attempt` is the token, if the call takes one.
    pub async fn create(
        &self,
        blueprint: &Blueprint,
        tags: &Tags,
        attempt: &AttemptId,
    ) -> Result<Resource> {
        let mut made = match blueprint {
            Blueprint::Vpc { cidr } => self.create_vpc(*cidr, tags).await,
            Blueprint::InternetGateway => self.create_internet_gateway(tags).await,
            Blueprint::Subnet { vpc, zone, cidr } => {
                self.create_subnet(vpc, zone, *cidr, tags).await
            }
            Blueprint::RouteTable { vpc } => self.create_route_table(vpc, tags, attempt).await,
            Blueprint::Address => self.allocate_address(tags).await,
            Blueprint::NatGateway { subnet, address } => {
                self.create_nat_gateway(subnet, address, tags, attempt).await
            }
        }?;
        // Not every reply repeats them.
        made.tags.extend(tags.clone());
        Ok(made)
    }

    /// Every page of the resources of one kind that match `query`.
    pub async fn list(&self, kind: Kind, query: Query<'_>) -> Result<Vec<Resource>> {
        // To EC2 an empty list of ids would mean everything. Here it makes no call.
        let queries = match query {
            Query::Ids(ids) => ids.chunks(MAX_FILTER_VALUES).map(Query::Ids).collect(),
            _ => vec![query],
        };
        let mut found = Vec::new();
        for query in queries {
            let listed = match kind {
                Kind::Vpc => self.list_vpcs(query).await,
                Kind::InternetGateway => self.list_internet_gateways(query).await,
                Kind::Subnet => self.list_subnets(query).await,
                Kind::RouteTable => self.list_route_tables(query).await,
                Kind::Address => self.list_addresses(query).await,
                Kind::NatGateway => self.list_nat_gateways(query).await,
            }?;
            found.extend(listed.into_iter().filter(|resource| query.matches(resource)));
        }
        Ok(found)
    }

    /// The resources of several kinds that match `query`.
    pub async fn list_all(&self, kinds: &[Kind], query: Query<'_>) -> Result<Vec<Resource>> {
        let lists = kinds.iter().map(|kind| self.list(*kind, query));
        Ok(futures::future::try_join_all(lists).await?.concat())
    }

    /// One resource, if this read shows it.
    pub async fn find(&self, kind: Kind, id: &ResourceId) -> Result<Option<Resource>> {
        Ok(self.list(kind, Query::Ids(std::slice::from_ref(id))).await?.pop())
    }

    /// Asks for one resource to be deleted.
    pub async fn delete(&self, kind: Kind, id: &ResourceId) -> Result<()> {
        match kind {
            Kind::Vpc => self.delete_vpc(id).await,
            Kind::InternetGateway => self.delete_internet_gateway(id).await,
            Kind::Subnet => self.delete_subnet(id).await,
            Kind::RouteTable => self.delete_route_table(id).await,
            Kind::Address => self.release_address(id).await,
            Kind::NatGateway => self.delete_nat_gateway(id).await,
        }
    }
}

/// Converts every item of a reply. One that cannot be read fails the call, lest it pass for absent.
pub(crate) fn read_all<T, U>(
    action: &'static str,
    items: &[T],
    read: impl Fn(&T) -> Option<U>,
) -> Result<Vec<U>> {
    items.iter().map(read).collect::<Option<_>>().ok_or(CloudError::incomplete(action))
}

/// An id from a reply, where an empty one means none.
pub(crate) fn id(text: Option<&str>) -> Option<ResourceId> {
    text.filter(|text| !text.is_empty()).map(ResourceId::from)
}

/// A list of ids from a reply.
pub(crate) fn ids(texts: &[String]) -> Vec<ResourceId> {
    texts.iter().map(|text| text.as_str().into()).collect()
}
