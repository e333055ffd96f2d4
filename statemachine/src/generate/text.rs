//! Lays out generated text, and puts it into files that are otherwise written by hand.

use std::collections::BTreeMap;

const MARKER: &str = "# Generated: ";

/// Leaves room for the deepest indentation within the templates' 120 columns.
const WIDTH: usize = 100;

pub(crate) fn indent(columns: usize, text: &str) -> String {
    Vec::from_iter(text.lines().map(|line| format!("{:columns$}{line}", ""))).join("\n")
}

/// A YAML list in brackets after `lead`, which may be a key with its colon or a dash.
pub(crate) fn flow_list(lead: &str, items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let (mut text, mut line) = (String::new(), format!("{lead} ["));
    let margin = line.len();
    for item in items {
        let item = item.as_ref();
        if line.len() > margin && line.len() + item.len() + 3 > WIDTH {
            text.extend([&line, ",\n"]);
            line = " ".repeat(margin);
        } else if line.len() > margin {
            line += ", ";
        }
        line += item;
    }
    text + &line + "]"
}

/// Replaces the YAML entry below each comment `# Generated: NAME` with the entry of that name.
/// An entry is a line and the more deeply indented lines that follow it. One that is generated as
/// several entries ends at the next empty line.
pub(crate) fn splice_yaml(
    yaml: &str,
    entries: &BTreeMap<String, String>,
) -> Result<String, String> {
    let depth = |line: &str| line.len() - line.trim_start().len();
    let mut unused = entries.clone();
    let (mut spliced, mut lines) = (String::new(), yaml.lines().peekable());
    while let Some(line) = lines.next() {
        spliced.extend([line, "\n"]);
        let Some(name) = line.trim_start().strip_prefix(MARKER) else { continue };
        let entry = entries.get(name).ok_or_else(|| format!("nothing generates `{name}`"))?;
        unused.remove(name);
        lines.next();
        let is_several = entry.lines().skip(1).any(|line| depth(line) == 0);
        let is_part = |next: &&str| depth(next) > depth(line) || (is_several && !next.is_empty());
        while lines.next_if(is_part).is_some() {}
        spliced.extend([&indent(depth(line), entry), "\n"]);
    }
    match unused.keys().next() {
        Some(name) => Err(format!("there is no comment `{MARKER}{name}`")),
        None => Ok(spliced),
    }
}

/// Replaces the block that follows the line `comment`, up to the next empty line.
pub(crate) fn splice_markdown(
    markdown: &str,
    comment: &str,
    block: &str,
) -> Result<String, String> {
    let (before, rest) =
        markdown.split_once(comment).ok_or_else(|| format!("there is no `{comment}`"))?;
    let after = rest.find("\n\n").map_or("\n", |end| &rest[end..]);
    Ok(format!("{before}{comment}\n{block}{after}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entries(name: &str) -> BTreeMap<String, String> {
        [(name.to_owned(), "Roles: [a,\n        b]".to_owned())].into()
    }

    const YAML: &str = "Policy:\n  # Generated: roles\n  Roles:\n    - old\n  Kept: true\n";

    #[test]
    fn only_the_entry_below_the_comment_is_replaced() {
        assert_eq!(
            splice_yaml(YAML, &entries("roles")).unwrap(),
            "Policy:\n  # Generated: roles\n  Roles: [a,\n          b]\n  Kept: true\n"
        );
    }

    #[test]
    fn a_comment_or_an_entry_without_the_other_is_an_error() {
        assert_eq!(splice_yaml(YAML, &entries("other")).unwrap_err(), "nothing generates `roles`");
        let lost = splice_yaml("Kept: true\n", &entries("roles")).unwrap_err();
        assert_eq!(lost, "there is no comment `# Generated: roles`");
    }

    #[test]
    fn a_long_list_wraps_under_its_first_item() {
        let item = "x".repeat(40);
        assert_eq!(flow_list("-", [&item; 3]), format!("- [{item}, {item},\n   {item}]"));
    }
}
