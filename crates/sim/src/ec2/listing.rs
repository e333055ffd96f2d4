//! What all Describe calls have in common: ids, filters and pages.

use super::filters::{Field, Filter};
use crate::cloud::Cloud;
use crate::error::{ApiError, ApiResult};
use crate::store::{Resource, Row};
use crate::wire::paging::{Page, page};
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
        self.describe_among(cloud, params, cloud.all_seen(), T::not_found)
    }
}

impl<T> Listing<T> {
    /// Answers from `rows`, which are in the order of their ids.
    pub(super) fn describe_among(
        &self,
        cloud: &Cloud,
        params: &Params,
        rows: Vec<&Row<T>>,
        not_found: fn(&str) -> ApiError,
    ) -> ApiResult<Xml> {
        Ok(self.render_page(cloud, self.select(cloud, params, rows, not_found)?))
    }

    /// The page of `rows` that the request asks for.
    pub(super) fn select<'a>(
        &self,
        cloud: &Cloud,
        params: &Params,
        mut rows: Vec<&'a Row<T>>,
        not_found: fn(&str) -> ApiError,
    ) -> ApiResult<Page<'a, T>> {
        let filters = Filter::parse_all(params, self.fields)?;
        let ids = params.list(self.ids);
        let limit = self.limit(params, &ids)?;
        // One unknown id fails the whole call, while a filter that matches nothing does not.
        if let Some(unknown) = ids.iter().find(|id| !rows.iter().any(|row| row.id == **id)) {
            return Err(not_found(unknown));
        }
        rows.retain(|row| {
            (ids.is_empty() || ids.contains(&row.id.as_str()))
                && filters.iter().all(|filter| filter.admits(row, cloud))
        });
        if self.max_page.is_some() && ids.is_empty() {
            page(cloud.settings, rows, limit, params.get("NextToken")).ok_or_else(|| {
                ApiError::new("InvalidPaginationToken", "No call handed out this token")
            })
        } else {
            Ok(Page { rows, next: None })
        }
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
