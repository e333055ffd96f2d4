//! Terminates the instances that the cluster left running, if the spec allows it, and waits until
//! they have gone. Egress stays up until then.

use vpcward_model::{resource::Thing, spec::InstancePolicy};

use crate::{Flow, Run};

const KINDS: [Thing; 1] = [Thing::Instance];

pub(crate) async fn run(run: &Run<'_>) -> Flow<String> {
    if run.state.network.spec.teardown.instances == InstancePolicy::Terminate {
        run.clear(&run.survey_with_strays().await?, &KINDS).await?;
    }
    Ok(run.cleared(&KINDS))
}
