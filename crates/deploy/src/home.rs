//! Deploys the stack itself.

use aws_config::SdkConfig;
use vpcward_model::Error;
use vpcward_statemachine::{DOWN, UP};

use crate::{
    Deployed, Operator, Request,
    bucket::Bucket,
    change_set::Source,
    settings,
    stack::{Found, Stack},
    template::Template,
    versions,
};

/// Creates or upgrades the stack, and then deletes the function versions that no run can use.
pub async fn deploy(
    config: &SdkConfig,
    request: &Request,
    operator: &dyn Operator,
) -> Result<Deployed, Error> {
    Template::Stack.check(&request.parameters)?;
    let package = request.package.as_ref().ok_or_else(no_package)?;
    let stack = Stack::at(config, Template::Stack, &request.stack).await?;
    let found = stack.prepare(request.allows_downgrade, operator).await?;
    let given = settings::complete(&request.parameters, package, found.as_ref())?;
    if let Some(found) = &found {
        Box::pin(settings::refuse_stranding(config, &given, found)).await?;
        settings::outdated_targets(&given, found).inspect(|warning| operator.tell(warning));
    }

    let bucket = request.bucket.as_deref().or(found.as_ref().and_then(Found::bucket));
    let bucket = Bucket::open(config, &stack, bucket, operator).await?;
    operator.tell("Uploading the functions and the template, and creating a change set.");
    let mut template = Template::Stack
        .text()
        .replace("FINGERPRINT", &settings::fingerprint(&given, found.as_ref()));
    for (path, bytes, extension) in [
        ("../dist/bootstrap.zip", &package.bytes[..], "zip"),
        ("../statemachine/up.asl.json", UP.as_bytes(), "json"),
        ("../statemachine/down.asl.json", DOWN.as_bytes(), "json"),
    ] {
        template = template.replace(path, &bucket.put_file(bytes.to_vec(), extension).await?);
    }
    let source = Source::Url(bucket.put_template(template).await?);

    let before = match &found {
        Some(found) => Some(versions::of_stack(&stack, &found.id).await?),
        None => None,
    };
    let changed = stack.apply(found.as_ref(), source, (&given, &request.tags), operator).await?;
    let mut deployed = stack.report(changed).await?;
    if let Some(before) = before {
        match Box::pin(versions::prune(config, &stack, &deployed.outputs, before)).await {
            Ok(count) => deployed.pruned_versions = count,
            Err(error) => operator.tell(&format!(
                "warning: old function versions were not all deleted, and the next deployment tries \
                 again: {error}"
            )),
        }
    }
    Ok(deployed)
}

fn no_package() -> Error {
    Error::invalid(
        "only release builds contain the Lambda zip, and this is not one. In a checkout of the same \
         version, run `infra/deploy --build-only`, and pass --zip dist/bootstrap.zip",
    )
}
