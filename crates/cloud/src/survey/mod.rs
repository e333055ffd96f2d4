//! What others have put into a VPC: how it is found, and how the part that may go is deleted.

mod balancer;
mod cluster;
mod endpoint;
mod function;
mod instance;
mod interface;
mod link;
mod network_acl;
mod scaling_group;
mod security_group;

use aws_sdk_ec2::types::Filter;
use futures::try_join;
use vpcward_model::{
    Kind, ResourceId,
    blocker::Thing,
    survey::{Interface, Survey},
};

use crate::{Cloud, Query, Result, query::filter};

const FABRIC: [Kind; 5] =
    [Kind::NatGateway, Kind::Subnet, Kind::RouteTable, Kind::InternetGateway, Kind::Vpc];

impl Cloud {
    /// Everything that is in a VPC or tied to it. Any failed read fails the whole survey: a
    /// partial one could pass for an empty VPC.
    pub async fn survey(&self, vpc: &ResourceId) -> Result<Survey> {
        self.look(vpc, true).await
    }

    /// A survey for polling. It passes over functions that are so idle that Lambda has taken their
    /// interfaces back, since finding those means listing every version in the region.
    pub async fn resurvey(&self, vpc: &ResourceId) -> Result<Survey> {
        self.look(vpc, false).await
    }

    async fn look(&self, vpc: &ResourceId, with_idle_functions: bool) -> Result<Survey> {
        let (
            mut resources,
            interfaces,
            clusters,
            balancers,
            target_groups,
            endpoints,
            groups,
            links,
            network_acls,
        ) = try_join!(
            Box::pin(self.list_all(&FABRIC, Query::Vpc(vpc))),
            Box::pin(self.interfaces(vpc)),
            Box::pin(self.clusters(vpc)),
            Box::pin(self.balancers(vpc)),
            Box::pin(self.target_groups(vpc)),
            Box::pin(self.endpoints(vpc)),
            Box::pin(self.security_groups(vpc)),
            Box::pin(self.links(vpc)),
            Box::pin(self.network_acls(vpc)),
        )?;
        resources.retain(|resource| !resource.life.is_over());
        let subnets = resources.iter().filter(|r| r.kind() == Kind::Subnet);
        let subnets: Vec<&ResourceId> = subnets.map(|subnet| &subnet.id).collect();
        let asks_lambda = with_idle_functions || interfaces.iter().any(Interface::is_lambdas);
        let (scaling_groups, instances, functions) = try_join!(
            Box::pin(self.scaling_groups(&subnets)),
            Box::pin(self.instances(vpc, &interfaces)),
            Box::pin(async {
                if asks_lambda { self.functions(vpc).await } else { Ok(Vec::new()) }
            }),
        )?;
        Ok(Survey {
            clusters,
            scaling_groups,
            instances,
            functions,
            balancers,
            target_groups,
            endpoints,
            interfaces,
            groups,
            links,
            network_acls,
            resources,
        })
    }

    /// Asks for one of a cluster's leftovers to be deleted. No other kind of thing can be.
    pub async fn delete_leftover(&self, kind: Thing, id: &ResourceId) -> Result<()> {
        match kind {
            Thing::Instance => self.terminate_instance(id).await,
            Thing::ClassicLoadBalancer => self.delete_classic_balancer(id).await,
            Thing::LoadBalancer => self.delete_balancer(id).await,
            Thing::TargetGroup => self.delete_target_group(id).await,
            Thing::Endpoint => self.delete_endpoint(id).await,
            Thing::Interface => self.delete_interface(id).await,
            Thing::SecurityGroup => self.delete_security_group(id).await,
            _ => Err(crate::CloudError::refused(
                "delete",
                &format!("a {kind} is never a leftover"),
                None,
                400,
            )),
        }
    }
}

fn in_vpc(vpc: &ResourceId) -> Filter {
    filter("vpc-id", [vpc.as_str()])
}

/// Keeps the items whose VPC, as `vpc_of` reads it, is this one.
fn only_in<T>(vpc: &ResourceId, mut items: Vec<T>, vpc_of: impl Fn(&T) -> Option<&str>) -> Vec<T> {
    items.retain(|item| vpc_of(item) == Some(vpc.as_str()));
    items
}
