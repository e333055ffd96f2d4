//! Reads vpcward's own spec, forgiving the ways in which people type values.

use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::{
    invalid_at,
    node::{Node, Value, boolean, number},
};
use crate::{
    Error, Region,
    spec::{CapaPolicy, InstancePolicy, LeakPolicy, NatMode, Role, Spec},
};

pub(super) fn read(root: &Node) -> Result<Spec, Error> {
    Spec::from_json(&to_json(root, &[])).map_err(|error| {
        // A spec's errors name their key in backticks.
        let mut keys = error.message.split('`').skip(1).step_by(2);
        let line = keys.find_map(|key| line_of(root, key.trim_start_matches("a key in ")));
        line.map_or_else(|| error.clone(), |line| invalid_at(line, &error))
    })
}

/// `path` holds the keys that lead to `node`, with `[]` for a list's item.
fn to_json(node: &Node, path: &[&str]) -> Json {
    let child = |key: &str, node: &Node| to_json(node, &[path, &[key]].concat());
    match &node.value {
        // A section whose entries are all commented out.
        Value::Null => match path {
            ["tags" | "teardown"] | ["subnets", "[]", "tags"] => {
                Json::Object(serde_json::Map::new())
            }
            ["subnets"] => Json::Array(Vec::new()),
            _ => Json::Null,
        },
        Value::Scalar { text, quoted } => scalar(text, *quoted, path),
        Value::List(items) => items.iter().map(|item| child("[]", item)).collect(),
        Value::Map(entries) => entries.iter().map(|(k, v)| (k.clone(), child(k, v))).collect(),
    }
}

fn scalar(text: &str, quoted: bool, path: &[&str]) -> Json {
    let typed = || boolean(text).map(Json::from).or_else(|| number(text).map(Json::from));
    let meant = match path {
        ["name" | "account" | "cluster"]
        | ["tags", _]
        | ["subnets", "[]", "name"]
        | ["subnets", "[]", "tags", _] => None,
        ["version" | "zones" | "internetGateway" | "protect"] => typed(),
        ["zones", "[]"] | ["subnets", "[]", "zone"] => Some(text.to_ascii_lowercase().into()),
        ["region"] => in_any_case::<Region>(text),
        ["nat"] => in_any_case::<NatMode>(text),
        ["subnets", "[]", "role"] => in_any_case::<Role>(text),
        ["teardown", "instances"] => in_any_case::<InstancePolicy>(text),
        ["teardown", "capa"] => in_any_case::<CapaPolicy>(text),
        ["leakedInterfaces"] => in_any_case::<LeakPolicy>(text),
        _ if quoted => None,
        _ => typed(),
    };
    meant.unwrap_or_else(|| text.into())
}

/// `None` if lower case does not help, so that the error shows what the user wrote.
fn in_any_case<T: DeserializeOwned>(text: &str) -> Option<Json> {
    Some(Json::from(text.to_ascii_lowercase())).filter(|lower| T::deserialize(lower).is_ok())
}

/// Follows a path such as `subnets[0].tags.a.b`, in which a key may itself hold dots.
fn line_of(node: &Node, path: &str) -> Option<usize> {
    let follow = |child: &Node, rest: &str| match rest.as_bytes().first() {
        None => Some(child.line),
        Some(b'.') => line_of(child, &rest[1..]),
        Some(b'[') => line_of(child, rest),
        Some(_) => None,
    };
    if let Some((index, rest)) = path.strip_prefix('[').and_then(|path| path.split_once(']')) {
        return follow(node.items().get(index.parse::<usize>().ok()?)?, rest);
    }
    node.entries().iter().find_map(|(key, child)| follow(child, path.strip_prefix(key)?))
}
