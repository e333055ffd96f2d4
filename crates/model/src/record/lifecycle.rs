//! What events and the sweep record about a network between its runs.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Account, Name, NetworkId, Region, ResourceId, resource::Fence};

/// Why an unattended run was started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Reason {
    /// A deletion request has arrived for the network.
    Released,
    /// Its `ttl` has run out.
    Expired,
    /// Its clusters have been deleted.
    ClusterDeleted,
    /// It has been deleted, but the resource of a create call with a lost response has appeared since.
    LateTwin,
    /// It has drifted, or has a duplicate resource.
    Repair,
}

impl Reason {
    /// A clause about the network, for people.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Released => "its deletion was requested",
            Self::Expired => "its `ttl` ran out",
            Self::ClusterDeleted => "its cluster was deleted",
            Self::LateTwin => "a duplicate resource appeared",
            Self::Repair => "it drifted",
        }
    }
}

/// A network's lifecycle state: what was noticed or decided between its runs. No lease guards it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Lifecycle {
    /// The EKS clusters that have been in it.
    pub clusters: Vec<Binding>,
    /// It does not expire before this.
    pub extended_to: Option<Timestamp>,
    /// If set, neither its expiry nor the deletion of its clusters tears it down.
    pub is_on_hold: bool,
    /// The expiry that has been announced.
    pub announced_expiry: Option<Timestamp>,
    /// The drift that was last reported.
    pub drift: Vec<String>,
    /// The run after which it was found.
    pub drift_after: Fence,
}

/// The result of the last check for drift, whether by the sweep, an event or a person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    /// When it was made.
    pub at: Timestamp,
    /// The network's last run at that time.
    pub after: Fence,
    /// What it found.
    pub drift: Vec<String>,
}

/// One incarnation of an EKS cluster. A recreated cluster has the same ARN but a new creation time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Binding {
    pub name: String,
    pub arn: String,
    pub created_at: Timestamp,
    /// The latest time at which its deletion is known not to have been requested.
    pub wanted_at: Timestamp,
    /// Whether its deletion is known to have begun.
    pub is_doomed: bool,
}

/// A deletion request. It is stored by name, since the request to build the network may arrive later.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Release {
    pub name: Name,
    pub at: Timestamp,
    pub network_id: Option<NetworkId>,
}

/// A network's entry in the active-network index, which events and the sweep work from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Listing {
    pub id: NetworkId,
    pub account: Account,
    pub region: Region,
    pub removes_leaks: bool,
    /// Whether it is known to be deleted or released, so that `list` need not read its records.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_over: bool,
    /// What it has or depends on. This is only a hint, and the network's own records are authoritative.
    pub resources: BTreeSet<ResourceId>,
}
