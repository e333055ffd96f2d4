//! Cuts a list into pages.
//!
//! A token holds the last id that was sent, so that a list which changes between two pages neither
//! repeats nor skips what stayed.

use std::fmt::Write;

use super::Params;
use crate::error::{ApiError, ApiResult};
use crate::settings::Settings;
use crate::store::Row;

pub(crate) struct Page<'a, T> {
    pub(crate) rows: Vec<&'a Row<T>>,
    pub(crate) next: Option<String>,
}

/// How a service other than EC2 names and bounds its paging parameters.
pub(crate) struct Paging {
    pub(crate) limit: &'static str,
    pub(crate) most: usize,
    pub(crate) default: usize,
    pub(crate) token: &'static str,
    /// The error code for a bad limit or token.
    pub(crate) refusal: &'static str,
}

impl Paging {
    pub(crate) fn page<'a, T>(
        &self,
        settings: &Settings,
        params: &Params,
        rows: Vec<&'a Row<T>>,
    ) -> ApiResult<Page<'a, T>> {
        let limit = params.parsed(self.limit)?.unwrap_or(self.default);
        if !(1..=self.most).contains(&limit) {
            return Err(ApiError::new(self.refusal, format!("{} cannot be {limit}", self.limit)));
        }
        page(settings, rows, Some(limit), params.get(self.token))
            .ok_or_else(|| ApiError::new(self.refusal, "No call handed out this token"))
    }
}

/// The page of `rows`, which are in the order of their ids, that `token` leads to. `None` if the
/// token is not one of ours.
pub(crate) fn page<'a, T>(
    settings: &Settings,
    rows: impl IntoIterator<Item = &'a Row<T>>,
    limit: Option<usize>,
    token: Option<&str>,
) -> Option<Page<'a, T>> {
    let (after_empty_page, last) = token.map_or(Some((false, String::new())), read_token)?;
    if settings.empty_pages && !after_empty_page {
        return Some(Page { rows: Vec::new(), next: Some(write_token(true, &last)) });
    }
    let size = limit.into_iter().chain(settings.page_size).min().unwrap_or(usize::MAX).max(1);
    let rest = rows.into_iter().skip_while(|row| row.id <= last);
    let mut rows: Vec<_> = rest.take(size.saturating_add(1)).collect();
    let next = (rows.len() > size).then(|| write_token(false, &rows[size - 1].id));
    rows.truncate(size);
    Some(Page { rows, next })
}

/// The last id that was sent before this token. Empty if none was.
pub(crate) fn last_sent(token: Option<&str>) -> String {
    token.and_then(read_token).map(|(_, last)| last).unwrap_or_default()
}

fn write_token(after_empty_page: bool, last: &str) -> String {
    let mut token = String::from(if after_empty_page { "pageE" } else { "pageF" });
    for byte in last.bytes() {
        // Writing to a string cannot fail.
        let _ = write!(token, "{byte:02x}");
    }
    token
}

fn read_token(token: &str) -> Option<(bool, String)> {
    let (after_empty_page, hex) = match token.split_at_checked(5)? {
        ("pageE", hex) => (true, hex),
        ("pageF", hex) => (false, hex),
        _ => return None,
    };
    let byte = |at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
    let bytes = (0..hex.len()).step_by(2).map(byte).collect::<Option<_>>()?;
    Some((after_empty_page, String::from_utf8(bytes).ok()?))
}
