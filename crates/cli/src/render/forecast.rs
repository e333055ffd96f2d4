//! What `plan` prints.

use std::fmt;

use serde::Serialize;
use vpcward_model::{
    Account, Name, NetworkId, Region,
    cost::Cost,
    diff::{Change, Verb},
    quota::Demand,
};

use super::{dollars, or_blank, table};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Forecast {
    pub(crate) name: Name,
    /// `None` for a new network.
    pub(crate) network_id: Option<NetworkId>,
    pub(crate) account: Account,
    pub(crate) region: Region,
    pub(crate) changes: Vec<Change>,
    pub(crate) cost: Cost,
    pub(crate) quotas: Vec<Headroom>,
    pub(crate) warnings: Vec<String>,
}

/// What a change needs of a quota, and what there is, if that could be read.
#[derive(Serialize)]
pub(crate) struct Headroom {
    #[serde(flatten)]
    pub(crate) demand: Demand,
    pub(crate) used: Option<usize>,
    pub(crate) limit: Option<usize>,
}

impl Headroom {
    /// A warning, if there is not enough.
    pub(crate) fn shortfall(&self) -> Option<String> {
        let Demand { quota, scope, needed } = &self.demand;
        let (used, limit) = (self.used?, self.limit?);
        let scope = or_blank(scope.as_ref().map(|scope| format!(" ({scope})")));
        (used + needed > limit).then(|| {
            format!(
                "`up` would run out of {}{scope}: it needs {needed} more, and {used} of {limit} are \
                 used. Raise {} of {} in Service Quotas",
                quota.name, quota.code, quota.service
            )
        })
    }
}

impl fmt::Display for Forecast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, account, region, changes, cost, .. } = self;
        let id = self.network_id.as_ref().map_or("new", NetworkId::as_str);
        writeln!(f, "{name} ({id}) in {region}, account {account}\n")?;
        if !changes.is_empty() {
            writeln!(f, "{}\n", table(changes.iter().map(row)))?;
        }
        let count = |verb| changes.iter().filter(|change| change.action == verb).count();
        match [Verb::Add, Verb::Change, Verb::Remove, Verb::Borrow].map(count) {
            [0, 0, 0, _] => writeln!(f, "Nothing to do.")?,
            [add, change, remove, borrow] => {
                writeln!(
                    f,
                    "{add} to add, {change} to change, {remove} to remove, {borrow} borrowed."
                )?;
            }
        }
        let Cost { monthly_cents, price_region, price_date, items } = cost;
        let total = dollars(*monthly_cents);
        writeln!(
            f,
            "\nFixed cost: {total} a month before traffic, at {price_region} prices of {price_date}"
        )?;
        if !items.is_empty() {
            let rows = items
                .iter()
                .map(|i| [format!("{} x", i.count), i.name.to_owned(), dollars(i.monthly_cents)]);
            writeln!(f, "{}", table(rows))?;
        }
        if !self.quotas.is_empty()
            && self.quotas.iter().all(|q| q.limit.is_some() && q.shortfall().is_none())
        {
            writeln!(f, "\nThe quotas have room for this.")?;
        }
        self.warnings.iter().try_for_each(|warning| writeln!(f, "\nwarning: {warning}"))
    }
}

fn row(Change { action, slot, id, detail }: &Change) -> [String; 2] {
    let sign = match action {
        Verb::Add => '+',
        Verb::Change => '~',
        Verb::Remove => '-',
        Verb::Borrow => '=',
    };
    let id = or_blank(id.as_ref().filter(|_| *action != Verb::Add));
    [format!("{sign} {slot}"), format!("{id} {detail}").trim().to_owned()]
}
