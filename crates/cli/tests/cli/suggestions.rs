//! The commands that messages suggest work when they are pasted into a shell.

use std::{env, fs, path::Path};

use crate::{
    listing::fleet,
    user::{Said, User, assert_says, examples, finish},
};

/// The commands in backticks that start with `program`.
fn suggested(Said { stdout, stderr }: &Said, program: &str) -> Vec<String> {
    let text = format!("{stdout}{stderr}");
    let quoted = text.split('`').skip(1).step_by(2);
    quoted.filter(|it| it.starts_with(&format!("{program} "))).map(str::to_owned).collect()
}

#[track_caller]
fn paste(user: &User, endpoint: &str, command: &str) -> Said {
    let folder = Path::new(env!("CARGO_BIN_EXE_vpcward")).parent().unwrap().display();
    let mut shell = user.command("sh", endpoint);
    shell.args(["-c", command]).env("PATH", format!("{folder}:{}", env::var("PATH").unwrap()));
    finish(shell, 0)
}

const NOWHERE: &str = "http://127.0.0.1:0";

#[test]
fn every_suggested_command_runs_as_printed() {
    let user = fleet();
    user.write("it's new", "{name: new, zones: 1, nat: none}");
    user.write("soon", "{name: soon, zones: 1, nat: none, ttl: 1h, region: eu-west-1}");
    user.run("up -f soon --sandbox", 0);
    fs::rename(user.path(".vpcward"), user.path("my state")).unwrap();
    for (words, code) in [
        (&["plan", "-f", "it's new"][..], 0),
        (&["plan", "-f", "it's new", "--out", "my plan", "--region", "eu-west-1"], 0),
        (&["list"], 0),
        (&["status", "green"], 0),
        (&["status", "nobody"], 2),
        (&["check", "green"], 3),
        (&["down", "ci", "--yes"], 4),
        (&["down", "ci", "--dry-run"], 4),
        (&["wait", "ci"], 4),
        (&["outputs", "red"], 1),
        (&["history", "blue", "9"], 2),
        (&["extend", "soon", "--hold"], 0),
    ] {
        let user = user.double();
        let mut command = user.vpcward(NOWHERE, "--sandbox --state");
        command.arg("my state").args(words).env("COLUMNS", "60");
        let commands = suggested(&finish(command, code), "vpcward");
        assert!(!commands.is_empty(), "{words:?}");
        for command in commands {
            paste(&user, NOWHERE, &command);
        }
    }
}

#[test]
fn an_example_works_in_a_fresh_sandbox_or_says_how_to_seed_it_and_its_runs_print_no_error() {
    let mut seeded = 0;
    for file in fs::read_dir(examples()).unwrap() {
        let user = User::new();
        fs::copy(file.unwrap().path(), user.path("given")).unwrap();
        let first = user.vpcward(NOWHERE, "up -f given --sandbox").output().unwrap();
        let mut said = String::from_utf8(first.stderr).unwrap();
        if !first.status.success() {
            let commands =
                suggested(&Said { stdout: String::new(), stderr: said }, "vpcward sandbox");
            paste(&user, NOWHERE, &commands[0]);
            said = user.run("up -f given --sandbox", 0).stderr;
            seeded += 1;
        }
        let name = user.json("convert -f given", 0)["name"].take();
        said += &user.run(&format!("down {} --yes --sandbox", name.as_str().unwrap()), 0).stderr;
        for sign in
            ["!!", "error", "fail", "(ec2:", "NotFound", "Violation", "missing", "not found"]
        {
            assert!(!said.contains(sign), "{sign} in {said}");
        }
    }
    assert!(seeded >= 7);
}

#[test]
fn a_zone_that_only_the_sandbox_refuses_is_said_to_be_its_own() {
    let user = User::new();
    user.write("blue", "{name: blue, zones: [us-east-1a, us-east-1b]}");
    for command in ["plan", "up"] {
        let said = user.run(&format!("{command} -f blue --sandbox"), 2).stderr;
        assert_says(&said, &["it is the zone use1-az3", "The sandbox has its own mapping"]);
    }
    user.write("blue", "{name: blue, zones: [use1-az3]}");
    assert!(!user.run("plan -f blue --sandbox", 2).stderr.contains("mapping"));
}

/// Needs the AWS CLI, which `tests/run` puts on the path.
#[test]
fn a_network_that_waits_for_its_transit_gateway_gives_its_ids_and_the_command_that_attaches_it() {
    let user = User::new();
    user.run("sandbox seed", 0);
    let route = "{to: 10.9.0.0/16, via: tgw-0123456789abcdef0}";
    user.write("blue", &format!("{{name: blue, zones: 2, nat: none, routes: [{route}]}}"));
    let commands = suggested(&user.run("up -f blue --sandbox", 4), "aws");

    let early = user.json("outputs blue --sandbox", 0);
    assert_eq!(early["partial"], true);
    let subnets = [0, 1].map(|at| early["privateSubnetIds"][at].as_str().unwrap());
    assert_says(&user.run("outputs blue --format env --sandbox", 0).stdout, &subnets);
    assert_says(&commands[0], &subnets);
    let env = user.run("outputs blue --format env --sandbox", 0).stdout;
    assert!(env.contains("VPCWARD_PARTIAL=true") && !env.contains("NAT_PUBLIC_IPS"));

    let server = user.serve(1);
    paste(&user, &server.endpoint, &commands[0]);
    drop(server);
    let ready = user.json("up -f blue --sandbox", 0);
    assert_eq!((ready.get("partial"), &ready["subnets"]), (None, &early["subnets"]));
}

#[test]
fn a_lost_network_is_recovered_in_its_own_region_by_the_command_that_up_suggests() {
    let (user, outputs) = User::with_blue();
    fs::remove_file(user.path(".vpcward/sandbox/ledger.sqlite")).unwrap();
    let commands = suggested(&user.run("up -f blue.yaml --sandbox", 4), "vpcward recover");
    // With a stack, `--region` is taken: it says where the stack is.
    assert!(!commands[0].contains(" --region"));
    paste(&user, NOWHERE, &commands[0]);
    assert_eq!(user.json("up -f blue.yaml --sandbox", 0), outputs);
}
