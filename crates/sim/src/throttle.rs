//! EC2's token buckets: one for each action in each account and region, shared by all callers.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::call::is_write;
use crate::error::{ApiError, ApiResult};
use crate::service::Service;
use crate::wire::Request;

#[derive(Default)]
pub(crate) struct Throttle {
    buckets: BTreeMap<String, Bucket>,
}

struct Bucket {
    tokens: f64,
    filled_at: Timestamp,
}

impl Throttle {
    pub(crate) fn admit(
        &mut self,
        account: &str,
        request: &Request,
        now: Timestamp,
    ) -> ApiResult<()> {
        if request.service != Service::Ec2 {
            return Ok(());
        }
        let (size, refill_per_second) = limits(request);
        // The size is in the key because an action's unfiltered calls have a bucket of their own.
        let key = format!("{account}/{}/{}/{size}", request.region, request.action);
        let bucket = self.buckets.entry(key).or_insert(Bucket { tokens: size, filled_at: now });
        let elapsed = now.duration_since(bucket.filled_at).as_secs_f64().max(0.0);
        bucket.tokens = size.min(bucket.tokens + elapsed * refill_per_second);
        bucket.filled_at = now;
        if bucket.tokens < 1.0 {
            let message = format!("Too many {} calls; slow down", request.action);
            return Err(ApiError::new("RequestLimitExceeded", message).with_status(503));
        }
        bucket.tokens -= 1.0;
        Ok(())
    }
}

/// The bucket's size and its refill per second.
fn limits(request: &Request) -> (f64, f64) {
    let asks_for_everything =
        || request.params.all().keys().all(|key| key == "IncludeManagedResources");
    match request.action.as_str() {
        "DescribeInstances" | "DescribeNetworkInterfaces" | "DescribeSecurityGroups"
            if asks_for_everything() =>
        {
            (50.0, 10.0)
        }
        "CreateNatGateway"
        | "DeleteNatGateway"
        | "AssociateNatGatewayAddress"
        | "DisassociateNatGatewayAddress" => (10.0, 1.0),
        "CreateVpcEndpoint" | "ModifyVpcEndpoint" | "DeleteVpcEndpoints" => (4.0, 0.3),
        "CreateTags" | "DeleteTags" => (100.0, 10.0),
        "CreateNetworkInterface" | "DeleteNetworkInterface" | "ModifyNetworkInterfaceAttribute" => {
            (100.0, 5.0)
        }
        action if is_write(action) => (50.0, 5.0),
        _ => (100.0, 20.0),
    }
}
