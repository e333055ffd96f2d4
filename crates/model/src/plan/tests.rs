use serde_json::{Value, json};

use super::*;

fn us_east_1() -> Vec<Zone> {
    let zones = [
        ("use1-az6", "us-east-1a"),
        ("use1-az3", "us-east-1b"),
        ("use1-az1", "us-east-1c"),
        ("use1-az4", "us-east-1d"),
        ("use1-az2", "us-east-1e"),
        ("use1-az5", "us-east-1f"),
        ("use1-atl1-az1", "us-east-1-atl-1a"),
    ];
    let zone = |(id, name): (&str, &str)| Zone {
        id: id.into(),
        name: name.to_owned(),
        is_regular: !name.contains("atl"),
        is_available: true,
    };
    zones.map(zone).to_vec()
}

fn replan(mut json: Value, zones: &[Zone], old: Option<&Plan>) -> Result<Plan, Error> {
    json["name"] = "blue".into();
    let mut occupied = old.map(Plan::slots).unwrap_or_default();
    occupied.extend(old.iter().flat_map(|plan| &plan.retiring).map(Subnet::slot));
    let records = BTreeMap::new();
    let existing = old.map(|plan| Existing { plan, occupied: &occupied, records: &records });
    Plan::new(&Spec::from_json(&json)?, &Site::bare(zones), existing)
}

fn plan(json: Value) -> Plan {
    replan(json, &us_east_1(), None).unwrap()
}

fn refusal(json: Value, old: Option<&Plan>) -> String {
    replan(json, &us_east_1(), old).unwrap_err().message
}

fn layout(plan: &Plan) -> Vec<String> {
    plan.subnets.iter().map(|subnet| format!("{} {}", subnet.name, subnet.cidr)).collect()
}

#[test]
fn zones_are_chosen_by_id_without_local_zones_or_those_that_eks_refuses() {
    assert_eq!(
        layout(&plan(json!({}))),
        [
            "public-use1-az1 10.0.252.0/22",
            "private-use1-az1 10.0.0.0/19",
            "public-use1-az2 10.0.248.0/22",
            "private-use1-az2 10.0.32.0/19",
            "public-use1-az4 10.0.244.0/22",
            "private-use1-az4 10.0.64.0/19",
        ]
    );
}

#[test]
fn a_small_region_lowers_the_default_count_but_not_a_stated_one() {
    let two = &us_east_1()[..3];
    assert_eq!(replan(json!({}), two, None).unwrap().zones().len(), 2);
    let error = replan(json!({"zones": 3}), two, None).unwrap_err();
    assert!(error.message.starts_with("`zones` cannot be 3: expected at most 2"));
}

#[test]
fn named_zones_that_cannot_serve_are_refused_with_the_choices() {
    for (zone, why) in [
        ("us-east-1b", "EKS refuses"),
        ("us-east-1-atl-1a", "Local Zone"),
        ("eu-west-1a", "no such zone"),
    ] {
        let message = refusal(json!({"zones": [zone]}), None);
        assert!(message.contains(why) && message.contains("us-east-1c (use1-az1)"), "{message}");
    }
    assert!(refusal(json!({"zones": ["use1-az1", "us-east-1c"]}), None).contains("same zone"));
}

#[test]
fn an_impaired_zone_is_not_chosen_but_is_kept() {
    let mut zones = us_east_1();
    zones[2].is_available = false;
    let fresh = replan(json!({"zones": 1}), &zones, None).unwrap();
    assert_eq!(fresh.zones(), ["use1-az2".into()]);
    let old = plan(json!({"zones": 1}));
    assert_eq!(replan(json!({"zones": 1}), &zones, Some(&old)).unwrap(), old);
}

#[test]
fn every_size_of_range_is_carved_without_overlap_or_refused() {
    for prefix in 16..=28 {
        for zones in 1..=5 {
            let json = json!({"cidr": format!("10.0.0.0/{prefix}"), "zones": zones});
            match replan(json, &us_east_1(), None) {
                Ok(plan) => {
                    for (index, subnet) in plan.subnets.iter().enumerate() {
                        assert!(plan.cidr.contains(&subnet.cidr) && subnet.cidr.prefix_len() <= 28);
                        assert!(
                            !plan.subnets[..index].iter().any(|s| overlap(s.cidr, subnet.cidr))
                        );
                    }
                }
                Err(error) => assert!(prefix > 24 && error.message.contains("no /28 left")),
            }
        }
    }
}

