//! Classic load balancers, which are known by name.

use serde::{Deserialize, Serialize};

use super::{Placement, Site, describe_tags, leave_interfaces_behind, select};
use crate::cloud::Cloud;
use crate::error::ApiResult;
use crate::service::Action;
use crate::store::{Resource, Row, Tags};
use crate::wire::{Params, Xml};

pub(crate) const ACTIONS: &[Action] = &[
    ("DescribeLoadBalancers", "LoadBalancerNames.member.N PageSize Marker", describe),
    ("DescribeTags", "LoadBalancerNames.member.N", |cloud, params| {
        let tags = |name: &str| Ok(&cloud.seen::<ClassicBalancer>(name)?.tags);
        describe_tags(&params.list("LoadBalancerNames.member"), "LoadBalancerName", tags)
    }),
    ("DeleteLoadBalancer", "LoadBalancerName", delete),
];

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ClassicBalancer {
    placement: Placement,
}

impl Resource for ClassicBalancer {
    const NOT_FOUND: &'static str = "LoadBalancerNotFound";

    fn vpc(&self) -> Option<&str> {
        Some(&self.placement.vpc)
    }
}

pub(crate) fn add(cloud: &mut Cloud, name: &str, site: Site, tags: Tags) -> ApiResult<()> {
    let placement = Placement::occupy(cloud, site, name, "interface")?;
    cloud.put(Row { id: name.to_owned(), tags, data: ClassicBalancer { placement } });
    Ok(())
}

fn describe(cloud: &mut Cloud, params: &Params) -> ApiResult<Xml> {
    let page = select::<ClassicBalancer>(
        cloud,
        params,
        &params.list("LoadBalancerNames.member"),
        |row| &row.id,
    )?;
    let balancers = page.rows.into_iter().map(|balancer| {
        let placement = &balancer.placement;
        placement
            .render(&balancer.id, cloud)
            .text("VPCId", &placement.vpc)
            .members("Subnets", placement.subnets.iter().map(Xml::value))
            .members("AvailabilityZones", placement.zones.iter().map(Xml::value))
    });
    Ok(Xml::new().members("LoadBalancerDescriptions", balancers).optional("NextMarker", page.next))
}

/// Deleting what does not exist succeeds.
fn delete(cloud: &mut Cloud, params: &Params) -> ApiResult<Xml> {
    let name = params.required("LoadBalancerName")?;
    if cloud.store.get::<ClassicBalancer>(name).is_some() {
        cloud.remove::<ClassicBalancer>(name);
        leave_interfaces_behind(cloud, name);
    }
    Ok(Xml::new())
}
