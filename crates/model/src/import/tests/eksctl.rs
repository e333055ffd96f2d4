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
fn a_private_cluster_is_built_only_if_it_wants_no_endpoints() {
    let file = config("privateCluster: {enabled: true, skipEndpointCreation: true}");
    assert_reads(file, &json!({"name": "a", "cidr": "192.168.0.0/16", "internetGateway": false}));
    assert_refused(config("privateCluster: {enabled: true}"), &["no VPC endpoints"]);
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
fn all_that_is_unsupported_is_named_at_once() {
    let file = config(
        "localZones: [x]\nvpc: {id: vpc-1, autoAllocateIPv6: true}\n\
         kubernetesNetworkConfig: {ipFamily: IPv6}",
    );
    let parts = ["`localZones`", "`vpc.id` cannot be \"vpc-1\"", "autoAllocateIPv6", "ipFamily"];
    assert_refused(file, &parts);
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
