//! Networks in other accounts and regions.

use serde_json::json;
use vpcward_model::ErrorKind;
use vpcward_tests::{TARGET, World};

use crate::assert_fails;

#[tokio::test(start_paused = true)]
async fn one_ledger_builds_in_a_target_account_and_another_region_through_the_role() {
    let world = World::default();
    world.sim.add_role(TARGET, "vpcward-target", Some("secret")).unwrap();
    let home = world.up(json!({"name": "home", "nat": "none"})).await.unwrap();
    let world = world.as_it_stands();
    world.up(json!({"name": "blue", "account": TARGET, "region": "us-west-2"})).await.unwrap();
    let inventory = world.sim.inventory();
    let abroad = inventory
        .iter()
        .filter(|item| item.tags.get("vpcward:network").is_some_and(|name| name == "blue"));
    assert!(
        abroad.clone().count() > 10
            && abroad.clone().all(|item| (&*item.account, &*item.region) == (TARGET, "us-west-2"))
    );

    let moved = json!({"name": "blue", "account": home.account});
    assert_fails(world.up(moved).await, ErrorKind::Invalid, &["`account`", TARGET]);
    world.in_another_process().down("blue").await.unwrap();
    world.assert_empty().await;
}

#[tokio::test(start_paused = true)]
async fn an_account_off_the_allowlist_or_a_wrong_external_id_gets_nothing_built() {
    let world = World::default();
    world.sim.add_role("111111111111", "vpcward-target", Some("secret")).unwrap();
    let unlisted = world.up(json!({"name": "blue", "account": "111111111111"})).await;
    assert_fails(unlisted, ErrorKind::Invalid, &["`account`", "TargetAccounts"]);
    assert_eq!(world.calls("AssumeRole"), []);

    world.sim.add_role(TARGET, "vpcward-target", Some("another")).unwrap();
    let denied = world.up(json!({"name": "blue", "account": TARGET})).await;
    assert_fails(denied, ErrorKind::Failed, &["sts:AssumeRole", "--target-account"]);
    assert_eq!(world.writes(), []);
}

#[tokio::test(start_paused = true)]
async fn a_target_may_be_in_an_opt_in_region_that_the_stacks_account_has_not_enabled() {
    let world = World::with(|settings| {
        settings.disabled_regions.insert(settings.account.clone(), vec!["af-south-1".to_owned()]);
    });
    world.sim.add_role(TARGET, "vpcward-target", Some("secret")).unwrap();
    let spec = json!({"name": "blue", "account": TARGET, "region": "af-south-1", "nat": "none"});
    world.up(spec).await.unwrap();
    world.in_another_process().down("blue").await.unwrap();
    world.assert_empty().await;
    let mut asked = world.sim.calls().into_iter().filter(|call| call.service == "sts");
    assert!(asked.all(|call| call.region == vpcward_tests::REGION));
}
