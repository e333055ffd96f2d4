//! Writes the XML of the EC2 and query protocols.

use std::fmt::Display;

use jiff::Timestamp;
use quick_xml::escape::escape;
use serde::{Deserialize, Serialize};

/// A run of elements. Text gets in only by way of escaping.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Xml(String);

impl Xml {
    pub(crate) fn new() -> Self {
        Self::default()
    }

    /// EC2's answer to a write that has nothing to report.
    pub(crate) fn done() -> Self {
        Self::new().text("return", true)
    }

    /// Bare text, for a list of strings.
    pub(crate) fn value(value: impl Display) -> Self {
        Self(escape(value.to_string()).into_owned())
    }

    pub(crate) fn text(self, name: &str, value: impl Display) -> Self {
        self.node(name, &Self::value(value))
    }

    pub(crate) fn optional(self, name: &str, value: Option<impl Display>) -> Self {
        self.optional_node(name, value.map(Self::value))
    }

    pub(crate) fn time(self, name: &str, time: Timestamp) -> Self {
        self.text(name, format_args!("{time:.3}"))
    }

    pub(crate) fn node(mut self, name: &str, content: &Self) -> Self {
        self.0.extend(["<", name, ">", &content.0, "</", name, ">"]);
        self
    }

    pub(crate) fn optional_node(self, name: &str, content: Option<Self>) -> Self {
        match content {
            Some(content) => self.node(name, &content),
            None => self,
        }
    }

    pub(crate) fn append(mut self, more: &Self) -> Self {
        self.0.push_str(&more.0);
        self
    }

    /// A list as EC2 writes it.
    pub(crate) fn items(self, name: &str, items: impl IntoIterator<Item = Self>) -> Self {
        self.node(name, &items.into_iter().fold(Self::new(), |list, item| list.node("item", &item)))
    }

    /// A list as the other query services write it.
    pub(crate) fn members(self, name: &str, members: impl IntoIterator<Item = Self>) -> Self {
        self.node(
            name,
            &members.into_iter().fold(Self::new(), |list, member| list.node("member", &member)),
        )
    }

    pub(crate) fn document(&self, root: &str, namespace: Option<&str>) -> String {
        let namespace = namespace.map(|uri| format!(" xmlns=\"{uri}\"")).unwrap_or_default();
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<{root}{namespace}>{}</{root}>",
            self.0
        )
    }
}
