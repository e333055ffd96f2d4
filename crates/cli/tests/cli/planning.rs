//! `plan` and `check`.

use serde_json::json;
use vpcward_sim::{Effect, Fault};

use crate::user::{Account, User, assert_says, finish, no_stack};

#[test]
fn a_plan_shows_the_diff_the_cost_and_a_quota_that_will_not_do() {
    let (user, outputs) = User::with_blue();
    user.write("red", "{name: red, region: eu-west-1, endpoints: [s3, sts]}");
    assert_says(
        &user.run("plan -f red --sandbox", 0).stdout,
        &[
            "red (new) in eu-west-1",
            "+ subnet/private-euw1-az1",
            "10.0.0.0/19 in eu-west-1",
            "$131.40 a month before traffic, at us-east-1 prices of 2026",
            "Elastic IP addresses: it needs 3 more, and 3 of 5 are used",
        ],
    );

    user.write("smaller", "{name: blue, nat: single}");
    let nat = outputs["natGateways"][2]["id"].as_str().unwrap();
    let said = user.run("plan -f smaller --sandbox", 0).stdout;
    assert_says(&said, &["- nat/euw1-az3", nat, "~ route-table/private-euw1-az2", "- team"]);
    assert_eq!(user.json("plan -f smaller --sandbox", 0)["cost"]["monthlyCents"], 3650);
    assert_says(&user.run("plan -f blue.yaml --sandbox", 0).stdout, &["Nothing to do."]);

    user.write("moved", "{name: blue, cidr: 10.1.0.0/16}");
    assert_says(&user.run("plan -f moved --sandbox", 2).stderr, &["`cidr`", "cannot be changed"]);
}

#[test]
fn a_new_network_is_planned_without_a_stack_and_a_missing_right_is_said() {
    let user = User::new();
    user.write("blue", "name: blue");
    let server = Account::serve();
    let denied = Effect::Refuse { status: 400, code: "AccessDeniedException".into() };
    server.simulator.inject(Fault::on("GetServiceQuota").always().effect(denied));
    let mut command = user.vpcward(&server.endpoint, "plan -f blue --region eu-west-1");
    command.env("AWS_ENDPOINT_URL_CLOUDFORMATION", no_stack());
    let said = finish(command, 0);
    assert_says(&said.stderr, &["no stack"]);
    assert_says(
        &said.stdout,
        &["+ vpc", "quotas could not be checked", "servicequotas:GetServiceQuota"],
    );
    assert!(server.simulator.calls().iter().all(|call| !call.is_write()));
    assert!(!user.path(".vpcward").exists());
}

#[test]
fn drift_has_an_exit_code_of_its_own_until_up_repairs_it() {
    let (user, outputs) = User::with_blue();
    assert_eq!(user.json("check blue --sandbox", 0)["findings"], json!([]));
    let nat = outputs["natGateways"][0]["id"].as_str().unwrap();
    let account = user.account();
    account.act("eu-west-1", "DeleteNatGateway", &[("NatGatewayId", nat)]).unwrap();
    account.save().unwrap();

    let findings = &user.json("check blue --sandbox", 3)["findings"];
    assert_eq!(
        (&findings[0]["slot"], &findings[0]["reason"]),
        (&json!("nat/euw1-az1"), &json!("Deleted"))
    );
    assert_says(&user.run("check blue --sandbox", 3).stdout, &["has drifted", nat, "Run `up`"]);
    let repaired = user.json("up -f blue.yaml --sandbox", 0);
    assert_eq!(repaired["natGateways"][0]["publicIp"], outputs["natGateways"][0]["publicIp"]);
    user.run("check blue --sandbox", 0);
}

#[test]
fn the_address_quota_counts_only_what_aws_counts_and_falls_back_on_its_default() {
    let user = User::new();
    user.write("blue", "name: blue");
    let server = Account::serve();
    let account = &server.simulator;
    account.configure(|settings| {
        settings.read_lag = std::time::Duration::ZERO..=std::time::Duration::ZERO;
        settings.unapplied_quotas.push("L-0263D0A3".to_owned());
    });
    for _ in 0..3 {
        account.stage_service_address("us-east-1", "alb").unwrap();
    }
    for border_group in ["us-east-1", "us-east-1-wl1-bos-wlz-1"] {
        let group = [("NetworkBorderGroup", border_group)];
        account.create("us-east-1", "AllocateAddress", &group).unwrap();
    }
    let mut command = user.vpcward(&server.endpoint, "plan -f blue --region us-east-1 --json");
    command.env("AWS_ENDPOINT_URL_CLOUDFORMATION", no_stack());
    let plan: serde_json::Value = serde_json::from_str(&finish(command, 0).stdout).unwrap();
    let quotas = plan["quotas"].as_array().unwrap();
    let addresses = quotas.iter().find(|quota| quota["code"] == "L-0263D0A3").unwrap();
    assert_eq!((&addresses["used"], &addresses["limit"]), (&json!(1), &json!(5)));
    assert_eq!(plan["warnings"], json!([]));
}

