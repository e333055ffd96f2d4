//! What `status` prints, and the words about one network that `list` shares with it.

use jiff::Timestamp;
use vpcward_client::{NetworkState, Status, Summary};
use vpcward_model::{
    ErrorKind, listing,
    record::{Phase, Refusal, Severity},
};

use super::{
    age, dollars,
    layout::{BOLD, GREEN, RED, YELLOW, paint, warnings},
    or_blank, paragraphs, prose, receipt, section, table,
};

/// A network's state, with any `down` that has been refused since or is due.
pub(super) fn headline(network: &Summary) -> String {
    let down = match network.refused_down.as_ref().map(|refusal| refusal.error.kind) {
        Some(ErrorKind::Blocked) => ", down blocked",
        Some(_) => ", down failed",
        None if network.teardown_due.is_none() => "",
        None if network.protected => ", down blocked",
        None => ", down due",
    };
    let style = match network.state {
        NetworkState::Failed | NetworkState::Blocked | NetworkState::Interrupted => RED,
        _ if network.needs_attention => YELLOW,
        NetworkState::Phase(Phase::Ready) => GREEN,
        _ => BOLD,
    };
    paint(style, format_args!("{}{down}", network.state))
}

/// Why a network is not simply ready, and what to do about it, as indented lines that follow a
/// heading. Empty if there is nothing to say.
pub(super) fn concerns(network: &Summary) -> String {
    let (name, mut all) = (&network.name, Vec::from_iter(network.reason.clone()));
    if let Some(reason) = network.teardown_due {
        let step = if network.protected {
            "but it is protected. Run `up` with `protect: false` to let it go".to_owned()
        } else if network.refused_down.is_some() || network.state == NetworkState::Blocked {
            "but it is blocked".to_owned()
        } else {
            "and the next sweep starts it. To start it now, run `vpcward sweep`".to_owned()
        };
        all.push(format!("its teardown is due because {}, {step}", reason.in_words()));
    }
    if let Some(Refusal { at, error }) = &network.refused_down {
        all.push(format!("a `down` ended at {at:.0} before it had deleted anything: {error}"));
    }
    if !network.drift.is_empty() {
        all.push(format!(
            "it has drifted: {}. `up` repairs it, with the spec that `vpcward status {name} --spec` prints",
            listing(&network.drift)
        ));
    }
    all.iter().flat_map(|text| text.split('\n')).flat_map(|line| ["\n  ", line]).collect()
}

/// What the last check for drift found, and when.
pub(super) fn drift(network: &Summary, now: Timestamp) -> String {
    let found = if network.drift.is_empty() { "none".to_owned() } else { paint(YELLOW, "found") };
    match network.drift_checked_at {
        Some(at) => format!("{found}, {} ago", age(now.duration_since(at))),
        None if network.monthly_cents.is_none() => String::new(),
        None if network.drift.is_empty() => "unchecked".to_owned(),
        None => found,
    }
}

pub(crate) fn status(status: &Status, now: Timestamp) -> String {
    let Status { summary, last_run: run, .. } = status;
    let Summary { name, network_id, account, region, .. } = summary;
    let head = format!("{}: {}{}", paint(BOLD, name), headline(summary), concerns(summary));
    let expiry = match summary.expires_at {
        _ if summary.on_hold => Some("not while it is on hold".to_owned()),
        at => at.map(|at| format!("{at:.0}")),
    };
    let cost = summary
        .current_monthly_cents
        .map(|cents| format!("{} a month before traffic", dollars(cents)));
    let facts = [
        ("Id", network_id.to_string()),
        ("Where", format!("{region}, account {account}")),
        ("Cost", or_blank(cost)),
        ("Drift", drift(summary, now)),
        ("Expires", or_blank(expiry)),
        ("Protected", or_blank(summary.protected.then_some("yes"))),
        ("Last run", format!("{}, started {:.0} ({})", run.action, run.started_at, run.id)),
    ];
    let facts = facts.into_iter().filter(|(_, value)| !value.is_empty());
    let conditions = status.conditions.iter().map(|(part, condition)| {
        let reason = match condition.severity {
            Severity::Info => condition.reason.clone(),
            Severity::Warning => paint(YELLOW, format_args!("{} (warning)", condition.reason)),
            Severity::Error => paint(RED, format_args!("{} (error)", condition.reason)),
        };
        let since = format!("since {:.0}", condition.last_transition_time);
        [part.to_string(), reason, since, condition.message.clone()]
    });
    let resources = status.resources.iter().map(|held| {
        [held.slot.to_string(), held.id.to_string(), or_blank(held.borrowed.then_some("borrowed"))]
    });
    let mut others = status.warnings.clone();
    others.retain(|warning| !summary.drift.iter().any(|finding| warning.ends_with(finding)));
    paragraphs([
        prose(head),
        table(facts.map(|(key, value)| [key.to_owned(), value])),
        warnings(&others),
        section("Conditions", &table(conditions)),
        section("Resources", &table(resources)),
        or_blank(status.receipt.as_ref().map(receipt)),
    ])
}
