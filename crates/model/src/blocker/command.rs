//! Writes AWS CLI commands for a POSIX shell.

use std::fmt::Write;

use super::is_unprintable;
use crate::Region;

pub(super) struct Aws<'a> {
    region: &'a Region,
}

impl<'a> Aws<'a> {
    pub(super) fn new(region: &'a Region) -> Self {
        Self { region }
    }

    /// `words` are ours and go in as they are. Each option's value is quoted.
    pub(super) fn run(&self, words: &str, options: &[(&str, &str)]) -> String {
        let mut command = format!("aws --region {} {words}", self.region);
        for (option, value) in options {
            // Apart from its option, a value with a leading dash would be read as another option.
            let joint = if value.starts_with('-') { '=' } else { ' ' };
            command.extend([" --", option]);
            command.push(joint);
            command.push_str(&quote(value));
        }
        command
    }

    /// Prints `id` while it exists. `noun` is the kind as filters spell it.
    fn listed(&self, noun: &str, list: &str, id: &str) -> String {
        let filter = format!("Name={noun}-id,Values={id}");
        let query = format!("length({list})");
        self.run(
            &format!("ec2 describe-{}", kebab(list)),
            &[("filters", &filter), ("query", &query), ("output", "json")],
        )
    }

    /// Waits for a resource that the CLI has no waiter for. An error ends the wait.
    pub(super) fn wait_until_gone(&self, noun: &str, list: &str, id: &str) -> String {
        format!("while [ \"$({})\" = 1 ]; do sleep 10; done", self.listed(noun, list, id))
    }

    /// Runs `command` unless the resource has gone in the meantime.
    pub(super) fn unless_gone(&self, noun: &str, list: &str, id: &str, command: &str) -> String {
        format!("[ \"$({})\" = 0 ] || {command}", self.listed(noun, list, id))
    }
}

fn kebab(camel: &str) -> String {
    let mut words = String::new();
    for c in camel.chars() {
        if c.is_ascii_uppercase() && !words.is_empty() {
            words.push('-');
        }
        words.push(c.to_ascii_lowercase());
    }
    words
}

/// One shell word that stands for exactly `text`, on one line, with nothing in it for a terminal.
fn quote(text: &str) -> String {
    match shlex::try_quote(text) {
        Ok(word) if !text.contains(is_unprintable) => word.into_owned(),
        _ => {
            let octal = text.bytes().fold(String::new(), |mut octal, byte| {
                let _ = write!(octal, "\\{byte:03o}");
                octal
            });
            format!("\"$(printf '{octal}')\"")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_every_quoted_value_back_unchanged() {
        for text in ["plain", "a b", "it's", "$(id) `id` ; * !x", "a\nb\u{1b}[2J", "é\u{202e}", ""]
        {
            let word = quote(text);
            assert!(!word.contains(is_unprintable));
            let shell = std::process::Command::new("sh")
                .args(["-c", &format!("printf %s {word}")])
                .output();
            assert_eq!(String::from_utf8(shell.unwrap().stdout).unwrap(), text);
        }
    }

    #[test]
    fn a_value_with_a_leading_dash_stays_a_value() {
        let region = "eu-west-1".parse().unwrap();
        let command = Aws::new(&region).run("x y", &[("name", "--force")]);
        assert_eq!(command, "aws --region eu-west-1 x y --name=--force");
    }
}
