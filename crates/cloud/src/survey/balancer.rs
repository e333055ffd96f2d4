//! Load balancers of both generations, and target groups.

use aws_sdk_elasticloadbalancing as classic;
use aws_sdk_elasticloadbalancingv2 as v2;
use vpcward_model::{
    ResourceId,
    survey::{Balancer, TargetGroup},
    tags::Tags,
};

use super::only_in;
use crate::{
    Cloud, CloudError, Result,
    error::During,
    resource::{id, ids},
    tags,
};

const DESCRIBE: &str = "elasticloadbalancing:DescribeLoadBalancers";
const DESCRIBE_TAGS: &str = "elasticloadbalancing:DescribeTags";
const DELETE: &str = "elasticloadbalancing:DeleteLoadBalancer";

// Neither API lists by VPC. Tags are read one resource at a time, because a batch fails whole if
// one of its members has just been deleted.
impl Cloud {
    /// The load balancers in a VPC.
    pub async fn balancers(&self, vpc: &ResourceId) -> Result<Vec<Balancer>> {
        let (classic, v2) =
            futures::try_join!(self.classic_balancers(vpc), self.v2_balancers(vpc))?;
        Ok([classic, v2].concat())
    }

    async fn classic_balancers(&self, vpc: &ResourceId) -> Result<Vec<Balancer>> {
        let elb = classic::Client::new(&self.config);
        let pages = elb.describe_load_balancers().into_paginator().items().send();
        let mut balancers = Vec::new();
        for listed in only_in(vpc, pages.try_collect().await.during(DESCRIBE)?, |b| b.vpc_id()) {
            let name = listed.load_balancer_name().ok_or(CloudError::incomplete(DESCRIBE))?;
            let reply = elb.describe_tags().load_balancer_names(name).send().await;
            let Some(reply) = reply.unless_gone(DESCRIBE_TAGS)? else { continue };
            let pairs =
                reply.tag_descriptions().iter().flat_map(classic::types::TagDescription::tags);
            balancers.push(Balancer {
                id: name.into(),
                name: name.to_owned(),
                is_classic: true,
                is_protected: false,
                subnets: ids(listed.subnets()),
                tags: tags::collect(pairs.map(|tag| (Some(tag.key()), tag.value()))),
            });
        }
        Ok(balancers)
    }

    async fn v2_balancers(&self, vpc: &ResourceId) -> Result<Vec<Balancer>> {
        let elb = v2::Client::new(&self.config);
        let pages = elb.describe_load_balancers().into_paginator().items().send();
        let mut balancers = Vec::new();
        for listed in only_in(vpc, pages.try_collect().await.during(DESCRIBE)?, |b| b.vpc_id()) {
            let arn = listed.load_balancer_arn().ok_or(CloudError::incomplete(DESCRIBE))?;
            let Some(tags) = v2_tags(&elb, arn).await? else { continue };
            let reply = elb.describe_load_balancer_attributes().load_balancer_arn(arn).send().await;
            let reply = reply.unless_gone("elasticloadbalancing:DescribeLoadBalancerAttributes")?;
            let Some(reply) = reply else { continue };
            balancers.push(Balancer {
                id: arn.into(),
                name: listed.load_balancer_name().unwrap_or_default().to_owned(),
                is_classic: false,
                is_protected: reply.attributes().iter().any(|attribute| {
                    (attribute.key(), attribute.value())
                        == (Some("deletion_protection.enabled"), Some("true"))
                }),
                subnets: listed
                    .availability_zones()
                    .iter()
                    .filter_map(|z| id(z.subnet_id()))
                    .collect(),
                tags,
            });
        }
        Ok(balancers)
    }

    /// The target groups of a VPC.
    pub async fn target_groups(&self, vpc: &ResourceId) -> Result<Vec<TargetGroup>> {
        const ACTION: &str = "elasticloadbalancing:DescribeTargetGroups";
        let elb = v2::Client::new(&self.config);
        let pages = elb.describe_target_groups().into_paginator().items().send();
        let mut groups = Vec::new();
        for listed in only_in(vpc, pages.try_collect().await.during(ACTION)?, |g| g.vpc_id()) {
            let arn = listed.target_group_arn().ok_or(CloudError::incomplete(ACTION))?;
            let name = listed.target_group_name().unwrap_or_default().to_owned();
            groups.extend(v2_tags(&elb, arn).await?.map(|tags| TargetGroup {
                arn: arn.into(),
                name,
                tags,
            }));
        }
        Ok(groups)
    }

    pub(super) async fn delete_classic_balancer(&self, name: &ResourceId) -> Result<()> {
        let call = classic::Client::new(&self.config).delete_load_balancer();
        call.load_balancer_name(name.as_str()).send().await.done(DELETE)
    }

    pub(super) async fn delete_balancer(&self, arn: &ResourceId) -> Result<()> {
        let call = v2::Client::new(&self.config).delete_load_balancer();
        call.load_balancer_arn(arn.as_str()).send().await.done(DELETE)
    }

    pub(super) async fn delete_target_group(&self, arn: &ResourceId) -> Result<()> {
        let call = v2::Client::new(&self.config).delete_target_group();
        call.target_group_arn(arn.as_str())
            .send()
            .await
            .done("elasticloadbalancing:DeleteTargetGroup")
    }
}

/// `None` if the resource has gone since it was listed.
async fn v2_tags(elb: &v2::Client, arn: &str) -> Result<Option<Tags>> {
    let reply = elb.describe_tags().resource_arns(arn).send().await.unless_gone(DESCRIBE_TAGS)?;
    Ok(reply.map(|reply| {
        let pairs = reply.tag_descriptions().iter().flat_map(v2::types::TagDescription::tags);
        tags::collect(pairs.map(|tag| (tag.key(), tag.value())))
    }))
}
