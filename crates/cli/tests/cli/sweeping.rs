//! `sweep` and `extend`.

use serde_json::json;

use crate::user::{User, assert_says};

#[test]
fn a_sweep_by_hand_takes_an_expired_network_unless_it_has_been_extended_or_held() {
    let user = User::new();
    user.write("blue", "{name: blue, zones: 1, ttl: 2h}");
    user.run("up -f blue --sandbox", 0);
    assert_says(&user.run("list --sandbox", 0).stdout, &["EXPIRES", "in 11"]);
    assert_says(&user.run("extend blue --by 4 --sandbox", 2).stderr, &["15m to 365d"]);
    user.run("extend blue --by 2h --sandbox", 0);
    user.pass_hours(3);
    assert_eq!(user.json("sweep --sandbox", 0)["runs"], json!([]));

    user.pass_hours(2);
    assert_says(
        &user.run("sweep --dry-run --sandbox", 0).stdout,
        &["blue: to be torn down: expired"],
    );
    assert_eq!(user.json("extend blue --hold --sandbox", 0)["onHold"], true);
    assert_eq!(user.json("sweep --sandbox", 0)["notes"], json!([]));
    user.run("extend blue --resume --sandbox", 0);
    assert_says(&user.run("sweep --sandbox", 0).stdout, &["blue: `down`: done"]);
    assert_eq!(user.inventory(), []);
    assert_says(&user.run("extend blue --hold --sandbox", 2).stderr, &["too late"]);
}

#[test]
fn a_sweep_whose_teardown_is_blocked_says_so_in_its_exit_code() {
    let user = User::new();
    user.write("blue", "{name: blue, nat: none, ttl: 1h}");
    user.run("up -f blue --sandbox", 0);
    user.run("sandbox start-cluster blue", 0);
    user.pass_hours(2);
    assert_eq!(user.json("sweep --sandbox", 4)["runs"][0]["error"]["kind"], "blocked");
    assert_says(&user.run("up -f blue --sandbox --wait-for subnets", 2).stderr, &["needs a stack"]);
}
