//! The rules of a spec that span several values.

mod groups;
mod routes;
mod subnets;

use std::fmt::Display;

use serde::Serialize;

pub(super) use self::{groups::MAX_GROUPS, routes::MAX_ROUTES, subnets::MAX_SUBNETS};
use super::{Cidr, NatMode, Spec, Zones};
use crate::{
    Error, ResourceId,
    plan::overlap,
    tags::{self, Tags},
};

pub(super) const MAX_ZONES: usize = 6;
pub(super) const MAX_SECONDARY_RANGES: usize = 4;
pub(super) const MAX_ADDRESSES: usize = 2 * MAX_ZONES;
pub(super) const MAX_ENDPOINTS: usize = 32;
pub(super) const MAX_FILE_SYSTEMS: usize = 8;
/// AWS allows 50 on a resource. The rest are for our own tags and those of Kubernetes.
pub(super) const MAX_TAGS: usize = 40;
/// Keeps the network's record, which holds the spec and the plan, within one DynamoDB item.
const MAX_SPEC_BYTES: usize = 64 * 1024;

impl Spec {
    /// Checks the rules that span several values.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        if !self.internet_gateway && self.nat_mode() != NatMode::None {
            let why = "a NAT gateway needs an internet gateway, and `internetGateway` is false; \
                       expected `none`";
            return Err(Error::bad_value("nat", self.nat, why));
        }
        self.validate_zones()?;
        validate_tags("tags", &self.tags, 0)?;
        self.vpc.iter().try_for_each(|vpc| validate_id("vpc", vpc, "vpc"))?;
        self.validate_ranges()?;
        self.validate_subnets()?;
        self.validate_groups()?;
        self.validate_routes()?;
        validate_list("endpoints", &self.endpoints, MAX_ENDPOINTS)?;
        validate_list("fileSystems", &self.file_systems, MAX_FILE_SYSTEMS)?;
        for (index, file_system) in self.file_systems.iter().enumerate() {
            validate_id(format_args!("fileSystems[{index}].id"), &file_system.id, "fs")?;
        }
        validate_list("addresses", &self.addresses, MAX_ADDRESSES)?;
        for (index, address) in self.addresses.iter().enumerate() {
            validate_id(format_args!("addresses[{index}]"), address, "eipalloc")?;
        }
        match serde_json::to_vec(self).map_or(0, |json| json.len()) {
            ..=MAX_SPEC_BYTES => Ok(()),
            bytes => Err(Error::invalid(format!(
                "the spec takes {bytes} bytes as JSON: expected at most {MAX_SPEC_BYTES}; \
                 move tags that all subnets share to `tags`"
            ))),
        }
    }

    fn validate_zones(&self) -> Result<(), Error> {
        let count = match &self.zones {
            None => return Ok(()),
            Some(Zones::Count(count)) => *count,
            Some(Zones::Listed(zones)) => {
                for (index, zone) in zones.iter().enumerate() {
                    validate_zone(format_args!("zones[{index}]"), zone)?;
                }
                zones.len()
            }
        };
        let why = if !self.subnets.is_empty() {
            "`subnets` already says which zones to use; leave one of the two out".to_owned()
        } else if !(1..=MAX_ZONES).contains(&count) {
            format!("expected 1 to {MAX_ZONES} zones")
        } else {
            return Ok(());
        };
        Err(Error::bad_value("zones", &self.zones, why))
    }

    /// The VPC's primary range, where it can be told without asking AWS.
    fn known_cidr(&self) -> Option<Cidr> {
        self.cidr.or_else(|| (!self.borrows_vpc()).then(Cidr::default))
    }

    fn validate_ranges(&self) -> Result<(), Error> {
        validate_count("secondaryCidrs", self.secondary_cidrs.len(), MAX_SECONDARY_RANGES)?;
        let mut earlier = Vec::from_iter(self.known_cidr());
        for (index, range) in self.secondary_cidrs.iter().enumerate() {
            let clash = earlier.iter().find_map(|other| {
                if overlap(other.net(), range.net()) {
                    return Some(format!("it overlaps {other}; expected a range of its own"));
                }
                let (theirs, ours) = (private_block(*other)?, private_block(*range)?);
                (theirs != ours).then(|| {
                    format!(
                        "AWS does not mix it with {other}; expected a range inside {theirs} or \
                         100.64.0.0/10"
                    )
                })
            });
            if let Some(why) = clash {
                return Err(Error::bad_value(format!("secondaryCidrs[{index}]"), range, why));
            }
            earlier.push(*range);
        }
        Ok(())
    }
}

