//! Finds the few rows that a call is about, so that its cost does not grow with the account.

use std::collections::{BTreeMap, BTreeSet};

/// The ids of rows, by the keys that they are filed under.
#[derive(Clone, Default)]
pub(crate) struct Index(BTreeMap<String, BTreeSet<String>>);

/// The key that every row is filed under.
pub(crate) const EVERY_ROW: &str = "";

/// Two tags may share a key, which does no harm: whoever uses the index checks what it finds.
pub(crate) fn tag_key(key: &str, value: &str) -> String {
    [key, value].join("=")
}

impl Index {
    pub(crate) fn get(&self, key: &str) -> &BTreeSet<String> {
        static NONE: BTreeSet<String> = BTreeSet::new();
        self.0.get(key).unwrap_or(&NONE)
    }

    pub(crate) fn refile(&mut self, id: &str, old: &BTreeSet<String>, new: &BTreeSet<String>) {
        for key in new.difference(old) {
            self.0.entry(key.clone()).or_default().insert(id.to_owned());
        }
        for key in old.difference(new) {
            if self.0.get_mut(key).is_some_and(|ids| ids.remove(id) && ids.is_empty()) {
                self.0.remove(key);
            }
        }
    }
}
