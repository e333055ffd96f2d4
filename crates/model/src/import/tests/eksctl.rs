use serde_json::{Value as Json, json};

use super::{assert_reads, assert_refused};

/// `rest` starts on line 4.
fn config(rest: &str) -> String {
    format!("apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {{name: a}}\n{rest}")
}

fn spec_with(key: &str, value: Json) -> Json {
    let mut spec = json!({"name": "a", "cidr": "192.168.0.0/16", "nat": "single"});
    spec[key] = value;
    spec
}

#[test]
fn the_example_reads_without_warnings() {
    let expected = json!({"name": "green", "region": "eu-west-1", "cidr": "10.20.0.0/16",
        "zones": ["eu-west-1a", "eu-west-1b"], "nat": "per-zone", "tags": {"team": "platform"}});
    let warnings = assert_reads(include_str!("../../../../../examples/eksctl.yaml"), &expected);
    assert_eq!(warnings, [""; 0]);
}

#[test]
fn nat_modes_are_read_in_any_letter_case() {
    for (word, mode) in [("Single", "single"), ("highlyavailable", "per-zone"), ("DISABLE", "none")]
    {
        let file = config(&format!("vpc: {{nat: {{gateway: {word}}}}}"));
        assert_reads(file, &spec_with("nat", mode.into()));
    }
    let file = config("vpc: {nat: {gateway: Two}}");
    assert_refused(file, &["line 4: `vpc.nat.gateway` cannot be \"Two\"", "`HighlyAvailable`"]);
}

#[test]
fn us_east_1_gets_two_zones_as_with_eksctl() {
    let mut expected = spec_with("region", "us-east-1".into());
    expected["zones"] = 2.into();
    assert_reads(config("").replace("name: a", "name: a, region: us-east-1"), &expected);
}

#[test]
fn a_subnets_key_is_its_zone_or_its_alias() {
    let file = config(
        "vpc:\n  subnets:\n    public: {one: {az: eu-west-1a}}\n    private:\n      \
         one: {az: eu-west-1a}\n      eu-west-1b: {cidr: 192.168.8.0/24}",
    );
    let subnets = json!([
        {"name": "public-one", "zone": "eu-west-1a", "role": "public"},
        {"name": "private-one", "zone": "eu-west-1a", "role": "private"},
        {"zone": "eu-west-1b", "role": "private", "cidr": "192.168.8.0/24"},
    ]);
    assert_reads(file, &spec_with("subnets", subnets));
}

#[test]
fn the_specs_rules_are_told_in_eksctls_keys() {
    assert_refused(config("vpc:\n  cidr: 10.0.0.0/8"), &["line 5: `vpc.cidr` cannot be"]);
    let overlap = "vpc:\n  subnets:\n    public: {x: {cidr: 192.168.0.0/20}}\n    \
                   private: {y: {cidr: 192.168.1.0/24}}";
    let parts = ["line 7: `vpc.subnets.private.y.cidr`", "overlaps `vpc.subnets.public.x`"];
    assert_refused(config(overlap), &parts);
    let both = config("availabilityZones: [x]\nvpc: {subnets: {public: {x: {}}}}");
    assert_refused(both, &["`availabilityZones` cannot be", "`vpc.subnets` already says"]);
    let stranded = config("vpc: {subnets: {private: {x: {}}}}");
    assert_refused(stranded, &["`vpc.subnets.private.x` is private", "a public subnet"]);
}

#[test]
fn what_is_harmless_is_warned_of_and_what_is_off_is_not() {
    let file = config("vpc: {autoAllocateIPv6: false, id: '', publicAccessCIDRs: [192.0.2.0/24]}");
    assert_eq!(
        assert_reads(file, &spec_with("name", "a".into())),
        ["line 4: `vpc.publicAccessCIDRs` is ignored: it configures the control plane, which \
          eksctl makes"]
    );
}

