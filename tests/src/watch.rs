//! Checkers that follow every change to an account. They read the simulator, never the ledger, and
//! know what is ours by having seen a call make it, not by its tags.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde_json::Value;
use vpcward_sim::{Change, Egress, Item, Kind, Simulator};

/// The lists in a resource's details whose entries can be ours while the resource is not.
const PARTS: [&str; 2] = ["rules", "blocks"];

/// Follows an account from the moment that it is made. A broken promise is a panic.
pub struct Watch {
    sim: Simulator,
    /// By id, the resources, rules and ranges that the product's calls have made.
    made: BTreeMap<String, Origin>,
    /// The `vpcward:id` of the last thing that was made with one.
    life: String,
    lent: BTreeSet<String>,
    leftovers: BTreeSet<String>,
    changes: usize,
}

struct Origin {
    at: Timestamp,
    life: String,
}

/// An account as it truly was at one moment.
#[derive(Clone)]
pub struct Sight {
    /// When.
    pub at: Timestamp,
    pub(crate) items: Vec<Item>,
    /// The ids of what is ours and stands, rules and ranges included.
    pub(crate) ours: BTreeSet<String>,
    /// Each subnet's IPv4 and IPv6 egress.
    pub(crate) egress: BTreeMap<String, [Egress; 2]>,
}

impl Watch {
    /// All that the account holds now is somebody else's.
    pub fn new(sim: &Simulator) -> Self {
        sim.take_changes();
        let (made, life, lent, leftovers, changes) = Default::default();
        Self { sim: sim.clone(), made, life, lent, leftovers, changes }
    }

    /// Lets the product add rules or ranges to this resource, or use this address.
    pub fn lend(&mut self, id: &str) {
        self.lent.insert(id.to_owned());
    }

    /// Lets the product remove these, once no node runs in their VPC.
    pub fn abandon(&mut self, ids: impl IntoIterator<Item = String>) {
        self.leftovers.extend(ids);
    }

    /// Judges every change since the last time, and returns how many there have been in all.
    pub fn check(&mut self) -> usize {
        let violations = self.sim.violations();
        let is_race = |v: &&_| matches!(v, vpcward_sim::Violation::AddressOfferedTwice { .. });
        let races: Vec<_> = violations.iter().filter(is_race).collect();
        assert!(races.is_empty(), "RACE: {races:?}");
        for change in self.sim.take_changes() {
            self.changes += 1;
            check_egress(&change);
            for (before, after) in &change.items {
                self.note_new(&change, before.as_ref(), after.as_ref());
                if let Some(before) = before {
                    self.check_owner(&change, before, after.as_ref());
                }
            }
        }
        self.changes
    }

    fn note_new(&mut self, change: &Change, before: Option<&Item>, after: Option<&Item>) {
        let Some(after) = after else { return };
        let old: Vec<&str> = before.into_iter().flat_map(parts).map(part_id).collect();
        let mut new: Vec<&str> = parts(after).map(part_id).filter(|id| !old.contains(id)).collect();
        new.extend(before.is_none().then_some(after.id.as_str()));
        let mut made = change.items.iter().filter(|(before, _)| before.is_none());
        if let Some(life) = made.find_map(|(_, item)| item.as_ref()?.tags.get("vpcward:id")) {
            self.life.clone_from(life);
        }
        for id in new {
            self.made.insert(id.to_owned(), Origin { at: change.at, life: self.life.clone() });
        }
    }

    fn check_owner(&self, change: &Change, before: &Item, after: Option<&Item>) {
        let is_allowed = if self.made.contains_key(&before.id) {
            true
        } else if self.leftovers.contains(&before.id) {
            change.nodes.iter().all(|node| Some(&node.vpc) != before.vpc.as_ref())
        } else {
            self.lent.contains(&before.id)
                && after.is_some_and(|after| self.less_ours(after) == self.less_ours(before))
        };
        let Change { action, at, .. } = change;
        assert!(is_allowed, "COLLATERAL: {action} at {at} changed {before:?} into {after:?}");
    }

    /// A borrowed resource without what we may add to it.
    fn less_ours(&self, item: &Item) -> Item {
        let mut item = item.clone();
        for key in PARTS {
            if let Some(Value::Array(parts)) = item.detail.get_mut(key) {
                parts.retain(|part| !self.made.contains_key(part_id(part)));
            }
        }
        if item.kind == Kind::Address {
            item.detail["association"].take();
        }
        item
    }

    /// The account as it is now.
    pub fn sight(&mut self, at: Timestamp) -> Sight {
        self.check();
        let items = self.sim.inventory();
        let standing = items.iter().flat_map(|item| {
            let parts = parts(item).filter(|part| part["state"] != "disassociated");
            parts.map(part_id).chain([item.id.as_str()])
        });
        let ours = standing.filter(|id| self.made.contains_key(*id)).map(str::to_owned).collect();
        let subnets = items.iter().filter(|item| item.kind == Kind::Subnet).map(|item| &item.id);
        let egress =
            subnets.map(|id| (id.clone(), [self.sim.egress(id), self.sim.egress_ipv6(id)]));
        Sight { at, ours, egress: egress.collect(), items }
    }

    /// A `down` has said that one life of the network is deleted, or without one that there is no
    /// such network. Only what was made after `started` may then be a later `up`'s.
    pub fn check_deleted(&mut self, life: Option<&str>, started: Timestamp) {
        let mut left = self.sight(started).ours;
        left.retain(|id| match (life, &self.made[id]) {
            (Some(life), origin) => origin.life == life || origin.at < started,
            (None, origin) => origin.at < started,
        });
        assert!(left.is_empty(), "FALSE REPORT: deleted, and yet {left:?} stand");
    }

    /// Nothing that the product ever made stands.
    pub fn check_nothing_left(&mut self) {
        let left = self.sight(Timestamp::MAX).ours;
        assert!(left.is_empty(), "LEAK: {left:?}");
    }
}

impl Sight {
    /// The resources of ours, less the interfaces that come with them.
    pub fn ours(&self) -> impl Iterator<Item = &Item> {
        let is_ours = |item: &&Item| self.ours.contains(&item.id);
        self.items.iter().filter(is_ours).filter(|item| item.kind != Kind::NetworkInterface)
    }
}

fn check_egress(change: &Change) {
    let works = |egress: &Egress| !matches!(egress, Egress::None | Egress::Broken(_));
    for node in &change.nodes {
        let is_cut_off = node.before.iter().zip(&node.after).any(|(a, b)| works(a) && !works(b));
        assert!(!is_cut_off, "EGRESS LOST: {} at {} cut off {node:?}", change.action, change.at);
    }
}

pub(crate) fn parts(item: &Item) -> impl Iterator<Item = &Value> {
    PARTS.into_iter().filter_map(|key| item.detail[key].as_array()).flatten()
}

fn part_id(part: &Value) -> &str {
    part["id"].as_str().unwrap()
}
