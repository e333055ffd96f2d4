//! Credentials, region and endpoints, from the standard AWS environment.

use std::error::Error as StdError;

use aws_config::{
    SdkConfig, profile::ProfileFileCredentialsProvider, provider_config::ProviderConfig,
};
use aws_credential_types::provider::{
    ProvideCredentials, SharedCredentialsProvider, error::CredentialsError,
};
use vpcward_model::Error;

use crate::args::Options;

/// Loads the configuration without checking credentials, for commands that may not call AWS.
pub(crate) async fn load(options: &Options) -> SdkConfig {
    let mut loader = aws_config::from_env();
    if let Some(profile) = &options.profile {
        loader = loader.profile_name(profile);
    }
    if let Some(region) = &options.region {
        loader = loader.region(aws_config::Region::new(region.to_string()));
    }
    loader.load().await
}

/// Also checks that credentials load, because a failed API call would not say why they are missing.
pub(crate) async fn require(options: &Options) -> Result<SdkConfig, Error> {
    let config = load(options).await;
    let error = match with_credentials(config, options.profile.as_deref()).await {
        Ok(config) => return Ok(config),
        Err(error) => error,
    };
    let problem = if matches!(error, CredentialsError::CredentialsNotLoaded(_)) {
        "no AWS credentials were found".to_owned()
    } else {
        let causes = std::iter::successors(error.source(), |cause| (*cause).source());
        let causes: Vec<String> = causes.map(ToString::to_string).collect();
        format!("the AWS credentials cannot be loaded: {}", causes.join(": "))
    };
    let step = match options.profile.as_deref().and_then(|name| shlex::try_quote(name).ok()) {
        Some(name) => format!(
            "Sign in with `aws sso login --profile {name}`, or set that profile up with \
             `aws configure --profile {name}`."
        ),
        None => "Sign in with `aws sso login` or `aws configure`, name a profile with --profile, \
                 or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
            .to_owned(),
    };
    Err(Error::failed(format!("{problem}\n{step} --sandbox needs no account.")))
}

/// The SDK prefers keys in the environment to a profile's. Here, as in the AWS CLI, a profile that is
/// named wins. One that has no credentials of its own leaves them to the environment.
async fn with_credentials(
    config: SdkConfig,
    profile: Option<&str>,
) -> Result<SdkConfig, CredentialsError> {
    if let Some(name) = profile {
        let settings = ProviderConfig::without_region().with_region(config.region().cloned());
        let own = ProfileFileCredentialsProvider::builder()
            .configure(&settings)
            .profile_name(name)
            .build();
        match own.provide_credentials().await {
            Ok(_) => {
                return Ok(config
                    .into_builder()
                    .credentials_provider(SharedCredentialsProvider::new(own))
                    .build());
            }
            Err(CredentialsError::CredentialsNotLoaded(_)) if exists(name).await => {}
            Err(error) => return Err(error),
        }
    }
    if let Some(provider) = config.credentials_provider() {
        provider.provide_credentials().await?;
    }
    Ok(config)
}

async fn exists(profile: &str) -> bool {
    let (files, variables, names) = Default::default();
    let all = aws_config::profile::load(&files, &variables, &names, None).await;
    all.is_ok_and(|all| all.get_profile(profile).is_some())
}