#[test]
fn adding_and_removing_zones_renumbers_nothing() {
    let old = plan(json!({"zones": ["use1-az5", "use1-az6"]}));
    let grown = replan(json!({"zones": 4}), &us_east_1(), Some(&old)).unwrap();
    assert_eq!(layout(&grown)[..4], layout(&old));

    let swapped = replan(json!({"zones": ["use1-az6", "use1-az1"]}), &us_east_1(), Some(&old));
    let swapped = swapped.unwrap();
    assert_eq!(layout(&swapped)[..2], layout(&old)[2..]);
    assert_eq!(layout(&swapped)[3], "private-use1-az1 10.0.64.0/19");
    assert_eq!(swapped.retiring, old.subnets[..2]);
    assert_eq!(swapped.removals(&old.slots()).len(), 5);
}

#[test]
fn explicit_subnets_are_honoured_and_the_rest_carved_around_them() {
    let subnets = json!([
        {"zone": "us-east-1a", "role": "private"},
        {"zone": "us-east-1a", "role": "private", "cidr": "10.0.1.0/24"},
        {"zone": "use1-az6", "role": "public", "name": "edge"},
    ]);
    let old = plan(json!({"subnets": subnets}));
    let expected =
        ["private-use1-az6 10.0.32.0/19", "private-use1-az6-2 10.0.1.0/24", "edge 10.0.252.0/22"];
    assert_eq!(layout(&old), expected);

    let reordered = json!({"subnets": [subnets[2], subnets[1], subnets[0]]});
    let mut again = layout(&replan(reordered, &us_east_1(), Some(&old)).unwrap());
    again.reverse();
    assert_eq!(again, expected);
}

#[test]
fn impossible_changes_are_refused_by_name() {
    let subnet =
        |name, cidr| json!({"name": name, "zone": "use1-az1", "role": "public", "cidr": cidr});
    let old = plan(json!({"subnets": [subnet("a", "10.0.0.0/24")]}));
    let refusal = |json| refusal(json, Some(&old));
    assert!(refusal(json!({"cidr": "10.1.0.0/16"})).contains("range cannot be changed"));
    assert!(refusal(json!({"subnets": [subnet("a", "10.0.1.0/24")]})).contains("can be changed"));
    assert!(
        refusal(json!({"subnets": [subnet("b", "10.0.0.0/23")]})).contains("existing subnet a")
    );
}

#[test]
fn nat_modes_decide_the_gateways_and_who_routes_what() {
    assert_eq!(plan(json!({})).gateways.len(), 3);
    assert_eq!(plan(json!({"nat": "none"})).gateways, []);

    let single = plan(json!({"nat": "single"}));
    let routed = |zone: &str| single.routed_by(&zone.into()).count();
    assert_eq!([routed("use1-az1"), routed("use1-az2"), routed("use1-az4")], [4, 1, 1]);
    assert_eq!(single.egress(&single.subnets[5]), Some(Slot::NatGateway("use1-az1".into())));
}

#[test]
fn a_single_gateway_stays_where_it_stands() {
    let old = plan(json!({"nat": "single", "zones": ["use1-az5"]}));
    let json = json!({"nat": "single", "zones": ["use1-az1", "use1-az5"]});
    assert_eq!(replan(json, &us_east_1(), Some(&old)).unwrap().gateways, old.gateways);
}

#[test]
fn a_private_subnet_needs_a_public_one_for_its_gateway() {
    let json = json!({"subnets": [{"zone": "use1-az1", "role": "private"}]});
    assert!(refusal(json, None).contains("no public one for a NAT gateway"));
}

#[test]
fn a_private_network_has_no_gateways_and_a_table_for_each_subnet() {
    let slots = plan(json!({"internetGateway": false, "zones": 1})).slots();
    assert_eq!(
        json!(slots),
        json!(["subnet/private-use1-az1", "route-table/private-use1-az1", "vpc"])
    );
}
