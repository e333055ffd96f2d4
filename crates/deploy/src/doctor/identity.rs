//! Checks the credentials and the clock, with one call to STS.

use std::sync::{Arc, OnceLock};

use aws_config::SdkConfig;
use aws_sdk_sts::config::{
    ConfigBag, Intercept, RuntimeComponents,
    interceptors::BeforeDeserializationInterceptorContextRef,
};
use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_types::{DateTime, date_time::Format};
use jiff::Timestamp;

use super::{Check, Verdict};
use crate::Reply;

/// AWS refuses a request whose signature is this many seconds off.
const REFUSED_SKEW: u64 = 300;

/// Runs are ordered by the times at which they start, so a smaller error can matter too.
const NOTICEABLE_SKEW: u64 = 30;

/// Notes by how many seconds this machine's clock is ahead of the `Date` in AWS's response.
#[derive(Debug, Default)]
struct Skew(Arc<OnceLock<i64>>);

impl Intercept for Skew {
    fn name(&self) -> &'static str {
        "Skew"
    }

    fn read_after_transmit(
        &self,
        context: &BeforeDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let date = context.response().headers().get("date");
        if let Some(date) = date.and_then(|date| DateTime::from_str(date, Format::HttpDate).ok()) {
            self.0.get_or_init(|| Timestamp::now().as_second() - date.secs());
        }
        Ok(())
    }
}

pub(super) async fn credentials_and_clock(config: &SdkConfig) -> Vec<Check> {
    let seconds = Arc::<OnceLock<i64>>::default();
    let call = aws_sdk_sts::Client::new(config).get_caller_identity().customize();
    let reply = call.interceptor(Skew(Arc::clone(&seconds))).send().await;
    let credentials = match reply.during("sts:GetCallerIdentity") {
        Ok(identity) => Check::ok("credentials", identity.arn.unwrap_or_default()),
        Err(error) => Check::of_error("credentials", Verdict::Failed, error),
    };
    [credentials].into_iter().chain(seconds.get().copied().map(clock)).collect()
}

fn clock(ahead: i64) -> Check {
    let (seconds, side) = (ahead.unsigned_abs(), if ahead > 0 { "ahead of" } else { "behind" });
    let found = format!("this machine is {seconds} seconds {side} AWS");
    let remedy = "Set the clock, for example by turning on NTP.";
    match seconds {
        REFUSED_SKEW.. => Check::failed("clock", found, remedy),
        NOTICEABLE_SKEW.. => Check::warning("clock", found, remedy),
        _ => Check::ok("clock", format!("within {NOTICEABLE_SKEW} seconds of AWS's")),
    }
}
