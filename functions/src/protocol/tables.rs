//! Handles what can block the deletion of one of our route tables once our subnets are gone.

use vpcward_cloud::CloudError;
use vpcward_model::{
    Kind, ResourceId,
    record::{Action, AttemptState, Line},
    resource::{Association, RouteTable, Thing},
};

use crate::{Flow, Halt, Run, flow::or_gone};

impl Run<'_> {
    /// A main route table is deleted only with its VPC, so this leaves it for that, if we own the VPC.
    pub(super) async fn leave_main_table(&self, id: &ResourceId, table: &RouteTable) -> Flow<()> {
        if self.state.run.action != Action::Down || self.plan().borrows_vpc() {
            let reason = "somebody has made it the VPC's main route table. Make another the main \
                          one, in the VPC console or with ReplaceRouteTableAssociation";
            return Err(self.give_up(Line::ours(Thing::RouteTable, id), reason).await);
        }
        // AWS does not document whether a route blocks the deletion of its internet gateway.
        for route in &table.routes {
            if route.target.as_ref().is_some_and(|target| target.is_a("igw")) {
                if_allowed(self.cloud.delete_route(id, &route.destination).await)?;
            }
        }
        // An association that would block the route table's deletion also blocks the VPC's.
        Box::pin(self.loosen(table)).await
    }

    /// Records the remaining route tables as deleted with our VPC, whose deletion AWS has accepted.
    pub(crate) async fn bury_tables(&self) -> Flow<()> {
        for record in self.records(Kind::RouteTable) {
            let mut buried = record.clone();
            for attempt in &record.attempts {
                if let AttemptState::Made { resource, .. } = &attempt.state {
                    buried.request_delete(&attempt.id, self.now());
                    buried.set(&attempt.id, AttemptState::Deleting { resource: resource.clone() });
                }
            }
            if buried != *record {
                self.lease.put_slot(&buried).await?;
            }
        }
        Ok(())
    }

    /// Removes the associations of a route table that carry nobody's traffic.
    pub(super) async fn loosen(&self, table: &RouteTable) -> Flow<()> {
        for association in &table.associations {
            if self.is_idle(association).await? {
                tracing::info!(resource = %association.id, "disassociating a route table");
                if_allowed(self.cloud.disassociate(&association.id).await)?;
            }
        }
        Ok(())
    }

    async fn is_idle(&self, association: &Association) -> Flow<bool> {
        Ok(match &association.subnet {
            // A gateway association. If the VPC stays, somebody's inbound traffic depends on it.
            None => self.state.run.action == Action::Down && !self.plan().borrows_vpc(),
            Some(subnet) if self.state.has_recorded(subnet) => !self.is_undeleted(subnet),
            // Somebody else's subnet may be unlisted only because it is new.
            Some(subnet) => {
                self.cloud.find(Kind::Subnet, subnet).await?.is_none()
                    && self.has_lasted(Thing::Subnet, 1).await
            }
        })
    }
}

/// Ignores a refusal of a call that only prepares a deletion, since the deletion may still succeed.
fn if_allowed(result: Result<(), CloudError>) -> Flow<()> {
    use vpcward_cloud::Class::{Denied, Rejected};
    match or_gone(result) {
        Err(error) if matches!(error.class, Denied | Rejected) => {
            tracing::warn!(%error, "a call that prepares a deletion was refused");
            Ok(())
        }
        other => other.map_err(Halt::from),
    }
}
