//! Client tokens, which make a create safe to repeat.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::cloud::Cloud;
use crate::error::{ApiError, ApiResult};
use crate::store::{Resource, Row};
use crate::wire::{Params, Xml};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Tokens(BTreeMap<String, Token>);

#[derive(Clone, Serialize, Deserialize)]
struct Token {
    params: Params,
    resource: String,
    /// Repeated once the resource is gone, so that a late replay builds nothing.
    first_answer: Xml,
    /// AWS states no lifetime. Here a token lasts until an hour after its resource was deleted.
    expires: Option<Timestamp>,
}

impl Token {
    fn is_valid(&self, now: Timestamp) -> bool {
        self.expires.is_none_or(|expiry| expiry > now)
    }
}

impl Tokens {
    pub(crate) fn knows<T: Resource>(&self, params: &Params, now: Timestamp) -> bool {
        key::<T>(params).and_then(|key| self.0.get(&key)).is_some_and(|token| token.is_valid(now))
    }

    pub(crate) fn expire(&mut self, resource: &str, at: Timestamp) {
        for token in self.0.values_mut().filter(|token| token.resource == resource) {
            token.expires = Some(at);
        }
    }
}

fn key<T: Resource>(params: &Params) -> Option<String> {
    params.get("ClientToken").map(|token| format!("{:?}/{token}", T::KIND))
}

/// Creates a resource unless the request's token has done so before, and describes it as it is now.
pub(super) fn once<T: Resource>(
    cloud: &mut Cloud,
    params: &Params,
    create: fn(&mut Cloud, &Params) -> ApiResult<Row<T>>,
    render: fn(&Row<T>, &Cloud) -> Xml,
) -> ApiResult<Xml> {
    if params.get("ClientToken").is_some_and(|token| token.len() > 64 || !token.is_ascii()) {
        return Err(ApiError::invalid("ClientToken takes up to 64 ASCII characters"));
    }
    let now = cloud.now;
    cloud.store.tokens.0.retain(|_, token| token.is_valid(now));
    let key = key::<T>(params);
    if let Some(token) = key.as_ref().and_then(|key| cloud.store.tokens.0.get(key)) {
        if token.params != *params {
            return Err(ApiError::new(
                "IdempotentParameterMismatch",
                "This token came with other parameters before",
            ));
        }
        let present = cloud.store.get(&token.resource).map(|row| render(row, cloud));
        return Ok(present.unwrap_or_else(|| token.first_answer.clone()));
    }
    let row = create(cloud, params)?;
    let answer = render(&row, cloud);
    if let Some(key) = key {
        let token = Token {
            params: params.clone(),
            resource: row.id,
            first_answer: answer.clone(),
            expires: None,
        };
        cloud.store.tokens.0.insert(key, token);
    }
    Ok(answer)
}

/// The response of most creates that take a token: the resource, and the token again.
pub(super) fn response(params: &Params, element: &str, resource: &Xml) -> Xml {
    Xml::new().node(element, resource).optional("clientToken", params.get("ClientToken"))
}
