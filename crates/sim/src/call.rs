//! The record of one request.

use std::collections::BTreeMap;

use jiff::Timestamp;

/// A request that reached the simulator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// When it arrived, which is halfway through its latency.
    pub at: Timestamp,
    /// The account that its credentials belong to.
    pub account: String,
    /// The region that it was signed for.
    pub region: String,
    /// The service as the AWS CLI names it: `ec2`, `sts`, `eks`, `elbv2` and so on.
    pub service: String,
    /// The action, such as `CreateVpc`.
    pub action: String,
    /// The parameters under their wire names, such as `Filter.1.Name`.
    pub params: BTreeMap<String, String>,
    /// The error code that the client got, or `ReplyLost` if it got no reply.
    pub error: Option<String>,
}

impl Call {
    /// Whether the action asks for a change, whatever came of it.
    pub fn is_write(&self) -> bool {
        is_write(&self.action)
    }
}

pub(crate) fn is_write(action: &str) -> bool {
    !["Describe", "List", "Get", "AssumeRole"].iter().any(|verb| action.starts_with(verb))
}
