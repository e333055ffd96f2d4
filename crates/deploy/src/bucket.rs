//! The S3 bucket through which the code, the state machines and the template reach CloudFormation.

use std::time::Duration;

use aws_config::SdkConfig;
use aws_sdk_s3::{Client, presigning::PresigningConfig, types::CreateBucketConfiguration};
use sha2::{Digest, Sha256};
use vpcward_model::Error;

use crate::{Operator, Reply, stack::Stack};

pub(crate) struct Bucket {
    client: Client,
    name: String,
    /// The account that must own it.
    owner: Option<String>,
    prefix: String,
}

impl Bucket {
    fn default_name(stack: &Stack) -> String {
        format!("vpcward-{}-{}", stack.account, stack.region)
    }

    /// The bucket that is `given`, or else the default one, which is created if it is missing.
    pub(crate) async fn open(
        config: &SdkConfig,
        stack: &Stack,
        given: Option<&str>,
        operator: &dyn Operator,
    ) -> Result<Self, Error> {
        let (client, prefix) = (Client::new(config), stack.name.clone());
        let default = Self::default_name(stack);
        let name = given.unwrap_or(&default).to_owned();
        // Anybody can guess the default name, and code must not pass through somebody else's bucket.
        let owner = (name == default).then(|| stack.account.clone());
        let call = client.head_bucket().bucket(&name).set_expected_bucket_owner(owner.clone());
        let found = call.send().await;
        match found.as_ref().err().and_then(|it| it.raw_response()).map(|it| it.status().as_u16()) {
            Some(301 | 400 | 404) if owner.is_none() => {
                return Err(Error::invalid(format!(
                    "there is no bucket {name:?} in {}. Give --bucket the name of one that is there",
                    stack.region
                )));
            }
            // Uploading needs no permission to list.
            Some(403) if owner.is_none() => {}
            Some(404) => {
                operator.tell(&format!("Creating the bucket {name}."));
                // S3 refuses to be told its default region.
                let region = Some(stack.region.as_str()).filter(|region| *region != "us-east-1");
                let place = CreateBucketConfiguration::builder();
                let place = region.map(|region| place.location_constraint(region.into()).build());
                let call = client.create_bucket().bucket(&name);
                call.set_create_bucket_configuration(place)
                    .send()
                    .await
                    .during("s3:CreateBucket")?;
            }
            Some(403) => {
                return Err(Error::failed(format!(
                    "the bucket {name} belongs to another account, or these credentials lack \
                     s3:ListBucket on it. Name a bucket of yours in {} with --bucket",
                    stack.region
                )));
            }
            _ => drop(found.during("s3:ListBucket")?),
        }
        Ok(Self { client, name, owner, prefix })
    }

    /// Stores `bytes` under their hash, so that CloudFormation sees a change only if there is one.
    async fn put(&self, bytes: Vec<u8>, extension: &str) -> Result<String, Error> {
        let key = format!("{}/{}.{extension}", self.prefix, hex::encode(Sha256::digest(&bytes)));
        let call = self.client.put_object().bucket(&self.name).key(&key).body(bytes.into());
        call.set_expected_bucket_owner(self.owner.clone()).send().await.during("s3:PutObject")?;
        Ok(key)
    }

    /// Stores a file that the template refers to, and returns its `s3://` URI.
    pub(crate) async fn put_file(&self, bytes: Vec<u8>, extension: &str) -> Result<String, Error> {
        Ok(format!("s3://{}/{}", self.name, self.put(bytes, extension).await?))
    }

    /// Stores the template, and returns its `https://` URL.
    pub(crate) async fn put_template(&self, text: String) -> Result<String, Error> {
        let key = self.put(text.into_bytes(), "yaml").await?;
        // Presigning is how the SDK tells the URL in this partition. The signature is not needed.
        let expiry = PresigningConfig::expires_in(Duration::from_secs(1));
        let expiry = expiry.map_err(|error| Error::failed(error.to_string()))?;
        let call = self.client.get_object().bucket(&self.name).key(key);
        let request = call.presigned(expiry).await.during("s3:GetObject")?;
        Ok(request.uri().split('?').next().unwrap_or_default().to_owned())
    }
}