/// The block of RFC 1918 that a range is in.
fn private_block(range: Cidr) -> Option<&'static str> {
    match range.net().addr().octets() {
        [10, ..] => Some("10.0.0.0/8"),
        [172, 16..=31, ..] => Some("172.16.0.0/12"),
        [192, 168, ..] => Some("192.168.0.0/16"),
        _ => None,
    }
}

/// Only planning knows a region's zones, but some text is no zone anywhere.
fn validate_zone(key: impl Display, zone: &str) -> Result<(), Error> {
    if !zone.is_empty() && zone.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-')) {
        return Ok(());
    }
    Err(Error::bad_value(key, zone, "expected a zone's name or id, such as eu-west-1a or euw1-az1"))
}

fn validate_id(key: impl Display, id: &ResourceId, prefix: &str) -> Result<(), Error> {
    if id.is_a(prefix) {
        return Ok(());
    }
    Err(Error::bad_value(
        key,
        id,
        format_args!("expected an id such as {prefix}-0123456789abcdef0"),
    ))
}

fn validate_count(key: &str, count: usize, most: usize) -> Result<(), Error> {
    if count <= most {
        return Ok(());
    }
    Err(Error::invalid(format!("`{key}` has {count} entries: expected at most {most}")))
}

fn validate_list<T: PartialEq + Serialize>(
    key: &str,
    items: &[T],
    most: usize,
) -> Result<(), Error> {
    validate_count(key, items.len(), most)?;
    for (index, item) in items.iter().enumerate() {
        if let Some(twin) = items[..index].iter().position(|other| other == item) {
            let why = format!("`{key}[{twin}]` is the same; expected each once");
            return Err(Error::bad_value(format!("{key}[{index}]"), item, why));
        }
    }
    Ok(())
}

/// Checks the tags of one resource, which also gets the network's.
fn validate_own_tags(path: &str, own: &Tags, spec: &Spec) -> Result<(), Error> {
    validate_tags(path, own, spec.tags.keys().filter(|key| !own.contains_key(*key)).count())
}

fn validate_tags(path: &str, tags: &Tags, inherited: usize) -> Result<(), Error> {
    let count = tags.len() + inherited;
    if count > MAX_TAGS {
        return Err(Error::invalid(format!(
            "`{path}` would put {count} tags on one resource: expected at most {MAX_TAGS}"
        )));
    }
    // AWS counts UTF-16 units, and XML 1.0, in which it answers, cannot carry control characters.
    let fits = |text: &str, most: usize| {
        text.encode_utf16().count() <= most && !text.chars().any(char::is_control)
    };
    for (key, value) in tags {
        let lower = key.to_lowercase();
        if key.trim().is_empty() || !fits(key, 127) {
            let why = "expected a key of 1 to 127 characters, none of them a control character";
            return Err(Error::bad_value(format_args!("a key in {path}"), key, why));
        }
        if lower.starts_with("aws:") || lower.starts_with(tags::PREFIX) {
            let why = "expected a key that starts with neither `aws:` nor `vpcward:`";
            return Err(Error::bad_value(format_args!("a key in {path}"), key, why));
        }
        if !fits(value, 256) {
            let why = "expected at most 256 characters, none of them a control character";
            return Err(Error::bad_value(format_args!("{path}.{key}"), value, why));
        }
    }
    Ok(())
}
