//! Decides where each file system gets a mount target, and which of those are there already.

use serde::{Deserialize, Serialize};

use super::{
    Existing, Plan, Site, Subnet,
    access::{self, NFS},
    endpoints::preference,
    site::{UNAVAILABLE, UNKNOWN},
};
use crate::{Error, ResourceId, Slot, SubnetName, ZoneId, resource::Life, spec::Spec};

/// A planned mount target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Mount {
    pub file_system: ResourceId,
    pub zone: ZoneId,
    /// `None` for a borrowed one.
    pub subnet: Option<SubnetName>,
}

impl Mount {
    /// Its slot.
    pub fn slot(&self) -> Slot {
        Slot::MountTarget(self.file_system.clone(), self.zone.clone())
    }
}

pub(super) fn place(
    plan: &mut Plan,
    spec: &Spec,
    site: &Site,
    existing: Option<Existing>,
) -> Result<(), Error> {
    for (index, id) in spec.file_systems.iter().map(|file_system| &file_system.id).enumerate() {
        let unfit = |why: &str| Error::bad_value(format!("fileSystems[{index}].id"), id, why);
        let file_system = site.file_systems.iter().find(|found| found.id == *id);
        let file_system = file_system.ok_or_else(|| unfit(UNKNOWN))?;
        if !file_system.is_available {
            return Err(unfit(UNAVAILABLE));
        }
        let targets = site.resources.iter().filter_map(|resource| {
            let target = resource.mount_target().filter(|target| target.file_system == *id)?;
            (!resource.life.is_over()).then_some((resource, target))
        });
        let mut vpcs = targets.clone().filter_map(|(resource, _)| resource.vpc.as_ref());
        if let Some(other) = vpcs.find(|vpc| Some(*vpc) != site.vpc.as_ref()) {
            return Err(unfit(&format!(
                "it is mounted in {other}, and can be in only one VPC; delete its mount targets \
                 there, or use another file system"
            )));
        }
        let mut zones = plan.zones();
        if let Some(only) = &file_system.zone {
            zones.retain(|zone| zone == only);
            if zones.is_empty() {
                return Err(unfit(&format!("it exists only in {only}; expected a subnet there")));
            }
        }
        for zone in zones {
            let mut mount = Mount { file_system: id.clone(), zone, subnet: None };
            let old = existing.filter(|old| old.holds(&mount.slot()));
            let found = targets.clone().find(|(resource, target)| {
                old.is_none() && target.zone == mount.zone && resource.life != Life::Leaving
            });
            if let Some((resource, target)) = found {
                let clients: Vec<_> =
                    plan.subnets.iter().filter(|s| s.zone == target.zone).collect();
                plan.notes.extend(access::warning(resource, &target.groups, NFS, &clients, site));
                plan.borrowed.insert(mount.slot(), resource.id.clone());
            } else {
                mount.subnet = host(plan, &mount, old)?.map(|subnet| subnet.name.clone());
            }
            plan.mounts.push(mount);
        }
    }
    Ok(())
}

/// Chooses a mount target's subnet. An existing one cannot move, and a zone cannot have two.
fn host<'a>(
    plan: &'a Plan,
    mount: &Mount,
    existing: Option<Existing>,
) -> Result<Option<&'a Subnet>, Error> {
    let standing = existing.and_then(|old| {
        let before = old.plan.mounts.iter().find(|before| before.slot() == mount.slot());
        old.host(&mount.slot(), before.and_then(|before| before.subnet.as_ref()), plan)
    });
    let Some(host) = standing else {
        let candidates = plan.subnets.iter().filter(|subnet| subnet.zone == mount.zone);
        return Ok(candidates.min_by_key(|subnet| preference(subnet)));
    };
    host.map(Some).map_err(|name| {
        Error::invalid(format!(
            "`subnets` must keep the subnet {name}: the mount target of {} is in it",
            mount.file_system
        ))
    })
}
