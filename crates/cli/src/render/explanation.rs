//! What `explain` prints.

use std::fmt;

use serde::Serialize;
use vpcward_model::{
    Region, ResourceId,
    blocker::{Blocker, Fate, Thing, in_order},
};

/// What keeps one VPC from being deleted.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Explanation {
    vpc_id: ResourceId,
    region: Region,
    /// The last one is the VPC itself.
    blockers: Vec<Blocker>,
    commands: Vec<String>,
}

impl Explanation {
    /// `None` if the VPC is not among `blockers`, and so does not exist.
    pub(crate) fn new(region: Region, blockers: Vec<Blocker>) -> Option<Self> {
        let vpc_id = blockers.last().filter(|last| last.kind == Thing::Vpc)?.id.clone();
        let commands = in_order(&blockers).into_iter().flat_map(|b| b.commands.clone()).collect();
        Some(Self { vpc_id, region, blockers, commands })
    }

    pub(crate) fn script(&self) -> String {
        let mut lines = vec!["#!/bin/sh".to_owned()];
        lines.push(format!("# Deletes {} and everything in it, for good.", self.vpc_id));
        lines.extend(["set -e".to_owned(), "export AWS_PAGER=".to_owned()]);
        for blocker in self.blockers.iter().filter(|blocker| is_manual(blocker)) {
            lines.push(format!("# First, by hand: {blocker}"));
        }
        lines.extend(self.steps());
        lines.join("\n")
    }

    fn steps(&self) -> impl Iterator<Item = String> {
        in_order(&self.blockers).into_iter().map(|blocker| {
            format!("\n# {} {}\n{}", blocker.kind, blocker.label, blocker.commands.join("\n"))
        })
    }
}

fn is_manual(blocker: &Blocker) -> bool {
    blocker.fate == Fate::Stays && blocker.commands.is_empty()
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((vpc, blockers)) = self.blockers.split_last() else { return Ok(()) };
        writeln!(f, "{vpc} in {}", self.region)?;
        tree(f, blockers, "")?;

        let leaving = blockers.iter().filter(|blocker| blocker.fate == Fate::Leaving).count();
        match blockers.len() - leaving {
            0 if leaving == 0 => writeln!(f, "\nNothing keeps it from being deleted.")?,
            stay => {
                writeln!(
                    f,
                    "\nTo be removed by somebody: {stay}. Going by themselves: {leaving}."
                )?;
            }
        }
        for blocker in blockers.iter().filter(|blocker| is_manual(blocker)) {
            writeln!(f, "No command is known for {blocker}: see to it first.")?;
        }
        writeln!(
            f,
            "These commands delete all of it for good, in an order that works. None has been run."
        )?;
        self.steps().try_for_each(|step| writeln!(f, "{step}"))
    }
}

fn tree(f: &mut fmt::Formatter<'_>, blockers: &[Blocker], indent: &str) -> fmt::Result {
    for (index, blocker) in blockers.iter().enumerate() {
        let (twig, stem) =
            if index + 1 == blockers.len() { ("└─", "   ") } else { ("├─", "│  ") };
        let Blocker { kind, label, owner, .. } = blocker;
        write!(f, "{indent}{twig} {kind} {label}")?;
        match blocker.fate {
            Fate::Stays => write!(f, " [{owner}]: stays")?,
            Fate::Leaving => write!(f, " [{owner}]: going by itself")?,
            Fate::WithParent => write!(f, ": goes with it")?,
        }
        match &blocker.note {
            Some(note) => writeln!(f, "; {note}")?,
            None => writeln!(f)?,
        }
        tree(f, &blocker.children, &format!("{indent}{stem}"))?;
    }
    Ok(())
}
