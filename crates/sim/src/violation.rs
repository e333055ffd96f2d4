//! Notices requests that a careful client never sends, whatever AWS then makes of them.

use jiff::Timestamp;

use crate::ec2::internet_gateways;
use crate::ec2::nat_gateways::{NatGateway, NatState};
use crate::ec2::subnets::Subnet;
use crate::ec2::vpcs::Vpc;
use crate::store::{Resource, Store};
use crate::wire::{Params, Request};

/// A request that was wrong, given the true state when it arrived.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Violation {
    /// An address was offered to a NAT gateway while another live one had it.
    AddressOfferedTwice {
        /// When the request arrived.
        at: Timestamp,
        /// The address.
        allocation_id: String,
        /// The gateway that had it.
        holder: String,
    },
    /// A route was asked for towards a NAT gateway that was not available.
    RouteToUnavailableGateway {
        /// When the request arrived.
        at: Timestamp,
        /// The gateway.
        gateway: String,
        /// Its state, or `absent`.
        state: String,
    },
    /// A public NAT gateway was asked for in a VPC with no internet gateway attached.
    NatWithoutInternetGateway {
        /// When the request arrived.
        at: Timestamp,
        /// The VPC.
        vpc: String,
    },
}

pub(crate) fn find(store: &Store, request: &Request, at: Timestamp) -> Vec<Violation> {
    let params = &request.params;
    match request.action.as_str() {
        // A replay asks for nothing new.
        "CreateNatGateway" if !store.tokens.knows::<NatGateway>(params, at) => {
            let mut found = addresses_taken(store, params, at);
            found.extend(no_way_out(store, params, at));
            found
        }
        "AssociateNatGatewayAddress" => addresses_taken(store, params, at),
        "CreateRoute" | "ReplaceRoute" => Vec::from_iter(target_not_ready(store, params, at)),
        _ => Vec::new(),
    }
}

fn addresses_taken(store: &Store, params: &Params, at: Timestamp) -> Vec<Violation> {
    let offered = params.all().iter().filter(|(name, _)| name.contains("AllocationId"));
    let taken = offered.filter_map(|(_, address)| {
        let holder = store.linked::<NatGateway>(address).find(|gateway| {
            gateway.counts()
                && gateway.lists_address(address)
                && params.get("NatGatewayId") != Some(&gateway.id)
        })?;
        Some(Violation::AddressOfferedTwice {
            at,
            allocation_id: address.clone(),
            holder: holder.id.clone(),
        })
    });
    taken.collect()
}

fn no_way_out(store: &Store, params: &Params, at: Timestamp) -> Option<Violation> {
    let vpc = match params.get("SubnetId") {
        Some(subnet) => &store.get::<Subnet>(subnet)?.vpc,
        None => &store.get::<Vpc>(params.get("VpcId")?)?.id,
    };
    let public = params.get("ConnectivityType") != Some("private");
    (public && internet_gateways::attached_to(store, vpc).is_none())
        .then(|| Violation::NatWithoutInternetGateway { at, vpc: vpc.clone() })
}

fn target_not_ready(store: &Store, params: &Params, at: Timestamp) -> Option<Violation> {
    let gateway = params.get("NatGatewayId")?;
    let state = store.get::<NatGateway>(gateway).map(|gateway| gateway.state);
    (state != Some(NatState::Available)).then(|| Violation::RouteToUnavailableGateway {
        at,
        gateway: gateway.to_owned(),
        state: state.map_or("absent", NatState::as_str).to_owned(),
    })
}