#[test]
fn a_plan_gives_each_policy_tag_and_route_before_and_after() {
    let user = User::new();
    user.write("old", "{name: blue, zones: 2, ttl: 8h, tags: {team: a, old: x}}");
    let outputs = user.json("up -f old --sandbox", 0);
    user.run("plan -f old --sandbox --detailed-exitcode", 0);

    let policies = "ttl: 2d, protect: true, drift: repair, teardown: {withCluster: true}";
    user.write("new", &format!("{{name: blue, zones: 2, {policies}, tags: {{team: a, old: x}}}}"));
    user.run("plan -f new --sandbox", 0);
    let plan = user.json("plan -f new --sandbox --detailed-exitcode", 3);
    assert_eq!(
        plan["changes"].as_array().unwrap().len(),
        1,
        "only the tag that records protection"
    );
    assert_eq!(
        plan["policies"],
        json!([
            {"name": "ttl", "before": "8h", "after": "2d"},
            {"name": "protect", "before": "false", "after": "true"},
            {"name": "drift", "before": "report", "after": "repair"},
            {"name": "teardown.withCluster", "before": "false", "after": "true"},
        ])
    );

    user.write("new", "{name: blue, zones: 2, ttl: 8h, nat: single, tags: {team: b, new: z}}");
    let plan = user.json("plan -f new --sandbox", 0);
    let changes = plan["changes"].as_array().unwrap();
    assert_eq!(
        changes.iter().find(|change| change["slot"] == "vpc").unwrap()["tags"],
        json!([
            {"name": "new", "before": null, "after": "z"},
            {"name": "old", "before": "x", "after": null},
            {"name": "team", "before": "a", "after": "b"},
        ])
    );
    assert_eq!(
        Vec::from_iter(changes.iter().filter_map(|change| change.get("attributes"))),
        [&json!([{"name": "route 0.0.0.0/0", "before": "nat/use1-az2", "after": "nat/use1-az1"}])]
    );
    assert_eq!([&plan["costBefore"]["monthlyCents"], &plan["cost"]["monthlyCents"]], [7300, 3650]);
    let [kept, lost] = [0, 1].map(|at| outputs["natGateways"][at]["publicIp"].as_str().unwrap());
    let effect = format!("This egress IP changes: {lost}. Traffic will leave from {kept} instead.");
    assert_says(plan["effects"][0].as_str().unwrap(), &[&effect]);
    assert_says(&user.run("up -f new --sandbox", 2).stderr, &[&effect]);
}

#[test]
fn a_plan_shows_a_subnet_that_is_newly_borrowed() {
    let user = User::new();
    user.run("sandbox seed", 0);
    user.write("one", "{name: blue, subnets: [{id: subnet-0123456789abcdef2}]}");
    user.run("up -f one --sandbox", 0);
    user.write(
        "two",
        "{name: blue, subnets: [{id: subnet-0123456789abcdef2}, {id: subnet-0123456789abcdef3}]}",
    );
    let said = user.run("plan -f two --sandbox --detailed-exitcode", 3).stdout;
    assert_says(&said, &["borrows: none -> subnet-0123456789abcdef3"]);
}

#[test]
fn users_text_stays_text_in_markdown_and_a_large_plan_fits_a_comment() {
    let user = User::new();
    user.write("old", "{name: a_b_c, zones: 1, nat: none}");
    let vpc = user.json("up -f old --sandbox", 0)["vpcId"].take();
    let text = "````\n# @team <img src=x> [a](b) \u{202e}";
    let tag =
        [("ResourceId.1", vpc.as_str().unwrap()), ("Tag.1.Key", "Name"), ("Tag.1.Value", text)];
    user.account().act("us-east-1", "CreateTags", &tag).unwrap();
    user.pass_hours(1);
    let comment = user.run("plan -f old --sandbox --format markdown", 0).stdout;
    let parts = Vec::from_iter(comment.split("\n`````"));
    let [outside, inside, after] = parts[..] else { panic!("{comment}") };
    assert_says(inside, &[&format!("{text:?}")]);
    assert!(!format!("{outside}{after}").contains(['@', '<', '[']) && outside.contains("`a_b_c`"));
    assert!(!user.run("plan -f old --sandbox", 0).stdout.contains('\u{202e}'));
    assert_eq!(
        user.json("plan -f old --sandbox --format markdown", 0),
        json!({"format": "markdown", "text": comment})
    );

    let tags = (0..40).map(|at| (format!("{}{at}", "k".repeat(120)), json!("v".repeat(256))));
    user.write(
        "large",
        &json!({"name": "a_b_c", "tags": serde_json::Map::from_iter(tags)}).to_string(),
    );
    let comment = user.run("plan -f large --sandbox --format markdown", 0).stdout;
    assert!(comment.len() < 65_536 && comment.contains("more lines are left out"), "{comment}");
}

#[test]
fn the_cost_before_is_that_of_what_exists() {
    let (user, _) = User::with_blue();
    user.write("red", "{name: red, region: eu-west-1}");
    user.run("up -f red --sandbox", 1);
    assert_says(&user.run("plan -f red --sandbox", 0).stdout, &["$0.00 -> $109.50"]);
}
