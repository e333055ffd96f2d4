//! Adds routes to our route tables. A route has no tags and needs no intent: a route table holds one
//! route per destination, and its routes are deleted with it.

use vpcward_cloud::Query;
use vpcward_model::{Kind, ResourceId, Slot, listing, resource::Resource, spec::Destination};

use crate::{Flow, Halt, Run};

impl Run<'_> {
    /// The route tables that were created for these slots, once a read shows them all.
    pub(crate) async fn tables(&self, slots: &[Slot]) -> Flow<Vec<Resource>> {
        let ids: Vec<ResourceId> =
            slots.iter().filter_map(|slot| self.state.resource(slot).cloned()).collect();
        let tables = self.cloud.list(Kind::RouteTable, Query::Ids(&ids)).await?;
        if tables.len() < ids.len() {
            return Err(Halt::wait(format!("{} cannot be seen yet", listing(&ids))));
        }
        Ok(tables)
    }

    /// Makes `table` route `to` through `via`. A route with another target is replaced in place.
    /// Somebody else's working route is kept unless its removal was confirmed. The result is then
    /// `false`, and `VerifyUp` reports the route.
    pub(crate) async fn route(
        &self,
        table: &Resource,
        to: &Destination,
        via: &ResourceId,
    ) -> Flow<bool> {
        let change = format!("route {} {to}", table.id);
        let slot = self.state.slot_of(&table.id, &table.tags);
        let foreign = slot.and_then(|slot| self.state.foreign_route(slot, table, to));
        match table.route(to) {
            None => self.once(change, self.cloud.create_route(&table.id, to, via)).await?,
            Some(route) if route.target.as_ref() == Some(via) => {}
            Some(_) if foreign.is_some_and(|route| !self.state.may_replace(&route)) => {
                return Ok(false);
            }
            Some(_) => self.once(change, self.cloud.replace_route(&table.id, to, via)).await?,
        }
        Ok(true)
    }
}
