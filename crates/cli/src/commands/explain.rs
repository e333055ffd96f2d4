//! `explain`.

use vpcward_cloud::Aws;
use vpcward_model::{Error, Region, ResourceId, blocker::blockers};

use super::Done;
use crate::{
    args::Options, backend::aws_config, console::Console, render::Explanation, sandbox::Sandbox,
};

pub(super) async fn run(
    vpc: &ResourceId,
    script: bool,
    options: &Options,
    console: Console,
) -> Done {
    let explanation = if options.sandbox {
        let sandbox = Sandbox::open(&options.state, 1)?;
        let home = sandbox.simulator.inventory().into_iter().find(|item| item.id == vpc.as_str());
        let region = options.region.clone().or_else(|| home?.region.parse().ok());
        let explanation =
            in_default_region(&Aws::new(&sandbox.aws_config(region.as_ref())), vpc).await;
        sandbox.close().and(explanation)
    } else {
        in_default_region(&Aws::new(&aws_config(options).await), vpc).await
    }?;
    if script {
        console.result(&explanation, explanation.script())
    } else {
        console.result(&explanation, &explanation)
    }
}

async fn in_default_region(aws: &Aws, vpc: &ResourceId) -> Result<Explanation, Error> {
    explain(aws, &aws.default_region()?, vpc).await
}

pub(super) async fn explain(
    aws: &Aws,
    region: &Region,
    vpc: &ResourceId,
) -> Result<Explanation, Error> {
    let survey = aws.region(region).survey(vpc).await?;
    Explanation::new(region.clone(), blockers(&survey, region)).ok_or_else(|| {
        Error::invalid(format!(
            "these credentials see no {vpc} in {region}; check --region and --profile"
        ))
    })
}
