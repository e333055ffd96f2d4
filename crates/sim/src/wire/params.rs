//! A request's parameters, flat as the query protocols send them: `Filter.1.Value.2`.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{ApiError, ApiResult};

/// Sets of parameters that many actions share.
const SHORTHANDS: &[(&str, &str)] = &[
    ("+filters", "Filter.N.Name Filter.N.Value.N"),
    ("+pages", "MaxResults NextToken"),
    (
        "+tags",
        "TagSpecification.N.ResourceType TagSpecification.N.Tag.N.Key TagSpecification.N.Tag.N.Value",
    ),
    (
        "+permissions",
        "IpPermissions.N.IpProtocol IpPermissions.N.FromPort IpPermissions.N.ToPort \
         IpPermissions.N.IpRanges.N.CidrIp IpPermissions.N.IpRanges.N.Description \
         IpPermissions.N.Ipv6Ranges.N.CidrIpv6 IpPermissions.N.Ipv6Ranges.N.Description \
         IpPermissions.N.PrefixListIds.N.PrefixListId IpPermissions.N.PrefixListIds.N.Description \
         IpPermissions.N.Groups.N.GroupId IpPermissions.N.Groups.N.UserId \
         IpPermissions.N.Groups.N.VpcId IpPermissions.N.Groups.N.Description",
    ),
];

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Params(BTreeMap<String, String>);

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Params {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }
}

impl Params {
    pub(crate) fn all(&self) -> &BTreeMap<String, String> {
        &self.0
    }

    /// Refuses a parameter that is not in `known`: names apart by spaces, in which `N` stands for
    /// a position in a list and a last `*` for any ending, or one of the [`SHORTHANDS`].
    pub(crate) fn check(&self, known: &str) -> ApiResult<()> {
        let known: Vec<&str> = known.split(' ').flat_map(|name| expand(name).split(' ')).collect();
        for (key, value) in &self.0 {
            let parts =
                key.split('.').map(|part| if position(part).is_some() { "N" } else { part });
            let shape = parts.collect::<Vec<_>>().join(".");
            let fits = |name: &&str| match name.strip_prefix(&shape) {
                Some("") => !name.is_empty() && !key.split('.').any(|part| part == "N"),
                // SDKs send an empty list as its bare name.
                Some(rest) => {
                    value.is_empty() && (rest.starts_with(".N") || rest.starts_with(".member.N"))
                }
                None => name.strip_suffix('*').is_some_and(|start| shape.starts_with(start)),
            };
            if !known.iter().any(fits) {
                let message =
                    format!("The simulator does not know the parameter {key} for this action");
                return Err(ApiError::new("UnknownParameter", message));
            }
        }
        Ok(())
    }

    pub(crate) fn take(&mut self, name: &str) -> Option<String> {
        self.0.remove(name)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub(crate) fn required(&self, name: &str) -> ApiResult<&str> {
        self.get(name).filter(|value| !value.is_empty()).ok_or_else(|| missing(name))
    }

    pub(crate) fn parsed<T: FromStr>(&self, name: &str) -> ApiResult<Option<T>> {
        let parse = |text: &str| {
            text.parse().map_err(|_| ApiError::invalid(format!("{name} cannot be '{text}'")))
        };
        self.get(name).map(parse).transpose()
    }

    pub(crate) fn required_parsed<T: FromStr>(&self, name: &str) -> ApiResult<T> {
        self.parsed(name)?.ok_or_else(|| missing(name))
    }

    pub(crate) fn flag(&self, name: &str) -> ApiResult<Option<bool>> {
        self.parsed(name)
    }

    /// A parameter with a few allowed values, of which the first is the default.
    pub(crate) fn choice(&self, name: &str, allowed: &[&'static str]) -> ApiResult<&'static str> {
        let given = self.get(name);
        let found = allowed.iter().find(|value| given.is_none_or(|given| given == **value));
        found.copied().ok_or_else(|| {
            ApiError::invalid(format!(
                "For {name} the simulator takes only: {}",
                allowed.join(", ")
            ))
        })
    }

    /// The one parameter among `names` that was given, and its value.
    pub(crate) fn one_of(&self, names: &[&'static str]) -> ApiResult<(&'static str, &str)> {
        let mut given = names.iter().filter_map(|name| Some((*name, self.get(name)?)));
        match (given.next(), given.next()) {
            (Some(only), None) => Ok(only),
            (None, _) => Err(missing(&names.join(" or "))),
            _ => Err(ApiError::combination(format!("Give only one of: {}", names.join(", ")))),
        }
    }

    /// The values of `name.1`, `name.2` and so on.
    pub(crate) fn list(&self, name: &str) -> Vec<&str> {
        let by_position: BTreeMap<_, _> =
            self.under(name).filter_map(|(rest, value)| Some((position(rest)?, value))).collect();
        by_position.into_values().collect()
    }

    pub(crate) fn required_list(&self, name: &str) -> ApiResult<Vec<&str>> {
        Some(self.list(name)).filter(|values| !values.is_empty()).ok_or_else(|| missing(name))
    }

    /// The structures `name.1.*`, `name.2.*` and so on, each without that prefix.
    pub(crate) fn structures(&self, name: &str) -> Vec<Self> {
        let mut by_position = BTreeMap::<u32, Self>::new();
        for (rest, value) in self.under(name) {
            if let Some((first, field)) = rest.split_once('.')
                && let Some(position) = position(first)
            {
                by_position
                    .entry(position)
                    .or_default()
                    .0
                    .insert(field.to_owned(), value.to_owned());
            }
        }
        by_position.into_values().collect()
    }

    /// The parameters that begin with `name.`, without that prefix.
    pub(crate) fn under(&self, name: &str) -> impl Iterator<Item = (&str, &str)> {
        let prefix = format!("{name}.");
        self.0
            .range(prefix.clone()..)
            .map_while(move |(key, value)| Some((key.strip_prefix(&prefix)?, value.as_str())))
    }
}

fn expand(name: &str) -> &str {
    SHORTHANDS.iter().find(|(short, _)| *short == name).map_or(name, |(_, long)| long)
}

fn position(part: &str) -> Option<u32> {
    part.parse().ok()
}

fn missing(name: &str) -> ApiError {
    ApiError::new("MissingParameter", format!("The request needs {name}"))
}
