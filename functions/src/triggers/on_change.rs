//! CloudTrail has recorded that somebody changed or deleted something that may be a network's.

use std::time::Duration;

use vpcward_model::Error;

use super::{
    Event,
    records::{self, Call},
};
use crate::{Context, Order, trigger::focus_on};

/// The event can arrive before reads show the change, so check repeatedly. The sweep finds any misses.
const LOOKS: u32 = 3;
const PAUSE: Duration = Duration::from_secs(10);

pub(crate) async fn run(context: &Context, event: &Event) -> Result<Vec<Order>, Error> {
    let call = Call::to(&["ec2", "elasticfilesystem"], event).filter(|call| !call.is_ours());
    let Some(call) = call else { return Ok(Vec::new()) };
    let mut suspects = records::holders(context, event, &call.ids()).await?;
    // A run that is in progress verifies the network itself.
    suspects.retain(|state| state.should_be_ready() && state.run.ended_at.is_some());

    let mut orders = Vec::new();
    for look in 1..=LOOKS {
        let mut unharmed = Vec::new();
        for state in suspects {
            focus_on(&state);
            let findings = context.drift(&state).await?;
            if findings.is_empty() {
                unharmed.push(state);
            } else {
                let occasion = event.id.as_deref().unwrap_or_default();
                context.ledger.put_check(&state, &findings, context.now()).await?;
                orders.extend(context.answer_drift(&state, findings, occasion).await?);
            }
        }
        suspects = unharmed;
        if look < LOOKS && !suspects.is_empty() {
            tokio::time::sleep(PAUSE).await;
        }
    }
    Ok(orders)
}
