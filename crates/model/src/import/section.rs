//! Accounts for every key in a section of another tool's file, so that none is dropped silently.

use super::{draft::Draft, field::Field, invalid_at, reader::Reader};

pub(super) const EDGE_ZONES: &str =
    "vpcward does not support Local Zones, Wavelength Zones or Outposts";
pub(super) const NO_GROUPS_YET: &str = "a new VPC has no such group; expected the VPC's id too";
pub(super) const AMAZONS_IPV6: &str = "vpcward takes IPv6 ranges from Amazon's pool only";
pub(super) const HOSTNAMES: Use = Use::Ignored("subnets keep AWS's default, `ip-name`");

/// What becomes of a key.
#[derive(Clone, Copy)]
pub(super) enum Use {
    /// The importer deals with it.
    Read,
    /// The network serves without it. A warning gives the reason.
    Ignored(&'static str),
    /// The network would not be the one asked for. An error gives the reason.
    Refused(&'static str),
    /// It describes a resource that exists, and cannot be had in a new one. See [`described`].
    Found(&'static str),
}

pub(super) type Keys = [(&'static str, Use)];

/// Checks a section that is all about the network, where any other key is a mistake.
pub(super) fn closed(reader: &mut Reader, section: &Field, keys: &Keys) {
    for (key, field) in unlisted(reader, section, keys) {
        let likeness = |name: &str| strsim::jaro_winkler(&key.to_lowercase(), &name.to_lowercase());
        let names = keys.iter().map(|(name, _)| *name);
        let hint = names
            .clone()
            .filter(|name| likeness(name) > 0.8)
            .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
            .map_or_else(String::new, |name| format!("; did you mean `{name}`?"));
        let allowed = names.collect::<Vec<_>>().join("`, `");
        unknown(reader, &field, &format!("expected one of `{allowed}`{hint}"));
    }
}

/// As [`closed`], for a section that describes a resource which is either borrowed or new.
pub(super) fn described(reader: &mut Reader, section: &Field, keys: &Keys, is_borrowed: bool) {
    let settle = |&(name, usage)| match usage {
        Use::Found(_) if is_borrowed => (name, Use::Ignored("what exists is taken as it is found")),
        _ => (name, usage),
    };
    closed(reader, section, &keys.iter().map(settle).collect::<Vec<_>>());
}

/// Checks a section that also configures the cluster, whose other keys we cannot all know. Only a
/// slip is refused: a near miss of one of `keys`, or a key of a `nested` section that has lost its
/// indentation.
pub(super) fn open(reader: &mut Reader, section: &Field, keys: &Keys, nested: &[(&Field, &Keys)]) {
    for (key, field) in unlisted(reader, section, keys) {
        let home = nested.iter().find(|(_, keys)| keys.iter().any(|(name, _)| *name == key));
        if let Some((home, _)) = home {
            unknown(reader, &field, &format!("expected it under `{}`", home.path));
        } else if let Some((name, _)) = keys.iter().find(|(name, _)| is_slip(key, name)) {
            unknown(reader, &field, &format!("did you mean `{name}`?"));
        }
    }
}

fn is_slip(key: &str, name: &str) -> bool {
    let most = if name.len() < 8 { 1 } else { 2 };
    key.len().abs_diff(name.len()) <= most
        && strsim::osa_distance(&key.to_lowercase(), &name.to_lowercase()) <= most
}

fn unknown(reader: &mut Reader, field: &Field, advice: &str) {
    reader.note(invalid_at(field.line, format!("unknown key `{}`: {advice}", field.path)));
}

/// Acts on the keys that are listed, and returns the others.
fn unlisted<'a>(
    reader: &mut Reader,
    section: &Field<'a>,
    keys: &Keys,
) -> Vec<(&'a str, Field<'a>)> {
    let mut others = Vec::new();
    for (key, field) in reader.map(section) {
        match keys.iter().find(|(name, _)| *name == key) {
            None => others.push((key, field)),
            Some((_, Use::Ignored(why))) if field.is_given() => {
                reader.warn(&field, format_args!("is ignored: {why}"));
            }
            Some((_, Use::Refused(why) | Use::Found(why))) if reader.is_set(&field) => {
                reader.refuse(&field, format_args!("{why}; expected a file without this key"));
            }
            Some(_) => {}
        }
    }
    others
}

/// A zone's name in lower case, unless it is that of a Local Zone or a Wavelength Zone.
pub(super) fn regular_zone(reader: &mut Reader, field: &Field, zone: &str) -> String {
    // Only in those, as in `us-east-1-nyc-1a`, does more follow the region's number.
    let is_number = |part: &str| part.parse::<u8>().is_ok();
    if zone.rsplit('-').skip(1).any(is_number) {
        let why = format_args!("{EDGE_ZONES}; expected a zone such as eu-west-1a");
        reader.note(field.refusal(Some(zone), why));
    }
    zone.to_ascii_lowercase()
}

/// Both tools expect every subnet of an existing VPC to exist too. `vpc` is where its id would be.
pub(super) fn warn_of_new_subnets(reader: &mut Reader, vpc: &Field, subnets: &[(Field, Draft)]) {
    if subnets.is_empty() {
        reader.warn(vpc, "comes with no subnets, so vpcward makes its usual ones in that VPC");
    }
    for (field, _) in subnets.iter().filter(|(_, subnet)| subnet.text("id").is_none()) {
        reader.warn(field, "has no subnet id, so vpcward makes it; give the id if it exists");
    }
}
