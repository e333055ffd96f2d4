//! Specs by seed, and what must stand for each. That is worked out here, not by the planner.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value, json};
use vpcward_model::{ResourceId, outputs::Outputs, spec::Role};
use vpcward_sim::{Egress, Item, Kind};

use crate::{Sight, checks::named, watch::parts};

const TRANSIT_GATEWAY: &str = "tgw-0123456789abcdef0";
const POD_RANGE: &str = "100.64.0.0/16";
const PARTNER: &str = "192.0.2.0/24";

/// The choices in a spec of `blue`, in a furnished account.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
#[allow(clippy::struct_excessive_bools, reason = "they are independent choices")]
pub struct Wish {
    /// Whether it borrows the furnished VPC, and puts its rules into the furnished group too.
    pub is_borrowed: bool,
    /// Whether its single NAT gateway borrows the furnished address.
    pub borrows_address: bool,
    pub ipv6: bool,
    pub zones: Vec<&'static str>,
    pub is_private: bool,
    pub nat: &'static str,
    pub has_pods: bool,
    pub endpoints: Vec<&'static str>,
    pub is_mounted: bool,
    pub ports: Vec<u16>,
    /// Some of [`Wish::ROUTES`], if it is borrowed.
    pub routes: Vec<&'static str>,
    /// Whether it is repaired, and goes with its cluster, with nobody asking.
    pub is_unattended: bool,
}

type Verdict = Result<(), String>;

macro_rules! require {
    ($holds:expr, $($why:tt)+) => {{
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($why)+));
        }
    }};
}

fn some<T: Copy>(rng: &mut Rng, all: &[T]) -> Vec<T> {
    all.iter().copied().filter(|_| rng.bool()).collect()
}

impl Wish {
    /// The VPC, group and address that a wish may borrow.
    pub const LENT: [&str; 3] =
        ["vpc-0123456789abcdef0", "sg-0123456789abcdef0", "eipalloc-0123456789abcdef0"];

    /// What a wish may route to the furnished transit gateway.
    pub const ROUTES: [&str; 2] = ["10.30.0.0/16", "10.40.0.0/16"];

    /// Only what cannot be changed is taken over from `last`.
    pub fn after(last: Option<&Self>, rng: &mut Rng) -> Self {
        let is_borrowed = last.map_or_else(|| rng.u8(..3) == 0, |last| last.is_borrowed);
        let is_private = rng.u8(..4) == 0;
        let mut zones = vec!["euw1-az1", "euw1-az2", "euw1-az3"];
        rng.shuffle(&mut zones);
        zones.truncate(rng.usize(1..=3));
        Self {
            is_borrowed,
            borrows_address: false,
            ipv6: last.is_some_and(|last| last.ipv6) || (!is_borrowed && rng.u8(..4) == 0),
            zones,
            is_private,
            nat: ["none", "single", "per-zone", "regional"]
                [if is_private { 0 } else { rng.usize(..4) }],
            has_pods: rng.bool(),
            endpoints: some(rng, &["s3", "sts", "ecr.api"]),
            is_mounted: rng.bool(),
            ports: some(rng, &[22, 80, 443]),
            routes: some(rng, if is_borrowed { &Self::ROUTES } else { &[] }),
            is_unattended: rng.bool(),
        }
    }

