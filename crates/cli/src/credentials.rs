//! Credentials, region and endpoints, from the standard AWS environment.

use std::error::Error as StdError;

use aws_config::{
    SdkConfig, default_provider::region::DefaultRegionChain,
    meta::credentials::CredentialsProviderChain, profile::ProfileFileCredentialsProvider,
    provider_config::ProviderConfig,
};
use aws_credential_types::provider::{ProvideCredentials, error::CredentialsError};
use vpcward_model::Error;

use crate::args::Options;

/// Loads the configuration without checking credentials, for commands that may not call AWS.
pub(crate) async fn load(options: &Options) -> SdkConfig {
    let mut loader = aws_config::from_env();
    if let Some(profile) = &options.profile {
        // The SDK would prefer keys in the environment to those of the profile, unlike the AWS CLI.
        let own = ProfileFileCredentialsProvider::builder().profile_name(profile);
        let region = DefaultRegionChain::builder().profile_name(profile).build().region().await;
        let region =
            options.region.as_ref().map(|it| aws_config::Region::new(it.to_string())).or(region);
        let own = own.configure(&ProviderConfig::without_region().with_region(region)).build();
        let chain = CredentialsProviderChain::first_try("Profile", own).or_default_provider().await;
        loader = loader.profile_name(profile).credentials_provider(chain);
    }
    if let Some(region) = &options.region {
        loader = loader.region(aws_config::Region::new(region.to_string()));
    }
    loader.load().await
}

/// Also checks that credentials load, because a failed API call would not say why they are missing.
pub(crate) async fn require(options: &Options) -> Result<SdkConfig, Error> {
    let config = load(options).await;
    let Some(provider) = config.credentials_provider() else { return Ok(config) };
    let Err(error) = provider.provide_credentials().await else { return Ok(config) };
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
