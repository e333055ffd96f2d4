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

    /// Prints 1 while the interface exists and meets `condition`, a JMESPath filter or nothing.
    pub(super) fn count_interface(&self, id: &str, condition: &str, is_hidden: bool) -> String {
        // Only where it is needed, since older releases of the CLI do not know the flag.
        let flag = if is_hidden { " --include-managed-resources" } else { "" };
        let query = format!("length(NetworkInterfaces{condition})");
        self.count(
            &format!("ec2 describe-network-interfaces{flag}"),
            "network-interface-id",
            id,
            &query,
        )
    }

    /// Prints 1 while the security group exists.
    pub(super) fn count_group(&self, id: &str) -> String {
        self.count("ec2 describe-security-groups", "group-id", id, "length(SecurityGroups)")
    }

    /// By a filter, because asking for an id that has gone is an error.
    fn count(&self, words: &str, filter: &str, id: &str, query: &str) -> String {
        let filter = format!("Name={filter},Values={id}");
        self.run(words, &[("filters", &filter), ("query", query), ("output", "json")])
    }
}

/// Waits while `count` prints 1, for what the CLI has no waiter for. An error ends the wait.
pub(super) fn wait_while(count: &str) -> String {
    format!("while [ \"$({count})\" = 1 ]; do sleep 10; done")
}

/// Runs `command` unless `count` prints 0, for what may have gone by the time of its turn.
pub(super) fn unless_gone(count: &str, command: &str) -> String {
    format!("[ \"$({count})\" = 0 ] || {command}")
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
