//! Lambda functions, as far as they hold interfaces in a VPC.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::agenda::Event;
use crate::cloud::Cloud;
use crate::error::{ApiError, ApiResult};
use crate::service::Action;
use crate::store::{Resource, Row};
use crate::wire::paging::Paging;
use crate::wire::{Answer, Params};

pub(crate) const ACTIONS: &[Action<Answer>] = &[
    ("ListFunctions", "FunctionVersion MaxItems Marker", list),
    // It takes only an empty `VpcConfig`, which leaves no parameter.
    ("UpdateFunctionConfiguration", "FunctionName", disconnect),
];

const PAGING: Paging = Paging {
    limit: "MaxItems",
    most: 10_000,
    default: 50,
    token: "Marker",
    refusal: "InvalidParameterValueException",
};

/// A function is kept only while it is connected to a VPC.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Function {
    pub(crate) vpc: String,
    pub(crate) subnet: String,
    /// What its interface goes with.
    pub(crate) owner: String,
}

impl Resource for Function {
    const NOT_FOUND: &'static str = "ResourceNotFoundException";

    fn vpc(&self) -> Option<&str> {
        Some(&self.vpc)
    }

    fn not_found(name: &str) -> ApiError {
        ApiError::new(Self::NOT_FOUND, format!("There is no function '{name}'")).with_status(404)
    }
}

fn list(cloud: &mut Cloud, params: &Params) -> ApiResult<Answer> {
    let page = PAGING.page(cloud.settings, params, cloud.all_seen::<Function>())?;
    let functions: Vec<Value> = page.rows.into_iter().map(render).collect();
    Ok(Answer::ok(json!({ "Functions": functions, "NextMarker": page.next }).to_string()))
}

fn render(function: &Row<Function>) -> Value {
    json!({
        "FunctionName": function.id,
        "Version": "$LATEST",
        "VpcConfig": { "VpcId": function.vpc, "SubnetIds": [function.subnet] },
    })
}

fn disconnect(cloud: &mut Cloud, params: &Params) -> ApiResult<Answer> {
    let function = cloud.need::<Function>(params.required("FunctionName")?)?;
    retire(cloud, &function.owner);
    Ok(Answer::ok(json!({ "FunctionName": function.id }).to_string()))
}

/// The function goes at once, and its interface up to 45 minutes later.
pub(crate) fn retire(cloud: &mut Cloud, owner: &str) {
    for name in cloud.ids::<Function>(|function| function.owner == owner) {
        cloud.remove::<Function>(&name);
    }
    let linger = cloud.settings.lambda_interface_linger.clone();
    cloud.schedule_within(&linger, Event::InterfacesReleased(owner.to_owned()));
}
