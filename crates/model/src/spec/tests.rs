use serde_json::{Value, json};

use super::*;
use crate::ErrorKind;

fn refusal(mut json: Value) -> String {
    json.as_object_mut().unwrap().entry("name").or_insert("blue".into());
    let error = Spec::from_json(&json).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Invalid);
    error.message
}

#[test]
fn a_name_is_all_that_a_spec_needs() {
    let spec = Spec::from_json(&json!({"name": "blue"})).unwrap();
    assert_eq!(spec, Spec::named("blue".parse().unwrap()));
    assert_eq!(spec.cidr.to_string(), "10.0.0.0/16");
    assert_eq!(spec.nat_mode(), NatMode::PerZone);
    assert_eq!(spec.cluster().as_str(), "blue");
}

#[test]
fn a_spec_reads_back_from_its_own_json() {
    let json = json!({
        "version": 1, "name": "blue", "account": "012345678901", "region": "eu-west-1",
        "cidr": "10.1.0.0/20", "nat": "none", "internetGateway": false, "cluster": "c",
        "subnets": [{"name": "a", "zone": "euw1-az1", "role": "private", "cidr": "10.1.0.0/24"}],
        "tags": {"team": "net"}, "protect": true,
        "teardown": {"instances": "terminate", "capa": "wait"},
    });
    assert_eq!(json!(Spec::from_json(&json).unwrap()), json);
}

#[test]
fn unquoted_whole_numbers_and_booleans_are_tag_text() {
    let spec = Spec::from_json(&json!({"name": "a", "tags": {"n": 1, "b": true}})).unwrap();
    assert_eq!(json!(spec.tags), json!({"n": "1", "b": "true"}));
}

#[test]
fn a_refusal_names_the_key_the_value_and_what_is_allowed() {
    let subnet = |cidr| json!({"zone": "z", "role": "private", "cidr": cidr});
    let cases = [
        (json!({"version": 2, "new": 1}), "`version` cannot be 2: this release reads version 1"),
        (json!({"name": "a b"}), "`name` cannot be \"a b\": expected 1 to 100 letters"),
        (json!({"name": 7}), "`name` cannot be 7: expected 1 to 100 letters"),
        (json!({"nat": "all"}), "`nat` cannot be \"all\": expected one of `per-zone`, `single`"),
        (json!({"nat": true}), "`nat` cannot be true: expected one of `per-zone`, `single`"),
        (json!({"cidr": "10.0.0.0/8"}), "`cidr` cannot be \"10.0.0.0/8\": expected an IPv4 range"),
        (json!({"cidr": "10.1.2.3/16"}), "did you mean 10.1.0.0/16?"),
        (json!({"cidr": "127.0.0.0/16"}), "AWS allows no range inside 127.0.0.0/8"),
        (json!({"zones": 0}), "`zones` cannot be 0: expected 1 to 6 zones"),
        (json!({"zones": -1}), "`zones` cannot be -1: expected a count from 1 to 6, or a list"),
        (json!({"region": "eu-west-1a"}), "expected a region such as eu-west-1"),
        (json!({"protect": "no"}), "`protect` cannot be \"no\": expected a boolean"),
        (json!({"zone": 3}), "did you mean `zones`?"),
        (json!({"internetGateway": false, "nat": "single"}), "`nat` cannot be \"single\""),
        (json!({"tags": {"vpcward:id": "x"}}), "neither `aws:` nor `vpcward:`"),
        (json!({"tags": {"v": 1.10}}), "`tags.v` cannot be 1.1: expected text; put the value in"),
        (json!({"subnets": [{"zone": "z"}]}), "the key `role` is required in `subnets[0]`"),
        (json!({"subnets": [subnet("10.9.0.0/24")]}), "inside the VPC's, 10.0.0.0/16"),
        (
            json!({"subnets": [subnet("10.0.0.0/20"), subnet("10.0.1.0/24")]}),
            "`subnets[1].cidr` cannot be \"10.0.1.0/24\": it overlaps `subnets[0]`",
        ),
        (json!({"zones": 2, "subnets": [subnet("10.0.0.0/20")]}), "leave one of the two out"),
    ];
    for (json, expected) in cases {
        let message = refusal(json);
        assert!(message.contains(expected), "{message:?} lacks {expected:?}");
    }
}

#[test]
fn input_that_is_no_object_or_has_no_name_is_refused() {
    let message = |json| Spec::from_json(&json).unwrap_err().message;
    assert_eq!(message(json!({})), "the key `name` is required");
    assert!(message(json!([1, "blue"])).contains("expected keys and values"));
}

#[test]
fn control_characters_never_reach_a_message() {
    for json in [
        json!({"\u{1b}[2J": 1}),
        json!({"nat": "\u{1b}[2J"}),
        json!({"tags": {"\u{1b}[2J": "x"}}),
        json!({"tags": {"k": "\u{1b}[2J"}}),
    ] {
        assert!(!refusal(json).contains('\u{1b}'));
    }
}
