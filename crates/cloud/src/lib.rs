//! The AWS calls that vpcward makes, a file per resource.
//!
//! Each method is one call, or one paged listing, and decides nothing. Listings are narrowed again
//! on this side, so a filter that AWS applies loosely can never widen what is acted on.

mod address;
mod error;
mod internet_gateway;
mod nat_gateway;
mod query;
mod resource;
mod route_table;
mod subnet;
mod survey;
mod tags;
mod vpc;
mod zones;

use std::{sync::Arc, time::Duration};

use aws_config::{SdkConfig, retry::RetryConfig, timeout::TimeoutConfig};
pub use error::{Class, CloudError};
pub use query::Query;
use tokio::sync::OnceCell;
use vpcward_model::{Account, Error, Region};

use crate::error::During;

type Result<T, E = CloudError> = std::result::Result<T, E>;

/// Short enough that a create has landed or failed well within its intent's settling period.
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(15);

/// One account, in any region.
#[derive(Clone, Debug)]
pub struct Aws {
    config: SdkConfig,
    account: Arc<OnceCell<Account>>,
}

impl Aws {
    /// Uses the credentials, endpoints and HTTP client of `config`.
    pub fn new(config: &SdkConfig) -> Self {
        let timeouts = TimeoutConfig::builder()
            .connect_timeout(Duration::from_secs(5))
            .operation_attempt_timeout(ATTEMPT_TIMEOUT);
        let config = config.to_builder().retry_config(RetryConfig::standard());
        Self { config: config.timeout_config(timeouts.build()).build(), account: Arc::default() }
    }

    /// The region that the environment names, for whatever names none itself.
    pub fn default_region(&self) -> Result<Region, Error> {
        let Some(region) = self.config.region() else {
            return Err(Error::invalid("no region is set; give --region, or set AWS_REGION"));
        };
        let region = region.as_ref();
        region
            .parse()
            .map_err(|why| Error::invalid(format!("the environment's region is {region:?}: {why}")))
    }

    /// The account's services in `region`.
    pub fn region(&self, region: &Region) -> Cloud {
        let config = self.config.to_builder().region(aws_config::Region::new(region.to_string()));
        let config = config.build();
        let single_shot = config.to_builder().retry_config(RetryConfig::disabled()).build();
        Cloud {
            ec2: aws_sdk_ec2::Client::new(&config),
            ec2_once: aws_sdk_ec2::Client::new(&single_shot),
            config,
            account: Arc::clone(&self.account),
        }
    }
}

/// One account's services in one region.
#[derive(Clone, Debug)]
pub struct Cloud {
    config: SdkConfig,
    ec2: aws_sdk_ec2::Client,
    /// For creates. If the SDK retried after a lost reply, it would make a twin, or report a
    /// refusal of the second try as if nothing had been made by the first.
    ec2_once: aws_sdk_ec2::Client,
    account: Arc<OnceCell<Account>>,
}

impl Cloud {
    /// The account that the credentials belong to. Asked once per process.
    pub async fn account(&self) -> Result<Account> {
        const ACTION: &str = "sts:GetCallerIdentity";
        let ask = || async {
            let sts = aws_sdk_sts::Client::new(&self.config);
            let identity = sts.get_caller_identity().send().await.during(ACTION)?;
            let account = identity.account().and_then(|account| account.parse().ok());
            account.ok_or(CloudError::incomplete(ACTION))
        };
        self.account.get_or_try_init(ask).await.cloned()
    }
}
