//! Deploys the stack itself.

use aws_config::SdkConfig;
use vpcward_model::Error;
use vpcward_statemachine::{DOWN, UP};

use crate::{
    Deployed, Operator, Package, Request, Values,
    bucket::Bucket,
    change_set::Source,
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
    let mut given = with_architecture(&request.parameters, package)?;
    let stack = Stack::at(config, Template::Stack, &request.stack).await?;
    let found = stack.prepare(request.allows_downgrade, operator).await?;
    add_external_id(&mut given, found.as_ref());

    let bucket = Bucket::open(config, &stack, request.bucket.as_deref(), operator).await?;
    operator.tell("Uploading the functions and the template, and creating a change set.");
    let mut template = Template::Stack.text().to_owned();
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
        "this build of vpcward has no Lambda zip in it, as release builds do. In a checkout of the same \
         version, run `infra/deploy --build-only`, and pass --zip dist/bootstrap.zip",
    )
}

/// The functions must run on the processor that the zip was built for.
fn with_architecture(given: &Values, package: &Package) -> Result<Values, Error> {
    let mut given = given.clone();
    if let Some(actual) = package.architecture
        && let Some(other) = given.insert("Architecture".to_owned(), actual.to_owned())
        && other != actual
    {
        return Err(Error::invalid(format!(
            "Architecture is {other:?}, but the zip is built for {actual}. Pass another with --zip"
        )));
    }
    Ok(given)
}

/// Target accounts need an external id. Any will do, so one is made up if the stack has none.
fn add_external_id(given: &mut Values, found: Option<&Found>) {
    let has = |name: &str| {
        let value = given.get(name).map(String::as_str).or(found.map(|it| it.parameter(name)));
        value.is_some_and(|value| !value.is_empty())
    };
    if has("TargetAccounts") && !has("ExternalId") {
        given.insert("ExternalId".to_owned(), ulid::Ulid::generate().to_string());
    }
}
