//! Elastic Load Balancing: what its two APIs have in common.

pub(crate) mod classic;
pub(crate) mod v2;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::agenda::Event;
use crate::cloud::Cloud;
use crate::ec2::interfaces::{self, Interface};
use crate::ec2::subnets::Subnet;
use crate::error::{ApiError, ApiResult};
use crate::store::{Resource, Row, Tags};
use crate::wire::paging::{Page, Paging};
use crate::wire::{Params, Xml};

const INVALID: &str = "ValidationError";
const PAGING: Paging =
    Paging { limit: "PageSize", most: 400, default: 400, token: "Marker", refusal: INVALID };

/// Where a balancer of any type stands.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Placement {
    vpc: String,
    subnets: Vec<String>,
    zones: Vec<String>,
    groups: Vec<String>,
    internet_facing: bool,
    created: Timestamp,
}

/// Where a new balancer is to stand.
pub(crate) struct Site<'a> {
    /// At least one, and one for each zone.
    pub(crate) subnets: &'a [Row<Subnet>],
    pub(crate) groups: Vec<String>,
    pub(crate) internet_facing: bool,
}

impl Placement {
    /// Puts an interface into each subnet. `label` is what follows `ELB ` in their description.
    fn occupy(cloud: &mut Cloud, site: Site, label: &str, kind: &str) -> ApiResult<Self> {
        // The interfaces of a network load balancer do not name the service as their requester.
        let requester = (kind == "interface").then_some("amazon-elb");
        let description = format!("ELB {label}");
        for card in interfaces::for_service(
            cloud,
            site.subnets,
            &description,
            kind,
            requester,
            &description,
        )? {
            let public_ip = site.internet_facing.then(|| cloud.new_public_ip());
            cloud.create(
                "eni",
                Tags::new(),
                Interface { groups: site.groups.clone(), public_ip, ..card },
            );
        }
        Ok(Self {
            vpc: site.subnets[0].vpc.clone(),
            subnets: site.subnets.iter().map(|subnet| subnet.id.clone()).collect(),
            zones: site.subnets.iter().map(|subnet| subnet.zone.clone()).collect(),
            groups: site.groups,
            internet_facing: site.internet_facing,
            created: cloud.now,
        })
    }

    fn render(&self, name: &str, cloud: &Cloud) -> Xml {
        Xml::new()
            .text("LoadBalancerName", name)
            .text("DNSName", format!("{name}.{}.elb.example", cloud.region))
            .text("Scheme", if self.internet_facing { "internet-facing" } else { "internal" })
            .time("CreatedTime", self.created)
            .members("SecurityGroups", self.groups.iter().map(Xml::value))
    }
}

/// A deleted balancer is unlisted at once. Its interfaces go on holding their subnets, their
/// groups and the internet gateway, with nothing left to say when they will stop.
fn leave_interfaces_behind(cloud: &mut Cloud, label: &str) {
    let event = Event::InterfacesReleased(format!("ELB {label}"));
    cloud.schedule_within(&cloud.settings.balancer_interface_linger, event);
}

/// The resources that `keys` name, all of which must exist, or else a page of all.
fn select<'a, T: Resource>(
    cloud: &'a Cloud,
    params: &Params,
    keys: &[&str],
    key: fn(&Row<T>) -> &str,
) -> ApiResult<Page<'a, T>> {
    let all = cloud.all_seen::<T>();
    if keys.is_empty() {
        return PAGING.page(cloud.settings, params, all);
    }
    at_most_twenty(keys)?;
    let find = |wanted: &&str| {
        all.iter().copied().find(|row| key(row) == *wanted).ok_or_else(|| T::not_found(wanted))
    };
    Ok(Page { rows: keys.iter().map(find).collect::<ApiResult<_>>()?, next: None })
}

fn at_most_twenty(keys: &[&str]) -> ApiResult<()> {
    if !(1..=20).contains(&keys.len()) {
        return Err(ApiError::new(INVALID, "Name from 1 to 20 resources"));
    }
    Ok(())
}

/// Answers `DescribeTags`, which one unknown resource fails as a whole.
fn describe_tags<'a>(
    keys: &[&str],
    element: &str,
    tags: impl Fn(&str) -> ApiResult<&'a Tags>,
) -> ApiResult<Xml> {
    at_most_twenty(keys)?;
    let describe = |key: &&str| {
        let tags =
            tags(key)?.iter().map(|(key, value)| Xml::new().text("Key", key).text("Value", value));
        Ok(Xml::new().text(element, key).members("Tags", tags))
    };
    Ok(Xml::new()
        .members("TagDescriptions", keys.iter().map(describe).collect::<ApiResult<Vec<_>>>()?))
}
