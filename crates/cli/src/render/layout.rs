//! Fitting text to the terminal, and colouring it.
//!
//! Lines are broken between words, and never inside an id or a command in backticks, so that those can
//! be copied. Output that goes to a pipe is not wrapped, unless `COLUMNS` is set.

use std::{env, fmt::Display, io, sync::LazyLock};

use anstyle::{AnsiColor, Style};
use terminal_size::{Width, terminal_size_of};
use textwrap::{
    Options, WordSeparator, WordSplitter,
    core::{Word, display_width},
};

use crate::hints;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(crate) const RED: Style = AnsiColor::Red.on_default();

/// A table's last cell moves to a line of its own if fewer columns than this are left for it.
const NARROWEST: usize = 24;

/// The number of columns, if the output has to fit any.
pub(crate) static WIDTH: LazyLock<Option<usize>> = LazyLock::new(|| {
    let given = env::var("COLUMNS").ok().and_then(|text| text.parse().ok());
    let terminal = || terminal_size_of(io::stdout()).map(|(Width(width), _)| width.into());
    given.or_else(terminal).filter(|width| *width > NARROWEST)
});

pub(crate) fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Sentences, wrapped, with the commands that they suggest completed.
pub(crate) fn prose(text: impl Display) -> String {
    wrap(&hints::complete(&text.to_string()))
}

/// Wraps each line. One that is indented continues further in.
pub(crate) fn wrap(text: &str) -> String {
    let line = |line: &str| {
        let (indent, text) = line.split_at(line.len() - line.trim_start_matches(' ').len());
        let further = if indent.is_empty() { "" } else { "  " };
        fill(*WIDTH, indent, &format!("{indent}{further}"), text)
    };
    Vec::from_iter(text.split('\n').map(line)).join("\n")
}

/// `text` after `lead`, with its further lines after `indent`.
pub(crate) fn fill(width: Option<usize>, lead: &str, indent: &str, text: &str) -> String {
    if text.is_empty() {
        return lead.trim_end().to_owned();
    }
    let options = Options::new(width.unwrap_or(usize::MAX))
        .initial_indent(lead)
        .subsequent_indent(indent)
        .break_words(false)
        .word_splitter(WordSplitter::NoHyphenation)
        .word_separator(WordSeparator::Custom(words));
    textwrap::fill(text, options).trim_end().to_owned()
}

fn words(line: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
    let mut is_quoted = false;
    let words = line.split_inclusive(move |c| {
        is_quoted ^= c == '`';
        c == ' ' && !is_quoted
    });
    Box::new(words.map(Word::from))
}

/// `text` beside `lead`, as the last cell of a table's row.
pub(crate) fn beside(width: Option<usize>, lead: &str, text: &str) -> String {
    let taken = display_width(lead);
    let left = width.map_or(usize::MAX, |width| width.saturating_sub(taken));
    let longest = text.split_whitespace().map(display_width).max().unwrap_or_default();
    if left < longest.max(NARROWEST) && text.lines().any(|line| display_width(line) > left) {
        return format!("{}\n{}", lead.trim_end(), fill(width, "      ", "      ", text));
    }
    fill(width, lead, &" ".repeat(taken), text)
}

/// Aligned columns, indented by two spaces. Only the last one is wrapped.
pub(crate) fn table(rows: impl IntoIterator<Item = impl AsRef<[String]>>) -> String {
    table_within(*WIDTH, rows)
}

pub(super) fn table_within(
    width: Option<usize>,
    rows: impl IntoIterator<Item = impl AsRef<[String]>>,
) -> String {
    let rows = Vec::from_iter(rows);
    let widths = column_widths(&rows);
    let line = |row: &[String]| {
        let Some((last, cells)) = row.split_last() else { return String::new() };
        let mut lead = "  ".to_owned();
        for (cell, width) in cells.iter().zip(&widths).filter(|(_, width)| **width > 0) {
            lead.extend([cell, &" ".repeat(width - display_width(cell) + 2)].map(String::as_str));
        }
        beside(width, &lead, last)
    };
    Vec::from_iter(rows.iter().map(|row| line(row.as_ref()))).join("\n")
}

pub(super) fn column_widths(rows: &[impl AsRef<[String]>]) -> Vec<usize> {
    let count = rows.first().map_or(0, |row| row.as_ref().len());
    let widest = |at: usize| {
        rows.iter().filter_map(|row| row.as_ref().get(at)).map(|it| display_width(it)).max()
    };
    (0..count).filter_map(widest).collect()
}

/// Joins the parts that are not empty, with a blank line between them.
pub(crate) fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n\n")
}

/// `body` under a heading, or nothing if it is empty.
pub(crate) fn section(heading: &str, body: &str) -> String {
    if body.is_empty() { String::new() } else { format!("{}\n{body}", wrap(&paint(BOLD, heading))) }
}

pub(crate) fn warning(text: impl Display) -> String {
    prose(format_args!("{}: {text}", paint(YELLOW, "warning")))
}

/// A warning for each of `texts`.
pub(super) fn warnings(texts: &[String]) -> String {
    Vec::from_iter(texts.iter().map(warning)).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_and_an_id_are_never_broken() {
        let text = "run `vpcward down blue --yes` for subnet-0123456789abcdef0";
        assert_eq!(
            fill(Some(20), "", "", text),
            "run\n`vpcward down blue --yes`\nfor\nsubnet-0123456789abcdef0"
        );
    }

    #[test]
    fn colour_and_wide_letters_do_not_shift_a_column() {
        let rows = [
            [paint(RED, "ab"), "x".into()],
            ["日本".into(), "y".into()],
            ["c".into(), String::new()],
        ];
        let plain = anstream::adapter::strip_str(&table_within(None, rows)).to_string();
        assert_eq!(plain, "  ab    x\n  日本  y\n  c");
    }
}
