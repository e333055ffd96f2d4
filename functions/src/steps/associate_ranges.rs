//! Gives the VPC its secondary and IPv6 CIDRs, and waits until subnets can be created in them.

use vpcward_model::{Slot, listing, resource::Blueprint};

use crate::{Flow, Run, flow};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    let (plan, vpc) = (run.plan(), run.require(&Slot::Vpc)?);
    let mut wanted: Vec<(Slot, Blueprint)> = Vec::new();
    for &cidr in &plan.ranges {
        wanted.push((Slot::Range(cidr), Blueprint::Range { vpc: vpc.clone(), cidr }));
    }
    wanted.extend(plan.ipv6.then(|| (Slot::Ipv6Range, Blueprint::Ipv6Range { vpc: vpc.clone() })));
    wanted.retain(|(slot, _)| !run.is_borrowed(slot));

    let cidrs = flow::all(wanted.into_iter().map(|(slot, call)| run.ensure(slot, call))).await?;
    Ok(listing(cidrs.iter().filter_map(|cidr| Some(format!("{vpc} has {}", cidr.range()?)))))
}
