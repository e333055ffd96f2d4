//! Writes all that follows from the table of steps and the two graphs. With `--check` it writes
//! nothing, and fails if a file is out of date.

mod asl;
mod grant;
mod graph;
#[path = "../graphs.rs"]
mod graphs;
mod mermaid;
mod row;
mod rust;
#[path = "../steps.rs"]
mod steps;
mod templates;
mod text;

use std::{env, fs, path::Path, process::ExitCode};

use graph::Graph;
use text::{splice_markdown, splice_yaml};
use vpcward_asl::Machine;

const GRAPH_COMMENT: &str =
    "<!-- `cargo run --bin generate` draws this from statemachine/src/graphs.rs. -->";
const TABLE_COMMENT: &str =
    "<!-- `cargo run --bin generate` writes this table from statemachine/src/steps.rs. -->";

/// Makes the new text of a file from its old one.
type Writer = fn(&str) -> Result<String, String>;

const FILES: [(&str, Writer); 7] = [
    ("statemachine/up.asl.json", |_| definition(&graphs::up())),
    ("statemachine/down.asl.json", |_| definition(&graphs::down())),
    ("functions/src/steps/mod.rs", |_| Ok(rust::steps_module())),
    ("infra/template.yaml", |old| splice_yaml(old, &templates::stack())),
    ("infra/target-role.yaml", |old| splice_yaml(old, &templates::target_role())),
    ("docs/permissions.md", |old| splice_markdown(old, TABLE_COMMENT, &templates::all().table())),
    ("README.md", |old| {
        let chart = mermaid::flowchart(&graphs::up());
        splice_markdown(old, GRAPH_COMMENT, &format!("```mermaid\n{chart}\n```"))
    }),
];

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("generate: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<(), String> {
    const USAGE: &str = "run this as `cargo run --bin generate`, with or without `-- --check`";
    let only_checks = match &Vec::from_iter(env::args_os().skip(1))[..] {
        [] => false,
        [flag] if flag == "--check" => true,
        _ => return Err(USAGE.to_owned()),
    };
    let root = Path::new(&env::var_os("CARGO_MANIFEST_DIR").ok_or(USAGE)?).join("..");

    let mut outdated = Vec::new();
    for (name, writer) in FILES {
        let old =
            fs::read_to_string(root.join(name)).map_err(|error| format!("{name}: {error}"))?;
        let new = writer(&old).map_err(|error| format!("{name}: {error}"))?;
        outdated.extend((new != old).then_some((name, new)));
    }
    if only_checks && !outdated.is_empty() {
        let names = Vec::from_iter(outdated.iter().map(|(name, _)| *name)).join(", ");
        return Err(format!("out of date: {names}. Run `cargo run --bin generate`."));
    }
    for (name, text) in outdated {
        fs::write(root.join(name), text).map_err(|error| format!("{name}: {error}"))?;
        println!("Wrote {name}");
    }
    Ok(())
}

/// A graph that names a state which is not there is refused here, as Step Functions would.
fn definition(graph: &Graph) -> Result<String, String> {
    let text = asl::definition(graph);
    Machine::parse(&text).map_err(|error| error.to_string())?;
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{graph::task, steps::Step};

    #[test]
    fn a_step_cannot_go_back_to_a_state_that_its_machine_lacks() {
        let graph = graphs::down().then(task(Step::Trim).back_to(Step::CreateVpc));
        assert!(definition(&graph).unwrap_err().contains("`CreateVpc`"));
    }

    /// IAM attaches ten to a role by default, and the template adds `ReachTargets` and `LeaveLetters`.
    #[test]
    fn no_role_has_more_managed_policies_than_iam_allows() {
        for (name, row) in templates::functions() {
            assert!(row.policies.len() + 2 <= 10, "{name}");
        }
    }
}