    /// The spec.
    pub fn spec(&self) -> Value {
        let [vpc, group, address] = Self::LENT;
        let rules = |from: &str| {
            Vec::from_iter(self.ports.iter().map(|port| json!({"ports": port, "from": from})))
        };
        let routes = self.routes.iter().map(|to| json!({"to": to, "via": TRANSIT_GATEWAY}));
        let mounts = self.is_mounted.then(|| json!({"id": "fs-0123456789abcdef0"}));
        let mut spec = json!({
            "name": "blue", "ipv6": self.ipv6, "zones": self.zones, "nat": self.nat,
            "internetGateway": !self.is_private, "podSubnets": self.has_pods,
            "secondaryCidrs": Vec::from_iter(self.has_pods.then_some(POD_RANGE)),
            "endpoints": self.endpoints, "routes": Vec::from_iter(routes),
            "fileSystems": Vec::from_iter(mounts),
        });
        if !self.ports.is_empty() {
            spec["securityGroups"] = json!({"app": {"ingress": rules("self")}});
            if self.is_borrowed {
                spec["securityGroups"]["lent"] = json!({"id": group, "ingress": rules(PARTNER)});
            }
        }
        if self.is_borrowed {
            spec["vpc"] = vpc.into();
        }
        if self.is_unattended {
            spec["drift"] = "repair".into();
            spec["teardown"] = json!({"withCluster": true});
        }
        if self.borrows_address {
            spec["addresses"] = json!([address]);
        }
        spec
    }

    fn counts(&self) -> BTreeMap<Kind, usize> {
        let (zones, own_vpc, open) = (self.zones.len(), !self.is_borrowed, !self.is_private);
        let inner = zones * (1 + usize::from(self.has_pods));
        let (gateways, addresses) = match self.nat {
            "none" => (0, 0),
            "single" => (1, usize::from(!self.borrows_address)),
            "regional" => (1, zones),
            _ => (zones, zones),
        };
        let groups =
            [!self.ports.is_empty(), self.is_mounted, self.endpoints.iter().any(|e| *e != "s3")];
        let counts = [
            (Kind::Vpc, own_vpc.into()),
            (Kind::InternetGateway, (own_vpc && open).into()),
            (Kind::EgressOnlyGateway, (self.ipv6 && open).into()),
            (Kind::Subnet, inner + zones * usize::from(open)),
            // AWS makes a table for a regional gateway.
            (Kind::RouteTable, inner + usize::from(open) + usize::from(self.nat == "regional")),
            (Kind::NatGateway, gateways),
            (Kind::Address, addresses),
            (Kind::SecurityGroup, groups.iter().filter(|is_there| **is_there).count()),
            (Kind::VpcEndpoint, self.endpoints.len()),
            (Kind::MountTarget, zones * usize::from(self.is_mounted)),
        ];
        counts.into_iter().filter(|(_, count)| *count > 0).collect()
    }

    /// Whether all that was wished for works, and is what `outputs` names.
    pub fn is_granted(&self, outputs: &Outputs, sight: &Sight) -> Verdict {
        for id in named(outputs) {
            let state = &item(sight, id)?.state;
            require!(matches!(state.as_str(), "available" | "attached"), "{id} is {state}");
        }
        let roles = 1 + usize::from(self.has_pods) + usize::from(!self.is_private);
        let found =
            [outputs.subnets.len(), outputs.endpoint_ids.len(), outputs.mount_targets.len()];
        let zones = self.zones.len();
        let wanted = [zones * roles, self.endpoints.len(), zones * usize::from(self.is_mounted)];
        require!(found == wanted, "{found:?} subnets, endpoints and targets, not {wanted:?}");

        self.is_routed(outputs, sight)?;
        for id in outputs.endpoint_ids.values() {
            let endpoint = &item(sight, id)?.detail;
            let has = |key: &str, id: &ResourceId| list(&endpoint[key]).contains(&json!(id));
            let mut subnets = outputs.subnets.iter();
            let is_placed = if endpoint["kind"] == "Gateway" {
                subnets.all(|subnet| has("route_tables", &subnet.route_table_id))
            } else {
                subnets.filter(|subnet| has("subnets", &subnet.id)).count() == zones
            };
            require!(is_placed, "{id} is misplaced: {endpoint}");
        }
        for (name, id) in &outputs.security_group_ids {
            let ports = open_ports(item(sight, id)?, sight);
            let wanted = match name.as_str() {
                "endpoints" => &[443],
                "file-systems" => &[2049],
                _ => &self.ports[..],
            };
            require!(wanted.iter().all(|port| ports.contains(port)), "{name} admits {ports:?}");
        }
        Ok(())
    }

