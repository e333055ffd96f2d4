//! A spec's JSON in the making, which remembers where in the user's file each key came from.
//!
//! The spec's rules live in one place, `Spec::from_json`. This lets their errors be told in the
//! keys of another tool's file.

use std::collections::HashMap;

use serde_json::{Map, Value as Json};

use super::{Imported, field::Field, invalid_at, reader::Reader};
use crate::{
    Error,
    spec::{NatMode, Role, Spec},
};

/// Keys and values of a spec, or of one of its subnets.
#[derive(Default)]
pub(super) struct Draft {
    json: Map<String, Json>,
    /// By the key as a spec's errors write it.
    origins: HashMap<String, Origin>,
}

struct Origin {
    path: String,
    line: usize,
}

impl Draft {
    pub(super) fn set(&mut self, key: &str, from: &Field, value: Option<impl Into<Json>>) {
        if let Some(value) = value {
            self.json.insert(key.to_owned(), value.into());
            self.trace(key.to_owned(), from);
        }
    }

    fn trace(&mut self, key: String, from: &Field) {
        self.origins.insert(key, Origin { path: from.path.clone(), line: from.line });
    }

    /// Adds the tags at `from`, over any that were added before.
    pub(super) fn add_tags(&mut self, reader: &mut Reader, from: &Field) {
        let entries = reader.map(from);
        if entries.is_empty() {
            return;
        }
        for (key, field) in entries {
            if !field.is_given() {
                reader.refuse(&field, "expected text; write \"\" for an empty value");
            }
            if let (Some(key), Some(value)) = (reader.fill(&field, key, true), reader.text(&field))
            {
                self.trace(format!("tags.{key}"), &field);
                self.json.entry("tags").or_insert(Json::Null)[key] = value.into();
            }
        }
        self.origins
            .entry("tags".to_owned())
            .and_modify(|first| first.path = format!("{}` or `{}", first.path, from.path))
            .or_insert_with(|| Origin { path: from.path.clone(), line: from.line });
    }

    /// Sets the subnets, each with its place in the section `from`.
    pub(super) fn set_subnets(&mut self, from: &Field, subnets: Vec<(Field, Self)>) {
        let mut list = Vec::new();
        for (index, (field, subnet)) in subnets.into_iter().enumerate() {
            let prefix = format!("subnets[{index}]");
            let origins = subnet.origins.into_iter();
            self.origins.extend(origins.map(|(key, origin)| (format!("{prefix}.{key}"), origin)));
            self.trace(prefix, &field);
            list.push(Json::Object(subnet.json));
        }
        self.set("subnets", from, Some(list).filter(|list| !list.is_empty()));
    }

    pub(super) fn finish(mut self, reader: Reader) -> Result<Imported, Error> {
        let warnings = reader.finish()?;
        let spec = Spec::from_json(&Json::Object(std::mem::take(&mut self.json)))
            .and_then(|spec| check_room_for_gateways(&spec).map(|()| spec))
            .map_err(|error| self.retell(&error))?;
        Ok(Imported { spec, warnings })
    }

    /// Swaps the spec's keys, which stand in backticks, for the user's.
    fn retell(&self, error: &Error) -> Error {
        let mut line = None;
        let parts = error.message.split('`').enumerate().map(|(index, part)| {
            let key = part.trim_start_matches("a key in ");
            match self.origins.get(key).filter(|_| index % 2 == 1) {
                Some(origin) => {
                    line.get_or_insert(origin.line);
                    format!("{}{}", &part[..part.len() - key.len()], origin.path)
                }
                None => part.to_owned(),
            }
        });
        let message = parts.collect::<Vec<_>>().join("`");
        line.map_or_else(|| error.clone(), |line| invalid_at(line, message))
    }
}

/// Planning would find this too, but would blame `nat`, a key that the user's file does not have.
/// Both tools name zones and never give ids, so it can be told without asking AWS.
fn check_room_for_gateways(spec: &Spec) -> Result<(), Error> {
    let place = match spec.nat_mode() {
        NatMode::None => return Ok(()),
        NatMode::Single => "any zone",
        NatMode::PerZone => "the same zone",
    };
    let stranded = spec.subnets.iter().position(|subnet| {
        let mut public = spec.subnets.iter().filter(|other| other.role == Role::Public);
        !public.any(|other| spec.nat_mode() == NatMode::Single || other.zone == subnet.zone)
    });
    stranded.map_or(Ok(()), |index| {
        Err(Error::invalid(format!(
            "`subnets[{index}]` is private and its NAT gateway has nowhere to stand: expected a \
             public subnet in {place}"
        )))
    })
}
