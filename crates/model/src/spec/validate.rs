//! The rules of a spec that span several values.

use super::{NatMode, Role, Spec, SubnetSpec, Zones};
use crate::{
    Error,
    plan::overlap,
    tags::{self, Tags},
};

const MAX_ZONES: usize = 6;
const MAX_SUBNETS: usize = 48;
/// AWS allows 50 on a resource. The rest are for our own tags and those of Kubernetes.
const MAX_TAGS: usize = 40;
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
        if self.subnets.len() > MAX_SUBNETS {
            let count = self.subnets.len();
            return Err(Error::invalid(format!(
                "`subnets` has {count} entries: expected at most {MAX_SUBNETS}"
            )));
        }
        for (index, subnet) in self.subnets.iter().enumerate() {
            self.validate_subnet(index, subnet)?;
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
            Some(Zones::Listed(zones)) => zones.len(),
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

    fn validate_subnet(&self, index: usize, subnet: &SubnetSpec) -> Result<(), Error> {
        let key = |field: &str| format!("subnets[{index}].{field}");
        let mut earlier = self.subnets[..index].iter();
        if subnet.role == Role::Public && !self.internet_gateway {
            let why = "`internetGateway` is false; expected `private`";
            return Err(Error::bad_value(key("role"), subnet.role, why));
        }
        if let Some(name) = &subnet.name {
            if name.as_str() == "public" {
                let why = "the public route table has that name; expected any other";
                return Err(Error::bad_value(key("name"), name, why));
            }
            if let Some(twin) = earlier.clone().position(|other| other.name == subnet.name) {
                let why = format!("`subnets[{twin}]` has that name; expected one of its own");
                return Err(Error::bad_value(key("name"), name, why));
            }
        }
        if let Some(cidr) = subnet.cidr {
            if !self.cidr.net().contains(&cidr.net()) {
                let why = format!("expected a range inside the VPC's, {}", self.cidr);
                return Err(Error::bad_value(key("cidr"), cidr, why));
            }
            let overlaps = |s: &SubnetSpec| s.cidr.is_some_and(|c| overlap(c.net(), cidr.net()));
            if let Some(other) = earlier.position(overlaps) {
                let why = format!("it overlaps `subnets[{other}]`; expected a range of its own");
                return Err(Error::bad_value(key("cidr"), cidr, why));
            }
        }
        let inherited = self.tags.keys().filter(|key| !subnet.tags.contains_key(*key));
        validate_tags(&key("tags"), &subnet.tags, inherited.count())
    }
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
