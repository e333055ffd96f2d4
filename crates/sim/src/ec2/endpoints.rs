//! VPC endpoints: the gateway type, which is a route, and the interface type.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::filters::one;
use super::interfaces::{self, Interface};
use super::listing::Listing;
use super::route_tables::{RouteTable, same_vpc};
use super::routes::Route;
use super::subnets::Subnet;
use super::vpcs::Vpc;
use super::{prefix_lists, security_groups, tags, tokens};
use crate::agenda::Event;
use crate::cloud::Cloud;
use crate::error::{ApiError, ApiResult, within_quota};
use crate::inventory::Kind;
use crate::service::Action;
use crate::settings::seconds;
use crate::store::{Resource, Row, Tags, states};
use crate::wire::{Params, Xml};

pub(super) const ACTIONS: &[Action] = &[
    (
        "CreateVpcEndpoint",
        "VpcId ServiceName VpcEndpointType RouteTableId.N SubnetId.N SecurityGroupId.N \
         PrivateDnsEnabled ClientToken +tags",
        |cloud, params| {
            Ok(tokens::response(
                params,
                "vpcEndpoint",
                &tokens::once(cloud, params, create, render)?,
            ))
        },
    ),
    ("DescribeVpcEndpoints", "VpcEndpointId.N +filters +pages", |cloud, params| {
        LISTING.describe(cloud, params)
    }),
    ("DeleteVpcEndpoints", "VpcEndpointId.N", delete),
];

// The service sends these in lower case, although the API's model and the SDKs' enums capitalise.
states!(EndpointState { Pending = "pending", Available = "available", Deleting = "deleting", Deleted = "deleted" });
states!(EndpointType { Gateway = "Gateway", Interface = "Interface" });

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Endpoint {
    vpc: String,
    pub(crate) service: String,
    kind: EndpointType,
    state: EndpointState,
    private_dns: bool,
    route_tables: Vec<String>,
    subnets: Vec<String>,
    groups: Vec<String>,
    interfaces: Vec<String>,
    created: Timestamp,
}

impl Resource for Endpoint {
    const NOT_FOUND: &'static str = "InvalidVpcEndpointId.NotFound";

    fn vpc(&self) -> Option<&str> {
        Some(&self.vpc)
    }

    fn state(&self) -> &'static str {
        self.state.as_str()
    }

    fn counts(&self) -> bool {
        self.state != EndpointState::Deleted
    }
}

const LISTING: Listing<Endpoint> = Listing {
    ids: "VpcEndpointId",
    set: "vpcEndpointSet",
    // This call cuts a larger number down to 1000 instead of refusing it.
    max_page: Some(usize::MAX),
    fields: &[
        ("vpc-endpoint-id", |endpoint, _| one(&endpoint.id)),
        ("vpc-id", |endpoint, _| one(&endpoint.vpc)),
        ("service-name", |endpoint, _| one(&endpoint.service)),
        ("vpc-endpoint-state", |endpoint, _| one(endpoint.state())),
        ("vpc-endpoint-type", |endpoint, _| one(endpoint.kind.as_str())),
    ],
    render,
};

fn render(endpoint: &Row<Endpoint>, cloud: &Cloud) -> Xml {
    let tables =
        endpoint.route_tables.iter().filter(|id| cloud.store.get::<RouteTable>(id).is_some());
    Xml::new()
        .text("vpcEndpointId", &endpoint.id)
        .text("vpcEndpointType", endpoint.kind.as_str())
        .text("vpcId", &endpoint.vpc)
        .text("ownerId", cloud.account())
        .text("serviceName", &endpoint.service)
        .text("state", endpoint.state())
        .text("privateDnsEnabled", endpoint.private_dns)
        .text("requesterManaged", false)
        .time("creationTimestamp", endpoint.created)
        .items("routeTableIdSet", tables.map(Xml::value))
        .items("subnetIdSet", endpoint.subnets.iter().map(Xml::value))
        .items("networkInterfaceIdSet", endpoint.interfaces.iter().map(Xml::value))
        .append(&security_groups::render_set(cloud, &endpoint.groups))
        .tag_set(&endpoint.tags)
}

