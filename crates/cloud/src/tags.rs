//! EC2 tags.

use aws_sdk_ec2::types::{ResourceType, Tag, TagSpecification};
use vpcward_model::{ResourceId, tags::Tags};

use crate::{Cloud, Result, error::During};

impl Cloud {
    /// Adds tags, or overwrites their values.
    pub async fn tag(&self, id: &ResourceId, tags: &Tags) -> Result<()> {
        let call = self.ec2.create_tags().resources(id.as_str()).set_tags(Some(write(tags)));
        call.send().await.done("ec2:CreateTags")
    }

    /// Takes off the tags with these keys.
    pub async fn untag(&self, id: &ResourceId, keys: &[&String]) -> Result<()> {
        // With no keys, EC2 would take off every tag.
        if keys.is_empty() {
            return Ok(());
        }
        let tags = keys.iter().map(|key| Tag::builder().key(*key).build()).collect();
        let call = self.ec2.delete_tags().resources(id.as_str()).set_tags(Some(tags));
        call.send().await.done("ec2:DeleteTags")
    }
}

fn write(tags: &Tags) -> Vec<Tag> {
    tags.iter().map(|(key, value)| Tag::builder().key(key).value(value).build()).collect()
}

/// Tags for a create call, so that no resource ever exists without them.
pub(crate) fn at_creation(kind: ResourceType, tags: &Tags) -> TagSpecification {
    TagSpecification::builder().resource_type(kind).set_tags(Some(write(tags))).build()
}

pub(crate) fn read(tags: &[Tag]) -> Tags {
    collect(tags.iter().map(|tag| (tag.key(), tag.value())))
}

/// Tags from the key and value pairs of any service.
pub(crate) fn collect<'a>(pairs: impl Iterator<Item = (Option<&'a str>, Option<&'a str>)>) -> Tags {
    let pair = |(key, value): (Option<&str>, Option<&str>)| {
        Some((key?.to_owned(), value.unwrap_or_default().to_owned()))
    };
    pairs.filter_map(pair).collect()
}
