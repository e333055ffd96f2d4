//! Deploys the target template: the role in another account, and the forwarding of a region's events.

use aws_config::SdkConfig;
use vpcward_model::{Account, Error, ErrorKind, Region};

use crate::{
    Deployed, Operator, Request, Values,
    change_set::Source,
    deploy,
    stack::{Found, Stack},
    template::Template,
};

/// Where else the stack is to manage networks.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Target {
    /// Another account, and credentials for it. `None` means the stack's own.
    pub account: Option<(Account, SdkConfig)>,
    /// The regions of that account whose events are to be forwarded.
    pub regions: Vec<Region>,
}

/// Lets the stack reach `target`. The request's parameters and tags are for the target's stacks.
///
/// The stack admits the account first, because EventBridge refuses a rule whose target bus does not.
pub async fn deploy_target(
    config: &SdkConfig,
    request: &Request,
    target: &Target,
    operator: &dyn Operator,
) -> Result<Vec<Deployed>, Error> {
    Template::Target.check(&request.parameters)?;
    refuse_misplaced(&request.parameters, target)?;
    let home = Stack::at(config, Template::Stack, &request.stack).await?;
    let places = places(config, &home, target).await?;
    let mut found = working(&home).await?;
    let mut deployed = Vec::new();
    if let Some((account, _)) = &target.account {
        let mut listed = Vec::from_iter(found.parameter("TargetAccounts").split_terminator(','));
        if !listed.contains(&account.as_str()) {
            operator.tell(&format!("The stack has to admit the account {account} first, so it is deployed now, with this version's code."));
            listed.push(account.as_str());
            let parameters = [("TargetAccounts".to_owned(), listed.join(","))].into();
            let admit = Request { parameters, tags: Values::new(), ..request.clone() };
            deployed.push(Box::pin(deploy(config, &admit, operator)).await?);
            found = working(&home).await?;
        }
    }
    for (stack, has_role) in places {
        let given = parameters(&home, &found, has_role, &request.parameters)?;
        let existing = stack.prepare(request.allows_downgrade, operator).await?;
        let source = Source::Body(Template::Target.text());
        let changed = stack.apply(existing.as_ref(), source, (&given, &request.tags), operator);
        let changed = changed.await.map_err(|mut error| {
            if has_role && existing.is_none() && error.kind == ErrorKind::Failed {
                error.message += "\nIf a stack in another region has created the role already, name \
                                  that region with --forward-events";
            }
            error
        })?;
        deployed.push(stack.report(changed).await?);
    }
    Ok(deployed)
}

/// Refuses parameters that would be overwritten, or that would have no effect.
fn refuse_misplaced(given: &Values, target: &Target) -> Result<(), Error> {
    for name in given.keys() {
        let why = match name.as_str() {
            "StackAccount" | "StackName" | "StackRegion" | "RoleName" | "ExternalId" => {
                "is taken from the stack"
            }
            "PermissionsBoundaryArn" => continue,
            _ if target.account.is_none() => {
                "is for a role, and --forward-events alone deploys none"
            }
            _ => continue,
        };
        return Err(Error::invalid(format!(
            "{name} {why}. To change the stack's own parameters, give --set without \
             --target-account and --forward-events"
        )));
    }
    Ok(())
}

async fn working(home: &Stack) -> Result<Found, Error> {
    home.find().await?.filter(|found| !found.outputs.is_empty()).ok_or_else(|| {
        Error::invalid(format!("{home} has not been deployed. Run `vpcward deploy` first"))
    })
}

/// The stacks to deploy, and whether each holds the role. IAM is global, so only one of an account's does:
/// the one in the stack's region, unless one of the others has it already.
async fn places(
    config: &SdkConfig,
    home: &Stack,
    target: &Target,
) -> Result<Vec<(Stack, bool)>, Error> {
    let config = target.account.as_ref().map_or(config, |(_, config)| config);
    let mut regions = Vec::from_iter(target.regions.iter().map(Region::to_string));
    match &target.account {
        Some((account, _)) if account.as_str() == home.account => {
            return Err(Error::invalid(format!(
                "{account} is the stack's own account, which needs no role. For its other regions, \
                 give --forward-events alone"
            )));
        }
        Some(_) => regions.push(home.region.clone()),
        None if regions.contains(&home.region) => {
            return Err(Error::invalid(format!(
                "the stack is in {}, and has that region's events already. Leave it out of \
                 --forward-events",
                home.region
            )));
        }
        None => {}
    }
    regions.sort_by_key(|region| (*region != home.region, region.clone()));
    regions.dedup();
    let mut places = Vec::new();
    for region in regions {
        let config = config.to_builder().region(aws_config::Region::new(region)).build();
        let stack = Stack::at(&config, Template::Target, &home.name).await?;
        if let Some((account, _)) =
            target.account.as_ref().filter(|(it, _)| it.as_str() != stack.account)
        {
            return Err(Error::invalid(format!(
                "the credentials of --target-profile are for the account {}, not for \
                 {account}. Name a profile for {account}",
                stack.account
            )));
        }
        let found = stack.find().await?.filter(|found| !found.never_worked());
        if let Some(other) = found.as_ref().filter(|found| !serves(found, home)) {
            let [name, region, account] =
                ["StackName", "StackRegion", "StackAccount"].map(|key| other.parameter(key));
            return Err(Error::blocked(format!(
                "{stack} serves the stack {name} in {region} of account {account}. {}",
                stack.how_to_delete()
            )));
        }
        places.push((stack, found.is_some_and(|found| !found.parameter("ExternalId").is_empty())));
    }
    if target.account.is_some() && !places.iter().any(|(_, has_role)| *has_role) {
        places[0].1 = true;
    }
    Ok(places)
}

fn serves(found: &Found, home: &Stack) -> bool {
    address(home).iter().all(|(key, value)| found.parameter(key) == *value)
}

fn address(home: &Stack) -> [(&'static str, &str); 3] {
    [("StackAccount", &home.account), ("StackName", &home.name), ("StackRegion", &home.region)]
}

/// The `given` parameters, and those that have to agree with the stack.
fn parameters(
    home: &Stack,
    found: &Found,
    has_role: bool,
    given: &Values,
) -> Result<Values, Error> {
    let external_id = if has_role { found.parameter("ExternalId") } else { "" };
    let role = [("RoleName", found.parameter("TargetRoleName")), ("ExternalId", external_id)];
    let (name, has_reader) = (role[0].1, given.get("Reader").is_some_and(|it| !it.is_empty()));
    if has_reader && name.len() + "-read-only".len() > 64 {
        return Err(Error::invalid(format!(
            "{name}-read-only is too long for a role's name. Give the stack a shorter TargetRoleName"
        )));
    }
    let mut all = given.clone();
    all.extend(
        address(home)
            .into_iter()
            .chain(role)
            .map(|(key, value)| (key.to_owned(), value.to_owned())),
    );
    Ok(all)
}
