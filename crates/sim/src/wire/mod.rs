//! From HTTP to a request that names its service, region and action, and back.

pub(crate) mod paging;
mod params;
mod xml;

use bytes::Bytes;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderValue, StatusCode};
use serde::{Deserialize, Serialize};

pub(crate) use self::params::Params;
pub(crate) use self::xml::Xml;
use crate::ec2::zones;
use crate::error::{ApiError, ApiResult};
use crate::service::Service;

/// The same in every response, so that equal states give equal bodies.
pub(crate) const REQUEST_ID: &str = "00000000-0000-4000-8000-000000000000";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Request {
    pub(crate) region: String,
    pub(crate) service: Service,
    pub(crate) action: String,
    pub(crate) params: Params,
}

impl Request {
    pub(crate) fn new(
        region: &str,
        service: Service,
        action: &str,
        params: Params,
    ) -> ApiResult<Self> {
        if zones::region_code(region).is_none() {
            let message =
                format!("The request is signed for '{region}', which is not a region's name");
            return Err(ApiError::new("AuthFailure", message).with_status(401));
        }
        Ok(Self { region: region.to_owned(), service, action: action.to_owned(), params })
    }
}

pub(crate) struct Answer {
    pub(crate) status: u16,
    pub(crate) body: String,
}

impl Answer {
    pub(crate) fn ok(body: String) -> Self {
        Self { status: 200, body }
    }
}

/// A refusal comes with the service in whose protocol it should be sent.
pub(crate) fn decode(request: &http::Request<Bytes>) -> Result<Request, (Service, ApiError)> {
    let Some((region, signing_name)) = credential_scope(request) else {
        let error =
            ApiError::new("MissingAuthenticationToken", "Sign the request, with any credentials");
        return Err((Service::Ec2, error.with_status(403)));
    };
    let query = request.uri().query().unwrap_or_default().as_bytes();
    let params: Params =
        form_urlencoded::parse(query).chain(form_urlencoded::parse(request.body())).collect();
    let service = Service::named(signing_name).map_err(|error| (Service::Ec2, error))?;
    decode_query(region, service, params).map_err(|error| (service, error))
}

fn decode_query(region: &str, service: Service, mut params: Params) -> ApiResult<Request> {
    let action = params
        .take("Action")
        .ok_or_else(|| ApiError::new("MissingAction", "No action is named"))?;
    if params.take("Version").as_deref() != Some(service.version()) {
        return Err(ApiError::new(
            "NoSuchVersion",
            format!("Version must be {}", service.version()),
        ));
    }
    Request::new(region, service, &action, params)
}

/// The region and service in `Credential=KEY/DATE/REGION/SERVICE/aws4_request`.
fn credential_scope(request: &http::Request<Bytes>) -> Option<(&str, &str)> {
    let header = request.headers().get(AUTHORIZATION)?.to_str().ok()?;
    let (credential, _) = header.split_once("/aws4_request")?;
    let mut parts = credential.rsplit('/');
    let service = parts.next()?;
    Some((parts.next()?, service))
}

pub(crate) fn encode(service: Service, result: ApiResult<Answer>) -> http::Response<String> {
    let answer = result
        .unwrap_or_else(|error| Answer { status: error.status, body: error_body(service, &error) });
    let mut response = http::Response::new(answer.body);
    *response.status_mut() =
        StatusCode::from_u16(answer.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/xml;charset=UTF-8"));
    response.headers_mut().insert("x-amzn-requestid", HeaderValue::from_static(REQUEST_ID));
    response
}

fn error_body(service: Service, error: &ApiError) -> String {
    let detail = Xml::new().text("Code", &error.code).text("Message", &error.message);
    if service == Service::Ec2 {
        let errors = Xml::new().node("Error", &detail);
        return Xml::new()
            .node("Errors", &errors)
            .text("RequestID", REQUEST_ID)
            .document("Response", None);
    }
    let detail = detail.text("Type", if error.status < 500 { "Sender" } else { "Receiver" });
    Xml::new().node("Error", &detail).text("RequestId", REQUEST_ID).document("ErrorResponse", None)
}
