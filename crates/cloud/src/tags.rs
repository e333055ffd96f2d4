//! EC2 tags.

use aws_sdk_ec2::types::{ResourceType, Tag, TagSpecification};
use futures::future::{join_all, try_join_all};
use vpcward_model::{
    Kind, Name, ResourceId,
    resource::{Resource, tags::NETWORK},
    rules::unrecorded::{KEYS, Tagged},
    spec::Tags,
};

use crate::{Class, Cloud, Query, Reply, Result, filter};

impl Cloud {
    /// All that is tagged with a network's name, in one call. Some of it may have been deleted.
    pub async fn tagged(&self, name: &Name) -> Result<Tagged> {
        let call = self.ec2.describe_tags().filters(filter("key", KEYS));
        let call = call.filters(filter("value", [name.as_str(), "true"]));
        let items = call.into_paginator().page_size(1000).items().send().try_collect().await;
        let items = match items.during("ec2:DescribeTags") {
            Err(error) if matches!(error.class, Class::Denied | Class::Rejected) => {
                return self.tagged_by_kind(name).await;
            }
            other => other?,
        };
        let mut tagged = Tagged::new();
        for item in items {
            if let (Some(id), Some(key)) = (item.resource_id, item.key) {
                let tags = tagged.entry(id.as_str().into()).or_default();
                tags.insert(key, item.value.unwrap_or_default());
            }
        }
        tagged.retain(|_, tags| tags.get(NETWORK).is_some_and(|value| value == name.as_str()));
        Ok(tagged)
    }

    /// The same for a role without `ec2:DescribeTags`. Every network must be able to list VPCs and
    /// subnets. Any other kind that the role may not list is one that it cannot have created.
    async fn tagged_by_kind(&self, name: &Name) -> Result<Tagged> {
        let query = Query::Tag(NETWORK, name.as_str());
        let listings = join_all(Kind::tagged().map(|(kind, _)| self.list(kind, query))).await;
        let mut tagged = Tagged::new();
        for ((kind, _), listing) in Kind::tagged().zip(listings) {
            let is_optional = !matches!(kind, Kind::Vpc | Kind::Subnet);
            match listing {
                Err(error) if is_optional && error.class == Class::Denied => {}
                other => tagged.extend(other?.into_iter().map(|found| (found.id, found.tags))),
            }
        }
        Ok(tagged)
    }

    /// Those of `ids` that exist and are of a kind that vpcward tags. Only those kinds are listed.
    pub async fn find_tagged(&self, ids: &[&ResourceId]) -> Result<Vec<Resource>> {
        let listings = Kind::tagged().map(|(kind, prefix)| async move {
            let ids = Vec::from_iter(ids.iter().filter(|id| id.is_a(prefix)).copied().cloned());
            self.list(kind, Query::Ids(&ids)).await
        });
        Ok(try_join_all(listings).await?.concat())
    }

    /// Adds tags, or overwrites their values.
    pub async fn tag(&self, id: &ResourceId, tags: &Tags) -> Result<()> {
        let call = self.ec2.create_tags().resources(id.as_str()).set_tags(Some(write(tags)));
        let result = call.send().await.done("ec2:CreateTags");
        self.naming(&[id], &[], result).await.map_err(|error| error.counted_on(id))
    }

    /// Removes the tags with these keys.
    pub async fn untag(&self, id: &ResourceId, keys: &[&String]) -> Result<()> {
        // With no keys, EC2 would remove every tag.
        if keys.is_empty() {
            return Ok(());
        }
        let tags = keys.iter().map(|key| Tag::builder().key(*key).build()).collect();
        let call = self.ec2.delete_tags().resources(id.as_str()).set_tags(Some(tags));
        let result = call.send().await.done("ec2:DeleteTags");
        self.naming(&[id], &[], result).await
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