fn refuse(message: impl Into<String>) -> ApiError {
    ApiError::new("InvalidParameter", message)
}

pub(crate) fn create(cloud: &mut Cloud, params: &Params) -> ApiResult<Row<Endpoint>> {
    let is_gateway = params.choice("VpcEndpointType", &["Gateway", "Interface"])? == "Gateway";
    let tags = tags::specified(params, "vpc-endpoint")?;
    let service = params.required("ServiceName")?;
    let short_name = service
        .strip_prefix(&format!("com.amazonaws.{}.", cloud.region))
        .filter(|name| !name.is_empty());
    let Some(short_name) = short_name else {
        return Err(ApiError::new(
            "InvalidServiceName",
            format!("This region has no service '{service}'"),
        ));
    };
    let vpc = cloud.need::<Vpc>(params.required("VpcId")?)?;
    let data = Endpoint {
        vpc: vpc.id.clone(),
        service: service.to_owned(),
        kind: if is_gateway { EndpointType::Gateway } else { EndpointType::Interface },
        state: EndpointState::Pending,
        private_dns: params.flag("PrivateDnsEnabled")?.unwrap_or(!is_gateway),
        route_tables: Vec::new(),
        subnets: Vec::new(),
        groups: Vec::new(),
        interfaces: Vec::new(),
        created: cloud.now,
    };
    let mut endpoint = Row { id: cloud.new_id("vpce"), tags, data };
    let wait = if is_gateway {
        add_routes(cloud, params, &mut endpoint, short_name)?;
        seconds(5, 8)
    } else {
        add_interfaces(cloud, params, &mut endpoint, &vpc)?;
        seconds(90, 150)
    };
    cloud.schedule_within(&wait, Event::EndpointAvailable(endpoint.id.clone()));
    cloud.put(endpoint.clone());
    Ok(endpoint)
}

fn add_routes(
    cloud: &mut Cloud,
    params: &Params,
    endpoint: &mut Row<Endpoint>,
    service: &str,
) -> ApiResult<()> {
    let Some(prefix_list) = prefix_lists::of_service(service) else {
        return Err(refuse(format!("{} has no gateway endpoints", endpoint.service)));
    };
    if endpoint.private_dns
        || params.under("SubnetId").chain(params.under("SecurityGroupId")).next().is_some()
    {
        return Err(refuse("A gateway endpoint takes no subnets, security groups or private DNS"));
    }
    let used =
        cloud.count::<Endpoint>(|other| other.counts() && other.kind == EndpointType::Gateway);
    within_quota(used, cloud.settings.quotas.gateway_endpoints, "VpcEndpointLimitExceeded")?;
    let tables = params.list("RouteTableId").into_iter().map(|id| cloud.need::<RouteTable>(id));
    let tables = tables.collect::<ApiResult<Vec<_>>>()?;
    for table in &tables {
        same_vpc(table, &endpoint.vpc)?;
        if table.routes.iter().any(|route| route.destination == prefix_list) {
            return Err(ApiError::new(
                "RouteAlreadyExists",
                format!("{} has a route for {prefix_list}", table.id),
            ));
        }
    }
    for mut table in tables {
        table
            .routes
            .push(Route { destination: prefix_list.to_owned(), target: endpoint.id.clone() });
        endpoint.route_tables.push(table.id.clone());
        cloud.put(table);
    }
    Ok(())
}

