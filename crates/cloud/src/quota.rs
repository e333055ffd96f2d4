//! Service Quotas.

use aws_sdk_servicequotas::{Client, types::ServiceQuota};
use vpcward_model::rules::quota::Quota;

use crate::{Cloud, Reply, Result};

impl Cloud {
    /// The account's limit in this region: its applied value, or AWS's default if it has none.
    pub async fn limit(&self, quota: &Quota) -> Result<usize> {
        let client = Client::new(&self.config);
        let call = client.get_service_quota().service_code(quota.service).quota_code(quota.code);
        let reply = call.send().await.unless_gone("servicequotas:GetServiceQuota")?;
        if let Some(applied) = reply.and_then(|reply| value(reply.quota()?)) {
            return Ok(applied);
        }
        let call = client.get_aws_default_service_quota().service_code(quota.service);
        let reply = call.quota_code(quota.code).send().await;
        reply.one("servicequotas:GetAWSDefaultServiceQuota", |reply| value(reply.quota()?))
    }
}

fn value(quota: &ServiceQuota) -> Option<usize> {
    format!("{:.0}", quota.value()?).parse().ok()
}
