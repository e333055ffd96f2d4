//! Completes the commands that messages suggest, so that they can be pasted and run.
//!
//! A message quotes a command as `` `vpcward status blue` ``. Most messages come from steps, which do
//! not know this command line, so the options that the command needs are added before printing.

use std::{path::Path, sync::OnceLock};

use crate::args::{DEFAULT_STATE, Options};

const OPENING: &str = "`vpcward ";

/// The given options that select where this command works: each name, and its shell-quoted form.
static GIVEN: OnceLock<Vec<(&str, String)>> = OnceLock::new();

pub(crate) fn remember(options: &Options) {
    let flag = |name: &'static str, on: bool| on.then(|| (name, name.to_owned()));
    let valued = |name: &'static str, value: Option<&str>| {
        Some((name, format!("{name} {}", shlex::try_quote(value?).ok()?)))
    };
    let state = options.state.to_str().filter(|_| options.state != Path::new(DEFAULT_STATE));
    let given = [
        flag("--sandbox", options.sandbox),
        flag("--local", options.local),
        valued("--stack", options.stack.as_deref()),
        valued("--state", state),
        valued("--profile", options.profile.as_deref()),
        valued("--region", options.region.as_ref().map(|region| region.as_str())),
    ];
    GIVEN.get_or_init(|| given.into_iter().flatten().collect());
}

/// Returns `text` with this command's options added to every `vpcward` command that it quotes.
pub(crate) fn complete(text: &str) -> String {
    let mut parts = text.split(OPENING);
    let mut completed = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (command, rest) = part.split_at(part.find('`').unwrap_or(0));
        completed.extend([OPENING, command]);
        for (name, option) in GIVEN.get().into_iter().flatten() {
            if lacks(command, name) {
                completed.extend([" ", option]);
            }
        }
        completed += rest;
    }
    completed
}

fn lacks(command: &str, option: &str) -> bool {
    let has = |wanted: &str| command.split(' ').any(|word| word == wanted);
    let matters = match command.split(' ').next() {
        None | Some("") => false,
        Some("sandbox") => option == "--state",
        Some("explain") => !matches!(option, "--stack" | "--local"),
        Some("deploy" | "undeploy") => !matches!(option, "--local" | "--sandbox" | "--state"),
        Some(_) => true,
    };
    matters && !has(option)
}
