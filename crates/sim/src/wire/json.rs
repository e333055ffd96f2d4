//! JSON bodies, read into flat parameters, and the JSON 1.1 protocol of Service Quotas.

use bytes::Bytes;
use serde_json::Value;

use super::Request;
use crate::error::{ApiError, ApiResult};
use crate::service::Service;

pub(super) fn decode_quotas(region: &str, request: &http::Request<Bytes>) -> ApiResult<Request> {
    let target = request.headers().get("x-amz-target").and_then(|value| value.to_str().ok());
    let Some(action) = target.and_then(|target| target.strip_prefix("ServiceQuotasV20190624."))
    else {
        return Err(ApiError::new("UnknownOperationException", "X-Amz-Target names no action"));
    };
    Request::new(region, Service::Quotas, action, read(request.body())?.into_iter().collect())
}

pub(super) fn read(body: &[u8]) -> ApiResult<Vec<(String, String)>> {
    let mut params = Vec::new();
    if !body.is_empty() {
        let body: serde_json::Map<_, _> = serde_json::from_slice(body)
            .map_err(|error| ApiError::new("SerializationException", error.to_string()))?;
        for (name, value) in body {
            flatten(name, value, &mut params);
        }
    }
    Ok(params)
}

fn flatten(name: String, value: Value, params: &mut Vec<(String, String)>) {
    match value {
        Value::Null => {}
        Value::String(text) => params.push((name, text)),
        Value::Bool(_) | Value::Number(_) => params.push((name, value.to_string())),
        Value::Array(items) => {
            for (position, item) in (1..).zip(items) {
                flatten(format!("{name}.{position}"), item, params);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                flatten(format!("{name}.{key}"), field, params);
            }
        }
    }
}
