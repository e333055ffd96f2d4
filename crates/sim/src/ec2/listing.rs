//! What all Describe calls have in common: ids, filters and pages.

use std::collections::{BTreeMap, BTreeSet};

use super::filters::{Field, Filter};
use crate::cloud::Cloud;
use crate::error::{ApiError, ApiResult};
use crate::index::EVERY_ROW;
use crate::store::{Resource, Row};
use crate::wire::paging::{Page, last_sent, page};
use crate::wire::{Params, Xml};

/// What sets one Describe call apart from the others.
pub(super) struct Listing<T: 'static> {
    /// The parameter that lists ids.
    pub(super) ids: &'static str,
    /// The element that holds the results.
    pub(super) set: &'static str,
    /// The highest `MaxResults`, or `None` for a call that has no pages.
    pub(super) max_page: Option<usize>,
    pub(super) fields: &'static [Field<T>],
    pub(super) render: fn(&Row<T>, &Cloud) -> Xml,
}

impl<T: Resource> Listing<T> {
    pub(super) fn describe(&self, cloud: &Cloud, params: &Params) -> ApiResult<Xml> {
        self.describe_among(cloud, params, self.candidates(cloud, params)?, T::not_found)
    }

    /// What a read shows, less most of what the request's ids, filters and token rule out.
    pub(super) fn candidates<'a>(
        &self,
        cloud: &'a Cloud,
        params: &Params,
    ) -> ApiResult<impl Iterator<Item = &'a Row<T>> + use<'a, T>> {
        let ids: Vec<_> = params.list(self.ids).into_iter().map(str::to_owned).collect();
        if !ids.is_empty() {
            return Ok(cloud.seen_under(&ids, ""));
        }
        let filters = Filter::parse_all(params, self.fields)?;
        let keys = filters
            .iter()
            .filter_map(|filter| filter.index_keys(T::INDEXED_FILTERS))
            .min_by_key(|keys| T::table(cloud.store).count_under(keys))
            .unwrap_or_else(|| vec![EVERY_ROW.to_owned()]);
        Ok(cloud.seen_under(&keys, &last_sent(params.get("NextToken"))))
    }
}

impl<T> Listing<T> {
    /// Answers from `rows`, which are in the order of their ids.
    pub(super) fn describe_among<'a>(
        &self,
        cloud: &Cloud,
        params: &Params,
        rows: impl IntoIterator<Item = &'a Row<T>>,
        not_found: fn(&str) -> ApiError,
    ) -> ApiResult<Xml> {
        Ok(self.render_page(cloud, self.select(cloud, params, rows, not_found)?))
    }

    /// The page of `rows` that the request asks for.
    pub(super) fn select<'a>(
        &self,
        cloud: &Cloud,
        params: &Params,
        rows: impl IntoIterator<Item = &'a Row<T>>,
        not_found: fn(&str) -> ApiError,
    ) -> ApiResult<Page<'a, T>> {
        let filters = Filter::parse_all(params, self.fields)?;
        let ids = params.list(self.ids);
        let limit = self.limit(params, &ids)?;
        let admitted = |row: &&Row<T>| filters.iter().all(|filter| filter.admits(row, cloud));
        let rows = rows.into_iter();
        if !ids.is_empty() {
            let wanted: BTreeSet<_> = ids.iter().copied().collect();
            let named: BTreeMap<_, _> = rows
                .map(|row| (row.id.as_str(), row))
                .filter(|(id, _)| wanted.contains(id))
                .collect();
            // One unknown id fails the whole call, while a filter that matches nothing does not.
            if let Some(unknown) = ids.iter().find(|id| !named.contains_key(**id)) {
                return Err(not_found(unknown));
            }
            return Ok(Page { rows: named.into_values().filter(admitted).collect(), next: None });
        }
        if self.max_page.is_none() {
            return Ok(Page { rows: rows.filter(admitted).collect(), next: None });
        }
        page(cloud.settings, rows.filter(admitted), limit, params.get("NextToken"))
            .ok_or_else(|| ApiError::new("InvalidPaginationToken", "No call handed out this token"))
    }

    pub(super) fn render_page(&self, cloud: &Cloud, page: Page<T>) -> Xml {
        let items = page.rows.into_iter().map(|row| (self.render)(row, cloud));
        Xml::new().items(self.set, items).optional("nextToken", page.next)
    }

    fn limit(&self, params: &Params, ids: &[&str]) -> ApiResult<Option<usize>> {
        if ids.len() > 1000 {
            return Err(ApiError::invalid("A call takes at most 1000 ids"));
        }
        let (Some(limit), Some(most)) = (params.parsed("MaxResults")?, self.max_page) else {
            return Ok(None);
        };
        if !ids.is_empty() {
            return Err(ApiError::combination(format!("MaxResults does not go with {}", self.ids)));
        }
        if !(5..=most).contains(&limit) {
            return Err(ApiError::new(
                "InvalidMaxResults",
                format!("MaxResults must be from 5 to {most}"),
            ));
        }
        Ok(Some(limit.min(1000)))
    }
}