    fn is_routed(&self, outputs: &Outputs, sight: &Sight) -> Verdict {
        for subnet in &outputs.subnets {
            let (name, is_public) = (&subnet.name, subnet.role == Role::Public);
            let own = outputs.nat_gateways.iter().find(|nat| nat.zone_id == subnet.zone_id);
            let ipv4 = match (self.nat, own.or(outputs.nat_gateways.first())) {
                _ if is_public => Egress::Internet,
                ("none", _) => Egress::None,
                (_, None) => return Err(format!("{name} has no NAT gateway")),
                (_, Some(nat)) => Egress::Nat {
                    gateway: nat.id.to_string(),
                    zone_id: nat.zone_id.to_string(),
                    public_ip: nat.public_ip.clone(),
                },
            };
            let ipv6 = match &outputs.egress_only_gateway_id {
                _ if !self.ipv6 || self.is_private => Egress::None,
                _ if is_public => Egress::Internet,
                Some(gateway) => Egress::EgressOnly { gateway: gateway.to_string() },
                None => return Err(format!("{name} has no egress-only gateway")),
            };
            let (found, wanted) = (&sight.egress[subnet.id.as_str()], [ipv4, ipv6]);
            require!(*found == wanted, "{name} leads to {found:?}, not {wanted:?}");

            let routes = list(&item(sight, &subnet.route_table_id)?.detail["routes"]);
            for to in Self::ROUTES {
                let is_there =
                    routes.contains(&json!({"destination": to, "target": TRANSIT_GATEWAY}));
                require!(is_there == self.routes.contains(&to), "{name} has {routes:?}");
            }
        }
        Ok(())
    }

    /// Whether it is granted, and nothing else of ours stands.
    pub fn is_granted_exactly(&self, outputs: &Outputs, sight: &Sight) -> Verdict {
        self.is_granted(outputs, sight)?;
        let mut counts = BTreeMap::new();
        for item in sight.ours() {
            *counts.entry(item.kind).or_default() += 1;
        }
        require!(counts == self.counts(), "there are {counts:?}, not {:?}", self.counts());

        let blocks = parts(item(sight, &outputs.vpc_id)?).filter(|b| b["state"] != "disassociated");
        let (found, wanted) = (blocks.count(), usize::from(self.has_pods) + usize::from(self.ipv6));
        require!(found == wanted, "the VPC has {found} more ranges, not {wanted}");

        let app = outputs.security_group_ids.iter().filter(|(name, _)| name.as_str() == "app");
        let lent = self.is_borrowed.then(|| Self::LENT[1].into());
        for id in app.map(|(_, id)| id).chain(&lent) {
            let ports = open_ports(item(sight, id)?, sight);
            require!(ports == self.ports.iter().copied().collect(), "{id} admits {ports:?}");
        }
        for endpoint in sight.ours().filter(|item| item.kind == Kind::VpcEndpoint) {
            let subnets = list(&endpoint.detail["subnets"]).len();
            require!([0, self.zones.len()].contains(&subnets), "{endpoint:?} is misplaced");
        }
        Ok(())
    }
}

fn item<'a>(sight: &'a Sight, id: &ResourceId) -> Result<&'a Item, String> {
    sight.items.iter().find(|item| item.id == id.as_str()).ok_or_else(|| format!("{id} is absent"))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// The ports that rules of ours open in a group.
fn open_ports(group: &Item, sight: &Sight) -> BTreeSet<u16> {
    let ours = parts(group).filter(|rule| sight.ours.contains(rule["id"].as_str().unwrap()));
    let ingress = ours.map(|rule| &rule["data"]).filter(|rule| rule["egress"] == false);
    ingress.filter_map(|rule| rule["ports"][0].as_u64()?.try_into().ok()).collect()
}
