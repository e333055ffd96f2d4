//! EC2: a file for each type of resource, with its state, its actions and its XML.

pub(crate) mod addresses;
pub(crate) mod blocks;
pub(crate) mod egress_only_gateways;
pub(crate) mod endpoint_services;
mod endpoint_wiring;
pub(crate) mod endpoints;
mod filters;
pub(crate) mod instances;
pub(crate) mod interfaces;
pub(crate) mod internet_gateways;
mod listing;
pub(crate) mod nat_addresses;
pub(crate) mod nat_gateways;
pub(crate) mod network_acls;
pub(crate) mod peerings;
pub(crate) mod prefix_lists;
pub(crate) mod regional_nat;
pub(crate) mod route_tables;
mod route_targets;
pub(crate) mod routes;
pub(crate) mod rules;
pub(crate) mod security_groups;
pub(crate) mod subnet_blocks;
pub(crate) mod subnets;
pub(crate) mod tags;
pub(crate) mod tokens;
pub(crate) mod transit_attachments;
pub(crate) mod transit_gateways;
pub(crate) mod vpc_blocks;
pub(crate) mod vpcs;
pub(crate) mod vpn_gateways;
pub(crate) mod zones;

use crate::service::Action;

pub(crate) const ACTIONS: &[&[Action]] = &[
    addresses::ACTIONS,
    egress_only_gateways::ACTIONS,
    endpoint_services::ACTIONS,
    endpoints::ACTIONS,
    instances::ACTIONS,
    interfaces::ACTIONS,
    internet_gateways::ACTIONS,
    nat_addresses::ACTIONS,
    nat_gateways::ACTIONS,
    network_acls::ACTIONS,
    peerings::ACTIONS,
    prefix_lists::ACTIONS,
    route_tables::ACTIONS,
    routes::ACTIONS,
    rules::ACTIONS,
    security_groups::ACTIONS,
    subnet_blocks::ACTIONS,
    subnets::ACTIONS,
    tags::ACTIONS,
    transit_attachments::ACTIONS,
    transit_gateways::ACTIONS,
    vpc_blocks::ACTIONS,
    vpcs::ACTIONS,
    vpn_gateways::ACTIONS,
    zones::ACTIONS,
];
