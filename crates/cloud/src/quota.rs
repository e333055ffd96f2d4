//! Service Quotas.

use vpcward_model::quota::Quota;

use crate::{Cloud, CloudError, Result, error::During};

impl Cloud {
    /// The account's limit in this region.
    pub async fn limit(&self, quota: &Quota) -> Result<usize> {
        const ACTION: &str = "servicequotas:GetServiceQuota";
        let call = aws_sdk_servicequotas::Client::new(&self.config).get_service_quota();
        let reply =
            call.service_code(quota.service).quota_code(quota.code).send().await.during(ACTION)?;
        let value = reply.quota().and_then(|quota| quota.value());
        value
            .and_then(|value| format!("{value:.0}").parse().ok())
            .ok_or(CloudError::incomplete(ACTION))
    }
}
