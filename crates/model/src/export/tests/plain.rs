use super::{Format, Outputs, outputs, write};

const HOSTILE: &str = "a'b\"c\\ $(echo x) `echo y` $${z} %{w} *";

fn text(outputs: &Outputs, format: Format) -> String {
    write(outputs, format, None, &|_| None).unwrap()
}

fn awkward() -> Outputs {
    let groups = [("a-b", "sg-1"), ("a_b", "sg-2"), ("9", "sg-3\nx")];
    Outputs {
        vpc_id: HOSTILE.into(),
        security_group_ids: groups.map(|(name, id)| (name.parse().unwrap(), id.into())).into(),
        endpoint_ids: [("s3:interface".parse().unwrap(), "vpce-1".into())].into(),
        ..outputs()
    }
}

#[test]
fn json_reads_back() {
    assert_eq!(
        serde_json::from_str::<Outputs>(&text(&awkward(), Format::Json)).unwrap(),
        awkward()
    );
}

#[test]
fn env_has_one_assignment_a_line() {
    let text = text(&awkward(), Format::Env);
    assert!(text.lines().all(|line| line.starts_with("VPCWARD_")), "{text}");
    for line in [
        "PRIVATE_SUBNET_IDS=subnet-00000002,subnet-00000003",
        "ZONES=eu-west-1a,eu-west-1b",
        "NAT_GATEWAY_IDS=",
        "SUBNET_ID_PRIVATE_WORKERS=subnet-00000003",
        "SECURITY_GROUP_ID_A_B=sg-1",
        "SECURITY_GROUP_ID_A_B__2=sg-2",
        "ENDPOINT_ID_S3_INTERFACE=vpce-1",
    ] {
        assert!(text.contains(&format!("\nVPCWARD_{line}\n")), "{line} is not in {text}");
    }
}

#[test]
#[cfg(unix)]
fn a_shell_reads_env_values_as_they_are() {
    let script = r#"set -e; eval "$1"; printf %s "$VPCWARD_VPC_ID""#;
    let mut shell = std::process::Command::new("sh");
    let output = shell.args(["-c", script, "sh", &text(&awkward(), Format::Env)]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), HOSTILE);
}

#[test]
fn tfvars_quotes_names_and_starts_no_template() {
    let text = text(&awkward(), Format::Tfvars);
    for part in [
        "account = \"012345678901\"\n",
        "egress_only_gateway_id = null\n",
        "nat_gateways = []\n",
        "endpoint_ids = {\n  \"s3:interface\" = \"vpce-1\"\n}\n",
        "pod_subnet_ids = [\n  \"subnet-00000004\",\n]\n",
        "    route_table_id = \"rtb-0\"\n",
        r#"vpc_id = "a'b\"c\\ \u0024(echo x) `echo y` \u0024\u0024{z} \u0025{w} *""#,
    ] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
}
