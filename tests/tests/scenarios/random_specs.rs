//! From any spec to any other. What must stand is worked out here from the spec alone.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};
use vpcward_model::outputs::Outputs;
use vpcward_sim::Kind;
use vpcward_tests::World;

use crate::{FILE_SYSTEM, TRANSIT_GATEWAY, VPC, group_id, route, rules};

const CHANGES: usize = 4;

#[allow(clippy::struct_excessive_bools, reason = "they are independent choices")]
struct Wish {
    is_borrowed: bool,
    ipv6: bool,
    zones: Vec<&'static str>,
    is_private: bool,
    nat: &'static str,
    has_pods: bool,
    endpoints: Vec<&'static str>,
    is_mounted: bool,
    ports: Vec<u16>,
    routes: Vec<&'static str>,
}

fn some<T: Copy>(rng: &mut Rng, all: &[T]) -> Vec<T> {
    all.iter().copied().filter(|_| rng.bool()).collect()
}

impl Wish {
    /// Only what cannot be changed is taken over from `last`.
    fn after(last: Option<&Self>, rng: &mut Rng) -> Self {
        let is_borrowed = last.map_or_else(|| rng.u8(..3) == 0, |last| last.is_borrowed);
        let is_private = rng.u8(..4) == 0;
        let mut zones = vec!["euw1-az1", "euw1-az2", "euw1-az3"];
        rng.shuffle(&mut zones);
        zones.truncate(rng.usize(1..=3));
        Self {
            is_borrowed,
            ipv6: last.is_some_and(|last| last.ipv6) || (!is_borrowed && rng.u8(..4) == 0),
            zones,
            is_private,
            nat: ["none", "single", "per-zone", "regional"]
                [if is_private { 0 } else { rng.usize(..4) }],
            has_pods: rng.bool(),
            endpoints: some(rng, &["s3", "sts", "ecr.api"]),
            is_mounted: rng.bool(),
            ports: some(rng, &[22, 80, 443]),
            routes: some(rng, if is_borrowed { &ROUTES } else { &[] }),
        }
    }

    fn spec(&self) -> Value {
        let rules = self.ports.iter().map(|port| json!({"ports": port, "from": "self"}));
        let routes = self.routes.iter().map(|to| json!({"to": to, "via": TRANSIT_GATEWAY}));
        let mut spec = json!({
            "name": "blue", "ipv6": self.ipv6, "zones": self.zones, "nat": self.nat,
            "internetGateway": !self.is_private, "podSubnets": self.has_pods,
            "secondaryCidrs": Vec::from_iter(self.has_pods.then_some("100.64.0.0/16")),
            "endpoints": self.endpoints, "routes": Vec::from_iter(routes),
            "fileSystems": Vec::from_iter(self.is_mounted.then(|| json!({"id": FILE_SYSTEM}))),
        });
        if !self.ports.is_empty() {
            spec["securityGroups"] = json!({"app": {"ingress": Vec::from_iter(rules)}});
        }
        if self.is_borrowed {
            spec["vpc"] = VPC.into();
        }
        spec
    }

    fn counts(&self) -> BTreeMap<Kind, usize> {
        let (zones, own_vpc, open) = (self.zones.len(), !self.is_borrowed, !self.is_private);
        let inner = zones * (1 + usize::from(self.has_pods));
        let (gateways, addresses) = match self.nat {
            "none" => (0, 0),
            "single" => (1, 1),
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
            (Kind::RouteTable, inner + usize::from(open)),
            (Kind::NatGateway, gateways),
            (Kind::Address, addresses),
            (Kind::SecurityGroup, groups.iter().filter(|is_there| **is_there).count()),
            (Kind::VpcEndpoint, self.endpoints.len()),
        ];
        counts.into_iter().filter(|(_, count)| *count > 0).collect()
    }

    fn assert_granted(&self, world: &World, outputs: &Outputs) {
        world.assert_holds_exactly(outputs);
        let mut counts = BTreeMap::new();
        for item in world.sim.inventory().iter().filter(|item| item.tags.contains_key("vpcward:id"))
        {
            *counts.entry(item.kind).or_default() += 1;
        }
        assert_eq!(counts, self.counts());
        assert_eq!(
            world.all(Kind::MountTarget).len(),
            self.zones.len() * usize::from(self.is_mounted)
        );
        for endpoint in world.all(Kind::VpcEndpoint) {
            let count = |key: &str| endpoint.detail[key].as_array().unwrap().len();
            let places = (count("subnets"), count("route_tables"));
            assert!(
                [(self.zones.len(), 0), (0, counts[&Kind::RouteTable])].contains(&places),
                "{endpoint:?}"
            );
        }
        let blocks =
            world.item(&outputs.vpc_id).detail["blocks"].as_array().cloned().unwrap_or_default();
        let associated = blocks.iter().filter(|block| block["state"] == "associated");
        assert_eq!(associated.count(), usize::from(self.has_pods) + usize::from(self.ipv6));
        for (subnet, to) in outputs.subnets.iter().flat_map(|subnet| ROUTES.map(|to| (subnet, to)))
        {
            assert_eq!(
                route(world, &subnet.route_table_id, to).is_some(),
                self.routes.contains(&to)
            );
        }
        if !self.ports.is_empty() {
            let rules = rules(world, group_id(outputs, "app"));
            assert_eq!(
                rules.iter().filter(|rule| rule.starts_with("in")).count(),
                self.ports.len()
            );
            assert!(self.ports.iter().all(|port| rules.concat().contains(&format!("tcp {port} "))));
        }
    }
}

const ROUTES: [&str; 2] = ["10.30.0.0/16", "10.40.0.0/16"];

#[tokio::test(start_paused = true)]
async fn a_walk_through_random_specs_always_ends_with_exactly_the_last_ones_resources() {
    for seed in vpcward_tests::seeds(10) {
        let mut rng = Rng::with_seed(seed);
        let world = World::furnished();
        let mut last: Option<(Wish, Outputs)> = None;
        for _ in 0..CHANGES {
            let wish = Wish::after(last.as_ref().map(|(wish, _)| wish), &mut rng);
            eprintln!("seed {seed}: {}", wish.spec());
            let outputs = world.change(wish.spec()).await.unwrap();
            wish.assert_granted(&world, &outputs);
            for old in last.iter().flat_map(|(_, outputs)| &outputs.subnets) {
                let same = outputs
                    .subnets
                    .iter()
                    .find(|new| (new.role, &new.zone) == (old.role, &old.zone));
                assert!(
                    same.is_none_or(|new| (&new.id, new.cidr) == (&old.id, old.cidr)),
                    "{old:?}"
                );
            }
            last = Some((wish, outputs));
        }
        world.down("blue").await.unwrap();
        world.assert_empty().await;
    }
}
