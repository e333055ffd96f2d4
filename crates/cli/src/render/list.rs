//! What `list` prints: what needs attention and what it all costs, the networks, and the reasons.

use jiff::Timestamp;
use vpcward_client::{Summary, Unreadable};

use super::{
    age, answer, count, dollars,
    layout::{BOLD, RED, WIDTH, column_widths, paint, table_within},
    or_blank, paragraphs, prose,
    status::{concerns, drift, headline},
};
use crate::filter::UNREADABLE;

const HEADER: [&str; 10] =
    ["NAME", "STATE", "ACCOUNT", "REGION", "MONTHLY", "DRIFT", "EXPIRES", "AGE", "VPC", "ID"];
/// The columns after these are left out, from the right, if the terminal is too narrow for them.
const ESSENTIAL: usize = 6;

pub(crate) fn list(networks: &[Result<Summary, Unreadable>], now: Timestamp) -> String {
    let needy = networks.iter().filter(|it| it.as_ref().map_or(true, |it| it.needs_attention));
    let all = count(networks.len(), "network");
    let attention = match needy.count() {
        0 => format!("{all}, and none needs attention."),
        1 => format!("{all}, and 1 needs attention."),
        many => format!("{all}, and {many} need attention."),
    };
    let total = dollars(networks.iter().flatten().filter_map(|it| it.current_monthly_cents).sum());

    let mut rows = vec![HEADER.map(str::to_owned)];
    rows.extend(networks.iter().map(|found| match found {
        Ok(network) => row(network, now),
        Err(Unreadable { name, id, .. }) => {
            let mut row = <[String; 10]>::default();
            row[0] = or_blank(name.as_ref().map(|name| name.escape_debug()));
            (row[1], row[9]) = (paint(RED, UNREADABLE), or_blank(id.as_ref()));
            row
        }
    }));
    let widths = column_widths(&rows);
    let fits = |shown: &usize| {
        WIDTH.is_none_or(|width| widths[..*shown].iter().map(|it| it + 2).sum::<usize>() <= width)
    };
    let shown = (ESSENTIAL..=HEADER.len()).rfind(fits).unwrap_or(ESSENTIAL);

    let reasons = networks.iter().flatten().filter_map(|network| {
        let concerns = Some(concerns(network)).filter(|text| !text.is_empty())?;
        Some(prose(format_args!("{}:{concerns}", paint(BOLD, &network.name))))
    });
    paragraphs([
        answer(format_args!("{attention} Total: {total} a month before traffic.")),
        table_within(None, rows.iter().map(|row| &row[..shown])),
        Vec::from_iter(reasons).join("\n"),
    ])
}

fn row(network: &Summary, now: Timestamp) -> [String; 10] {
    [
        network.name.to_string(),
        headline(network),
        network.account.to_string(),
        network.region.to_string(),
        or_blank(network.current_monthly_cents.map(dollars)),
        drift(network, now),
        match network.expires_at {
            _ if network.on_hold => "on hold".to_owned(),
            Some(at) if at <= now => "due".to_owned(),
            at => or_blank(at.map(|at| format!("in {}", age(at.duration_since(now))))),
        },
        age(now.duration_since(network.created_at)),
        or_blank(network.vpc_id.as_ref()),
        network.network_id.to_string(),
    ]
}
