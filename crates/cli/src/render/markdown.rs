//! A plan as a comment on a pull request.
//!
//! Names, tags and warnings stand only inside fenced blocks, where Markdown sees no link, mention, HTML
//! or formatting.

use anstream::adapter::strip_str;
use vpcward_client::Forecast;

use super::{
    forecast::{cost, lists, place, totals},
    layout::fill,
    paragraphs,
};

/// How many bytes a block may have, so that all six fit the 65,536 characters of a comment on GitHub.
const BLOCK_BYTES: usize = 5_000;
const RESOURCES_BYTES: usize = 34_000;
/// A fenced block is not wrapped for the reader.
const SENTENCE_COLUMNS: usize = 100;

pub(crate) fn markdown(forecast: &Forecast) -> String {
    let place = place(forecast, &format!("`{}`", forecast.name));
    let head =
        format!("### {}\n\n- {place}\n- {}", totals(forecast), cost(forecast).replace('$', "\\$"));
    let sentences = |texts: &[String]| {
        Vec::from_iter(texts.iter().map(|text| fill(Some(SENTENCE_COLUMNS), "", "  ", text)))
            .join("\n")
    };
    let notes = [("What this means", &forecast.review.effects), ("Warnings", &forecast.warnings)];
    let notes =
        notes.map(|(heading, texts)| block(heading, "text", &sentences(texts), BLOCK_BYTES));
    let mut limits = [RESOURCES_BYTES].into_iter();
    let lists = lists(forecast, None).map(|(heading, body)| {
        let body = textwrap::dedent(&strip_str(&body).to_string());
        block(heading, "diff", &body, limits.next().unwrap_or(BLOCK_BYTES))
    });
    paragraphs([head].into_iter().chain(notes).chain(lists)) + "\n"
}

fn block(heading: &str, language: &str, body: &str, mut limit: usize) -> String {
    if body.is_empty() {
        return String::new();
    }
    let fits =
        |line: &&str| limit.checked_sub(line.len() + 1).inspect(|left| limit = *left).is_some();
    let lines = Vec::from_iter(body.lines().take_while(fits));
    let rest = match body.lines().count() - lines.len() {
        0 => String::new(),
        more => format!("\n\n{more} more lines are left out. `--format text` shows them all."),
    };
    let body = lines.join("\n");
    // Only a run of at least as many backticks can close the block.
    let fence = "`".repeat(body.split(|c| c != '`').map(str::len).fold(2, usize::max) + 1);
    format!("#### {heading}\n\n{fence}{language}\n{body}\n{fence}{rest}")
}
