//! Results as text for people.

mod explanation;

use std::fmt::Display;

use comfy_table::{Table, presets};
pub(crate) use explanation::Explanation;
use vpcward_model::{
    outputs::Outputs,
    receipt::{Line, Receipt},
};

/// Aligned columns, indented by two spaces.
pub(crate) fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    for column in table.column_iter_mut() {
        column.set_padding((2, 0));
    }
    table.trim_fmt()
}

pub(crate) fn or_blank(value: Option<impl Display>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub(crate) fn outputs(outputs: &Outputs) -> String {
    let row = |cells: [&dyn Display; 4]| cells.map(ToString::to_string);
    let mut rows = vec![row([&"VPC", &outputs.vpc_id, &outputs.region, &outputs.cidr])];
    rows.extend(
        outputs.internet_gateway_id.iter().map(|id| row([&"internet gateway", id, &"", &""])),
    );
    rows.extend(outputs.subnets.iter().map(|s| row([&s.name, &s.id, &s.zone, &s.cidr])));
    for nat in &outputs.nat_gateways {
        let zone = outputs.subnets.iter().find(|subnet| subnet.zone_id == nat.zone_id);
        rows.push(row([
            &"NAT gateway",
            &nat.id,
            &or_blank(zone.map(|subnet| &subnet.zone)),
            &nat.public_ip,
        ]));
    }
    table(rows)
}

pub(crate) fn receipt(receipt: &Receipt) -> String {
    let name = &receipt.name;
    let Some(id) = &receipt.network_id else {
        return format!(
            "There is no network named {name} in this ledger, and none tagged so in {}. Other regions were not searched.",
            receipt.region
        );
    };
    let (title, [ours, leftovers, kept]) = match receipt.verified_at {
        Some(at) => (
            format!("{name} ({id}) is deleted. All of it was seen gone at {at:.0}."),
            ["Deleted", "Leftovers removed", "Kept"],
        ),
        None => (
            format!("Tearing down {name} ({id}):"),
            ["To delete", "Leftovers to remove", "To keep"],
        ),
    };
    let lines = |lines: &[Line]| {
        let line = |l: &Line| format!("  {} {}\n      {}; {}", l.kind, l.id, l.owner, l.why);
        lines.iter().map(line).collect::<Vec<_>>().join("\n")
    };
    let sections = [
        (ours, table(receipt.deleted.iter().map(|d| [d.slot.to_string(), d.id.to_string()]))),
        (leftovers, lines(&receipt.leftovers)),
        (kept, lines(&receipt.kept)),
    ];
    let sections = sections.into_iter().filter(|(_, body)| !body.trim().is_empty());
    let sections = sections.map(|(heading, body)| format!("{heading}\n{body}"));
    [title].into_iter().chain(sections).collect::<Vec<_>>().join("\n\n") + "\n"
}
