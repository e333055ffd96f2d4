//! Creates the internet gateway and attaches it.

use vpcward_model::{Error, Kind, ResourceId, Slot, resource::Blueprint};

use crate::{Flow, Halt, Run};

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    if !run.plan().internet_gateway || run.is_borrowed(&Slot::InternetGateway) {
        return Ok(String::new());
    }
    let vpc = run.require(&Slot::Vpc)?;
    let gateway = run.ensure(Slot::InternetGateway, Blueprint::InternetGateway).await?;
    match &gateway.vpc {
        None => run.cloud.attach(&gateway.id, vpc).await?,
        Some(other) if other != vpc => {
            let message = format!(
                "{} is attached to {other}, not to {vpc}; detach it, and run `up` again",
                gateway.id
            );
            return Err(Error::blocked(message).into());
        }
        Some(_) => {}
    }
    Ok(format!("{} is attached", gateway.id))
}

/// The internet gateway, once a read shows it attached. A NAT gateway that is created sooner fails.
pub(super) async fn seen_attached<'a>(run: &'a Run<'_>) -> Flow<&'a ResourceId> {
    let (vpc, id) = (run.require(&Slot::Vpc)?, run.require(&Slot::InternetGateway)?);
    match run.cloud.find(Kind::InternetGateway, id).await? {
        Some(gateway) if gateway.vpc.as_ref() == Some(vpc) => Ok(id),
        _ => Err(Halt::wait(format!("{id} is not seen attached yet"))),
    }
}
