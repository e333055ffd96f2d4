//! What is wrong around a command, and the next step that it is given.

use vpcward_sim::{Effect, Fault};

use crate::user::{Account, User, assert_says, finish, no_stack};

#[test]
fn missing_credentials_say_how_to_sign_in() {
    let user = User::new();
    user.write("blue.yaml", "name: blue\n");
    let without = |words: &str, code| {
        let mut command = user.vpcward("http://127.0.0.1:0", words);
        command.env_remove("AWS_ACCESS_KEY_ID").env_remove("AWS_SECRET_ACCESS_KEY");
        finish(command, code).stderr
    };
    for words in ["list", "plan -f blue.yaml", "up -f blue.yaml --local", "explain vpc-01234567"] {
        assert_says(&without(words, 1), &["no AWS credentials", "aws sso login", "--sandbox"]);
    }
    assert_says(&without("list --profile work", 1), &["aws configure --profile work"]);
    without("list --local", 0);
}

#[test]
fn a_missing_stack_says_how_to_get_one_or_do_without() {
    let said = finish(User::new().vpcward(&no_stack(), "wait blue --region eu-west-1"), 2);
    assert_says(&said.stderr, &["no stack \"vpcward\" in eu-west-1", "vpcward deploy", "--local"]);
}

#[test]
fn a_denied_action_is_named() {
    let (user, account) = (User::new(), Account::serve());
    user.write("blue.yaml", "name: blue\nregion: eu-west-1\n");
    let refusal = Effect::Refuse { status: 403, code: "UnauthorizedOperation".to_owned() };
    account.simulator.inject(Fault::on("CreateVpc").always().effect(refusal));
    let said = finish(user.vpcward(&account.endpoint, "up -f blue.yaml --local"), 1);
    assert_says(&said.stderr, &["Sign in as a role that is allowed ec2:CreateVpc"]);
}

#[test]
fn no_wait_needs_a_stack() {
    let user = User::new();
    user.write("blue.yaml", "name: blue\n");
    for words in ["up -f blue.yaml --sandbox", "down blue --yes --local"] {
        assert_says(
            &user.run(&format!("{words} --no-wait"), 2).stderr,
            &["needs a deployed stack"],
        );
    }
    assert!(!user.path(".vpcward").exists());
}

#[test]
fn a_suggested_command_works_where_this_one_did() {
    let user = User::new();
    let said = user.run("status blue --local --state it's --profile work", 2);
    assert_says(&said.stderr, &["`vpcward list --local --state \"it's\" --profile work`"]);

    user.write("blue.yaml", "name: blue\n");
    user.run("up -f blue.yaml --sandbox --state here", 0);
    user.run("sandbox start-cluster blue --state here", 0);
    let blocked = user.json("down blue --sandbox --state here --yes", 4);
    let message = blocked["error"]["message"].as_str().unwrap();
    let hint = message.split("`vpcward ").nth(1).unwrap().split('`').next().unwrap();
    assert_says(&user.run(hint, 0).stdout, &["blue"]);
}