fn add_interfaces(
    cloud: &mut Cloud,
    params: &Params,
    endpoint: &mut Row<Endpoint>,
    vpc: &Row<Vpc>,
) -> ApiResult<()> {
    if !params.list("RouteTableId").is_empty() {
        return Err(refuse("An interface endpoint takes no route tables"));
    }
    let is_sibling = |other: &Row<Endpoint>| {
        other.counts() && other.vpc == vpc.id && other.kind == endpoint.kind
    };
    within_quota(
        cloud.count(is_sibling),
        cloud.settings.quotas.interface_endpoints_per_vpc,
        "VpcEndpointLimitExceeded",
    )?;
    if endpoint.private_dns {
        if !(vpc.dns_support && vpc.dns_hostnames) {
            return Err(refuse(format!(
                "Private DNS needs both DNS attributes of {} to be on",
                vpc.id
            )));
        }
        if cloud.any(|other| {
            is_sibling(other) && other.private_dns && other.service == endpoint.service
        }) {
            return Err(refuse(format!(
                "{} has a conflicting DNS domain for {}",
                vpc.id, endpoint.service
            )));
        }
    }
    let subnets =
        subnets_by_zone(cloud, &vpc.id, &params.list("SubnetId"), "DuplicateSubnetsInSameZone")?;
    endpoint.groups = security_groups::resolve(cloud, &vpc.id, &params.list("SecurityGroupId"))?;
    let description = format!("VPC Endpoint Interface {}", endpoint.id);
    for card in
        interfaces::for_service(cloud, &subnets, &endpoint.id, "vpc_endpoint", None, &description)?
    {
        let card =
            cloud.create("eni", Tags::new(), Interface { groups: endpoint.groups.clone(), ..card });
        endpoint.subnets.push(card.data.subnet);
        endpoint.interfaces.push(card.id);
    }
    Ok(())
}

/// The subnets, which must be in the VPC. Two in one zone are refused with `code`.
pub(super) fn subnets_by_zone(
    cloud: &Cloud,
    vpc: &str,
    ids: &[&str],
    code: &str,
) -> ApiResult<Vec<Row<Subnet>>> {
    let mut zones = BTreeSet::new();
    let check = |id: &&str| match cloud.need::<Subnet>(id)? {
        subnet if subnet.vpc != vpc => Err(refuse(format!("{id} is not in {vpc}"))),
        subnet if zones.insert(subnet.zone_id.clone()) => Ok(subnet),
        subnet => Err(ApiError::new(code, format!("Two of the subnets are in {}", subnet.zone))),
    };
    ids.iter().map(check).collect()
}

pub(crate) fn become_available(cloud: &mut Cloud, id: &str) {
    cloud.update::<Endpoint>(id, |endpoint| {
        if endpoint.state == EndpointState::Pending {
            endpoint.state = EndpointState::Available;
        }
    });
}

/// Answers 200 whatever happens, and lists failures under a code spelt without `Id`.
fn delete(cloud: &mut Cloud, params: &Params) -> ApiResult<Xml> {
    let mut failures = Vec::new();
    for id in params.required_list("VpcEndpointId")? {
        match cloud.need::<Endpoint>(id) {
            Ok(mut endpoint)
                if matches!(endpoint.state, EndpointState::Pending | EndpointState::Available) =>
            {
                let wait = if endpoint.kind == EndpointType::Gateway {
                    seconds(5, 8)
                } else {
                    seconds(60, 240)
                };
                cloud.schedule_within(&wait, Event::EndpointDeleted(id.to_owned()));
                endpoint.state = EndpointState::Deleting;
                cloud.put(endpoint);
            }
            Ok(_) => {}
            Err(error) => {
                let error = Xml::new()
                    .text("code", "InvalidVpcEndpoint.NotFound")
                    .text("message", error.message);
                failures.push(Xml::new().text("resourceId", id).node("error", &error));
            }
        }
    }
    Ok(Xml::new().items("unsuccessful", failures))
}

pub(crate) fn finish_deleting(cloud: &mut Cloud, id: &str) {
    interfaces::release(cloud, id);
    for table in
        cloud.ids::<RouteTable>(|table| table.routes.iter().any(|route| route.target == id))
    {
        cloud.update::<RouteTable>(&table, |table| table.routes.retain(|route| route.target != id));
    }
    cloud.update::<Endpoint>(id, |endpoint| endpoint.state = EndpointState::Deleted);
    cloud.schedule(Duration::from_secs(30), Event::Forget(Kind::VpcEndpoint, id.to_owned()));
}
