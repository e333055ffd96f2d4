//! What sets a regional NAT gateway apart: no subnet, addresses by zone, and a table of its own.

use serde::{Deserialize, Serialize};

use super::addresses::Address;
use super::nat_addresses::{self, AddressStatus, ZoneAddress};
use super::nat_gateways::{self, NatGateway, NatState};
use super::route_tables::{self, RouteTable};
use super::vpcs::Vpc;
use super::{internet_gateways, zones};
use crate::cloud::Cloud;
use crate::error::{ApiError, ApiResult, within_quota};
use crate::store::{Resource, Row, Tags};
use crate::wire::{Params, Xml};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Regional {
    /// The table that AWS makes for the gateway. One that could not be built has none.
    pub(crate) route_table: Option<String>,
    pub(crate) addresses: Vec<ZoneAddress>,
}

impl Regional {
    pub(super) fn render(&self) -> Xml {
        Xml::new()
            .text("availabilityMode", "regional")
            .text("connectivityType", "public")
            .text("autoProvisionZones", "disabled")
            .text("autoScalingIps", "disabled")
            .optional("routeTableId", self.route_table.as_ref())
            .items("natGatewayAddressSet", self.addresses.iter().map(ZoneAddress::render))
    }
}

pub(super) fn create(cloud: &mut Cloud, params: &Params, tags: Tags) -> ApiResult<Row<NatGateway>> {
    let is_private = params.choice("ConnectivityType", &["public", "private"])? == "private";
    if is_private || params.get("SubnetId").or(params.get("AllocationId")).is_some() {
        return Err(ApiError::combination(
            "A regional NAT gateway is public, and takes no SubnetId or AllocationId",
        ));
    }
    let vpc = cloud.need::<Vpc>(params.required("VpcId")?)?;
    let offered = offered(cloud, params)?;
    let used = cloud.count_at::<NatGateway>(&vpc.id, |other| {
        other.counts() && other.regional.is_some() && other.vpc == vpc.id
    });
    within_quota(
        used,
        cloud.settings.quotas.regional_nat_gateways_per_vpc,
        "NatGatewayLimitExceeded",
    )?;

    let id = cloud.new_id("nat");
    let addresses = offered.iter().map(|(zone, address)| ZoneAddress::new(zone, address)).collect();
    let mut regional = Regional { route_table: None, addresses };
    let is_busy = offered.iter().any(|(_, address)| address.association.is_some());
    let failure = match internet_gateways::attached_to(cloud.store, &vpc.id).map(str::to_owned) {
        None => Some("Gateway.NotAttached"),
        Some(_) if is_busy => Some("Resource.AlreadyAssociated"),
        Some(internet) => {
            for address in &mut regional.addresses {
                address.take(cloud, &id);
            }
            regional.route_table =
                Some(route_tables::create_for_gateway(cloud, &vpc, &id, internet));
            None
        }
    };
    nat_gateways::schedule_outcome(cloud, &id, &vpc.id, failure);
    let mut data = NatGateway::pending(vpc.id, cloud.now);
    data.regional = Some(regional);
    let gateway = Row { id, tags, data };
    cloud.put(gateway.clone());
    Ok(gateway)
}

fn offered(cloud: &Cloud, params: &Params) -> ApiResult<Vec<(zones::Zone, Row<Address>)>> {
    let mut offered: Vec<(zones::Zone, Row<Address>)> = Vec::new();
    for entry in params.structures("AvailabilityZoneAddress") {
        let (zone, addresses) = nat_addresses::parse(cloud, &entry, &[])?;
        let repeats = |(other_zone, other): &(zones::Zone, Row<Address>)| {
            other_zone.id == zone.id || addresses.iter().any(|address| address.id == other.id)
        };
        if offered.iter().any(repeats) {
            return Err(ApiError::invalid("A zone or an address is given twice"));
        }
        offered.extend(addresses.into_iter().map(|address| (zone.clone(), address)));
    }
    if offered.is_empty() {
        return Err(ApiError::invalid(
            "The simulator has no automatic mode: give AvailabilityZoneAddress",
        ));
    }
    Ok(offered)
}

/// Brings the addresses and the table into line with the state that the gateway has just reached.
pub(super) fn follow_state(cloud: &mut Cloud, gateway: &mut NatGateway) {
    let state = gateway.state;
    let Some(regional) = &mut gateway.regional else { return };
    for address in &mut regional.addresses {
        match state {
            NatState::Pending => {}
            NatState::Available => address.succeed(cloud),
            NatState::Deleting => address.status = AddressStatus::Disassociating,
            NatState::Deleted => address.free(cloud),
            NatState::Failed => {
                address.status = AddressStatus::Failed;
                address.free(cloud);
            }
        }
    }
    if let (NatState::Failed | NatState::Deleted, Some(table)) = (state, &regional.route_table) {
        cloud.remove::<RouteTable>(table);
    }
}
