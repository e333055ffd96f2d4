//! `schema` and `completions`, which describe vpcward to other tools.

use clap_complete::Shell;
use serde_json::json;
use vpcward_model::spec;

use super::Done;
use crate::{args::Args, console::Console};

pub(super) fn schema(console: Console) -> Done {
    let schema = spec::schema();
    console.verbatim(&schema, &format!("{schema:#}\n"))
}

pub(super) fn completions(shell: Shell, console: Console) -> Done {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::grammar(), "vpcward", &mut script);
    let script = String::from_utf8_lossy(&script);
    console.verbatim(&json!({ "shell": shell.to_string(), "text": script }), &script)
}
