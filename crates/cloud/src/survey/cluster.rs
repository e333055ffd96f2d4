//! EKS clusters.

use aws_sdk_eks::types::ClusterStatus;
use vpcward_model::{ResourceId, survey::Cluster};

use crate::{Cloud, Result, error::During, resource::ids};

impl Cloud {
    /// The clusters in a VPC, whatever their names. EKS cannot list by VPC.
    pub(super) async fn clusters(&self, vpc: &ResourceId) -> Result<Vec<Cluster>> {
        let eks = aws_sdk_eks::Client::new(&self.config);
        let names = eks.list_clusters().into_paginator().items().send();
        let mut clusters = Vec::new();
        for name in names.try_collect().await.during("eks:ListClusters")? {
            let reply = eks.describe_cluster().name(&name).send().await;
            let cluster = reply.unless_gone("eks:DescribeCluster")?.and_then(|reply| reply.cluster);
            let Some(cluster) = cluster else { continue };
            let network =
                cluster.resources_vpc_config().filter(|c| c.vpc_id() == Some(vpc.as_str()));
            let Some(network) = network else { continue };

            let profiles = eks.list_fargate_profiles().cluster_name(&name).into_paginator().items();
            let profiles =
                profiles.send().try_collect().await.unless_gone("eks:ListFargateProfiles")?;
            clusters.push(Cluster {
                name,
                is_deleting: cluster.status() == Some(&ClusterStatus::Deleting),
                is_protected: cluster.deletion_protection() == Some(true),
                subnets: ids(network.subnet_ids()),
                fargate_profiles: profiles.unwrap_or_default(),
            });
        }
        Ok(clusters)
    }
}
