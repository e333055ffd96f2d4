//! What `plan` prints: the answer, what it means, and then each change.

use std::collections::{BTreeMap, BTreeSet};

use anstyle::Style;
use vpcward_client::Forecast;
use vpcward_model::{
    NetworkId, Slot,
    rules::{
        cost::{Cost, Item},
        diff::{Change, Difference, Verb},
    },
};

use super::{
    answer, count, dollars,
    layout::{GREEN, RED, WIDTH, YELLOW, fill, paint, table_within, warnings},
    or_blank, paragraphs, prose, section,
};

/// `next` says how to apply the plan.
pub(crate) fn forecast(forecast: &Forecast, next: Option<&str>) -> String {
    let place = place(forecast, forecast.name.as_str());
    let head = [answer(totals(forecast)), prose(place), prose(cost(forecast))];
    let lists = lists(forecast, *WIDTH).map(|(heading, body)| section(heading, &body));
    let quotas = &forecast.quotas;
    let has_room = quotas.iter().all(|it| it.limit.is_some() && it.shortfall().is_none());
    let room = (has_room && !quotas.is_empty()).then_some("The quotas have room for this.");
    let next = next.filter(|_| forecast.review.has_changes());
    let end = [
        warnings(&forecast.warnings),
        prose(Vec::from_iter(room.into_iter().chain(next)).join(" ")),
    ];
    paragraphs(
        [head.join("\n"), effects(&forecast.review.effects)].into_iter().chain(lists).chain(end),
    )
}

pub(crate) fn effects(effects: &[String]) -> String {
    let lines = effects.iter().map(|effect| fill(*WIDTH, "  * ", "    ", effect));
    section("What this means", &Vec::from_iter(lines).join("\n"))
}

pub(super) fn totals(Forecast { review, .. }: &Forecast) -> String {
    if !review.has_changes() {
        return "Nothing to do.".to_owned();
    }
    let [add, change, remove, borrow] =
        [Verb::Add, Verb::Change, Verb::Remove, Verb::Borrow].map(|verb| {
            let changes = review.changes.iter().filter(|change| change.action == verb);
            changes.map(|change| &change.slot).collect::<BTreeSet<_>>().len()
        });
    let policies = match review.policies.len() {
        0 => String::new(),
        1 => " 1 policy changes.".to_owned(),
        many => format!(" {many} policies change."),
    };
    format!(
        "Plan: {add} to add, {change} to change, {remove} to remove, {borrow} borrowed.{policies}"
    )
}

pub(super) fn place(Forecast { network_id, account, region, .. }: &Forecast, name: &str) -> String {
    let id = network_id.as_ref().map_or("new", NetworkId::as_str);
    format!("Network: {name} ({id}) in {region}, account {account}")
}

pub(super) fn cost(Forecast { cost, cost_before, .. }: &Forecast) -> String {
    let Cost { monthly_cents, price_region, price_date, .. } = cost;
    let before = cost_before.as_ref().map_or(0, |cost| cost.monthly_cents);
    let (total, unchanged) = if before == *monthly_cents {
        (dollars(before), ", as before")
    } else {
        (format!("{} -> {}", dollars(before), dollars(*monthly_cents)), "")
    };
    format!(
        "Cost: {total} a month before traffic, at {price_region} prices of {price_date}{unchanged}"
    )
}

/// The headings of the plan's lists, each with its lines.
pub(super) fn lists(forecast: &Forecast, width: Option<usize>) -> [(&'static str, String); 4] {
    let review = &forecast.review;
    let policy = |it: &Difference| [signed(Verb::Change, &it.name), values(it)];
    let resources = review.changes.iter().filter(|change| change.tags.is_empty());
    [
        ("Resources", table_within(width, resources.map(resource))),
        ("Tags", table_within(width, tags(&review.changes))),
        ("Policies", table_within(width, review.policies.iter().map(policy))),
        ("Monthly cost", table_within(width, items(forecast))),
    ]
}

fn signed(verb: Verb, text: impl std::fmt::Display) -> String {
    let style = match verb {
        Verb::Add => GREEN,
        Verb::Change => YELLOW,
        Verb::Remove => RED,
        Verb::Borrow => Style::new(),
    };
    paint(style, format_args!("{} {text}", verb.sign()))
}

fn values(Difference { before, after, .. }: &Difference) -> String {
    [before, after].map(|value| value.as_deref().unwrap_or("none")).join(" -> ")
}

fn resource(Change { action, slot, id, detail, attributes, .. }: &Change) -> [String; 2] {
    let id = or_blank(id.as_ref().filter(|_| *action != Verb::Add));
    let text = if attributes.is_empty() {
        format!("{id} {detail}")
    } else {
        Vec::from_iter([id].into_iter().chain(attributes.iter().map(ToString::to_string)))
            .join("\n")
    };
    [signed(*action, slot), text.trim().to_owned()]
}

/// A row for each change of a tag, however many resources it is made on.
fn tags(changes: &[Change]) -> Vec<[String; 2]> {
    let mut all: BTreeMap<&Difference, Vec<&Slot>> = BTreeMap::new();
    for change in changes {
        change.tags.iter().for_each(|tag| all.entry(tag).or_default().push(&change.slot));
    }
    let row = |(tag, slots): (&Difference, Vec<&Slot>)| {
        let tag = tag.quoted();
        let (verb, value) = match (&tag.before, &tag.after) {
            (None, Some(new)) => (Verb::Add, new.clone()),
            (Some(old), None) => (Verb::Remove, old.clone()),
            _ => (Verb::Change, values(&tag)),
        };
        let places = match slots.len() {
            ..=3 => vpcward_model::listing(slots),
            many => count(many, "resource"),
        };
        [signed(verb, &tag.name), format!("{value} on {places}")]
    };
    all.into_iter().map(row).collect()
}

fn items(Forecast { cost, cost_before, .. }: &Forecast) -> Vec<[String; 3]> {
    let before = cost_before.as_ref().map(|cost| &cost.items[..]);
    let dropped =
        before.into_iter().flatten().filter(|old| cost.items.iter().all(|it| it.name != old.name));
    let row = |Item { name, .. }: &Item| {
        let find = |items: &[Item]| {
            let item = items.iter().find(|item| item.name == *name);
            item.map_or((0, 0), |item| (item.count, item.monthly_cents))
        };
        let (count, cents) = find(&cost.items);
        let (count, cents) = match before.map(find).filter(|(old, _)| *old != count) {
            Some((old, was)) => {
                (format!("{old} -> {count}"), format!("{} -> {}", dollars(was), dollars(cents)))
            }
            None => (count.to_string(), dollars(cents)),
        };
        [(*name).to_owned(), count, cents]
    };
    cost.items.iter().chain(dropped).map(row).collect()
}
