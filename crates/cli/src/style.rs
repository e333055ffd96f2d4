//! What the terminal on standard error can show.

use std::{
    env,
    io::{self, IsTerminal},
};

#[derive(Clone, Copy)]
pub(crate) enum Colour {
    Red = 31,
    Green = 32,
    Yellow = 33,
    Cyan = 36,
}

/// Whether lines can be drawn over. A CI job's terminal only feeds its log.
pub(crate) fn can_redraw() -> bool {
    is_terminal() && !is_set("CI") && !is_set("VPCWARD_LOG")
}

pub(crate) fn paint(colour: Colour, text: &str) -> String {
    if is_terminal() && !is_set("NO_COLOR") {
        format!("\x1b[{}m{text}\x1b[0m", colour as u8)
    } else {
        text.to_owned()
    }
}

fn is_terminal() -> bool {
    io::stderr().is_terminal() && env::var_os("TERM").is_some_and(|term| term != "dumb")
}

fn is_set(name: &str) -> bool {
    env::var_os(name).is_some_and(|value| !value.is_empty())
}