#[test]
fn misspelt_and_misplaced_keys_are_refused() {
    assert_refused(config("vpc: {cdir: x}"), &["unknown key `vpc.cdir`", "did you mean `cidr`?"]);
    assert_refused(config("vcp: {}"), &["unknown key `vcp`: did you mean `vpc`?"]);
    assert_refused(config("nat: {}"), &["unknown key `nat`: expected it under `vpc`"]);
    assert_refused(config("vpc: {nat: Single}"), &["`vpc.nat` cannot be \"Single\""]);
}

#[test]
fn a_private_cluster_gets_its_endpoints_unless_it_skips_them() {
    let mut expected = json!({"name": "a", "cidr": "192.168.0.0/16", "internetGateway": false});
    assert_reads(config("privateCluster: {enabled: true, skipEndpointCreation: true}"), &expected);
    expected["presets"] = json!(["private-eks"]);
    expected["endpoints"] = json!(["logs"]);
    let file = config("privateCluster: {enabled: true, additionalEndpointServices: [Logs, logs]}");
    assert_reads(&file, &expected);
    assert_refused(
        file.replace("Logs", "'*'"),
        &["`privateCluster.additionalEndpointServices[0]`"],
    );
    assert_refused(file.replace("true", "true, skipEndpointCreation: true"), &["one of the two"]);
    let warnings = assert_reads(file.replace("true", "false"), &spec_with("name", "a".into()));
    assert!(warnings[0].contains("additionalEndpointServices` is ignored"), "{warnings:?}");
    let public = file + "\nvpc: {subnets: {public: {x: {}}}}";
    assert_refused(
        public,
        &["line 5: `vpc.subnets.public.x` is public", "`privateCluster.enabled`"],
    );
}

#[test]
fn a_private_cluster_in_borrowed_subnets_is_told_of_the_s3_endpoint() {
    let file =
        config("privateCluster: {enabled: true}\nvpc: {subnets: {public: {x: {id: subnet-1}}}}");
    let expected = json!({"name": "a", "nat": "none", "presets": ["private-eks"],
        "subnets": [{"name": "public-x", "id": "subnet-1", "role": "public"}]});
    let warnings = assert_reads(file, &expected);
    assert!(warnings[0].contains("S3 gateway endpoint"), "{warnings:?}");
}

#[test]
fn an_existing_vpc_is_borrowed_with_its_subnets_and_groups() {
    let file = config(
        "vpc:\n  id: VPC-1\n  securityGroup: sg-1\n  \
         controlPlaneSubnetIDs: [subnet-1, subnet-3]\n  \
         subnets:\n    private:\n      eu-west-1a: {id: subnet-1}\n      b.2: {id: subnet-2}",
    );
    let expected = json!({"name": "a", "region": "eu-west-1", "vpc": "vpc-1",
    "securityGroups": {"control-plane": {"id": "sg-1"}},
    "subnets": [
        {"id": "subnet-1", "zone": "eu-west-1a", "role": "private"},
        {"id": "subnet-2", "role": "private"},
        {"id": "subnet-3"},
    ]});
    let file = file.replace("name: a", "name: a, region: eu-west-1");
    assert_eq!(assert_reads(&file, &expected), [""; 0]);
    assert_refused(file.replace("sg-1", "x"), &["line 6: `vpc.securityGroup` cannot be \"x\""]);
}

#[test]
fn subnets_that_would_be_made_in_an_existing_vpc_are_warned_of() {
    let expected = json!({"name": "a", "vpc": "vpc-1", "nat": "single"});
    let warnings = assert_reads(config("vpc: {id: vpc-1}"), &expected);
    assert!(warnings[0].contains("`vpc.id` comes with no subnets"), "{warnings:?}");
}

#[test]
fn either_key_turns_ipv6_on() {
    for rest in ["vpc: {autoAllocateIPv6: true}", "kubernetesNetworkConfig: {ipFamily: ipv6}"] {
        assert_reads(config(rest), &spec_with("ipv6", true.into()));
    }
}

#[test]
fn all_that_is_unsupported_is_named_at_once() {
    let file = config("localZones: [x]\nvpc: {ipv6Pool: p, sharedNodeSecurityGroup: sg-1}");
    assert_refused(file, &["`localZones`", "`vpc.ipv6Pool`", "`vpc.sharedNodeSecurityGroup`"]);
}
