//! Which zones a network uses.

use crate::{Error, ZoneId, listing, spec::Zones};

/// EKS accepts no cluster subnet in these.
const REFUSED_BY_EKS: [&str; 3] = ["use1-az3", "usw1-az2", "cac1-az3"];
const DEFAULT_COUNT: usize = 3;

/// A zone as the account sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Zone {
    /// The same in every account.
    pub id: ZoneId,
    /// Differs between accounts.
    pub name: String,
    /// `false` for Local Zones and Wavelength Zones.
    pub is_regular: bool,
    /// `false` while AWS reports it impaired, constrained or unavailable.
    pub is_available: bool,
}

impl Zone {
    pub(super) fn unfit(&self) -> Option<&'static str> {
        if !self.is_regular {
            Some("it is a Local Zone or a Wavelength Zone, which vpcward does not support")
        } else if REFUSED_BY_EKS.contains(&self.id.as_str()) {
            Some("EKS refuses subnets in that zone")
        } else {
            None
        }
    }
}

/// The zones that a cluster can use, by id.
fn fit(offered: &[Zone]) -> Vec<&Zone> {
    let mut fit: Vec<&Zone> = offered.iter().filter(|zone| zone.unfit().is_none()).collect();
    fit.sort_by_key(|zone| &zone.id);
    fit
}

fn describe(zones: &[&Zone]) -> String {
    listing(zones.iter().map(|zone| format!("{} ({})", zone.name, zone.id)))
}

/// Finds the zone that the user named at `key`.
pub(super) fn resolve<'a>(key: &str, text: &str, offered: &'a [Zone]) -> Result<&'a Zone, Error> {
    let found = offered.iter().find(|zone| zone.name == text || zone.id.as_str() == text);
    let why = match found.map(|zone| (zone, zone.unfit())) {
        Some((zone, None)) => return Ok(zone),
        Some((_, Some(why))) => why,
        None => "the region has no such zone",
    };
    let why = format!("{why}; expected one of {}", describe(&fit(offered)));
    Err(Error::bad_value(key, text, why))
}

/// Chooses zones. Those in `kept` come first, even if they are impaired just now.
pub(super) fn choose<'a>(
    wanted: Option<&Zones>,
    offered: &'a [Zone],
    kept: &[ZoneId],
) -> Result<Vec<&'a Zone>, Error> {
    let mut candidates = fit(offered);
    candidates.retain(|zone| zone.is_available || kept.contains(&zone.id));
    candidates.sort_by_key(|zone| kept.iter().position(|id| *id == zone.id).unwrap_or(usize::MAX));
    let count = match wanted {
        Some(Zones::Listed(texts)) => return resolve_all(texts, offered),
        Some(Zones::Count(count)) => *count,
        None => candidates.len().clamp(1, DEFAULT_COUNT),
    };
    if candidates.len() < count {
        let (most, zones) = (candidates.len(), describe(&candidates));
        let why = format!("expected at most {most}, the zones here that EKS can use: {zones}");
        return Err(Error::bad_value("zones", count, why));
    }
    candidates.truncate(count);
    Ok(candidates)
}

fn resolve_all<'a>(texts: &[String], offered: &'a [Zone]) -> Result<Vec<&'a Zone>, Error> {
    let mut zones = Vec::new();
    for (index, text) in texts.iter().enumerate() {
        let key = format!("zones[{index}]");
        let zone = resolve(&key, text, offered)?;
        if let Some(twin) = zones.iter().position(|other| *other == zone) {
            let why = format!("`zones[{twin}]` is the same zone; expected each zone once");
            return Err(Error::bad_value(key, text, why));
        }
        zones.push(zone);
    }
    Ok(zones)
}
