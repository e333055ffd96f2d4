//! Checks the region, its quotas, and the way into the target accounts.

use aws_config::SdkConfig;
use futures::future::join_all;
use vpcward_client::{Client, Forecast};
use vpcward_cloud::{Aws, Class, Cloud, CloudError, Query, Targets};
use vpcward_model::{Account, Error, Kind, Region, listing, resource::tags, spec::Spec};

use super::{Check, Verdict};

/// The name of a network that is only planned, and a tag value that is only searched for.
const NOBODY: &str = "vpcward-doctor";

pub(super) async fn region(cloud: &Cloud) -> Check {
    let (name, region) = ("region", cloud.region());
    let zones = match cloud.zones().await {
        Ok(zones) => zones.iter().filter(|zone| zone.is_regular && zone.is_available).count(),
        Err(error) => return Check::of_error(name, Verdict::Failed, error),
    };
    let found = format!("{region} has {zones} Availability Zones");
    match zones {
        ..2 => Check::failed(name, found, "EKS needs two. Choose another region."),
        2 => Check::warning(name, found, "Give your specs `zones: 2`."),
        _ => Check::ok(name, found),
    }
}

/// Plans the smallest spec, which has three zones with a NAT gateway in each.
pub(super) async fn quotas(config: &SdkConfig) -> Check {
    let plan = async {
        let spec = Spec::named(NOBODY.parse().map_err(Error::invalid)?);
        Box::pin(Client::without_ledger(config)?.plan(spec, None)).await
    };
    let Forecast { quotas, warnings, .. } = match plan.await {
        Ok(forecast) => forecast,
        Err(error) => return Check::of_error("quotas", Verdict::Warning, error),
    };
    let regional = quotas.iter().filter(|it| it.demand.scope.is_none());
    let usage =
        listing(regional.filter_map(|it| {
            Some(format!("{} of {} {}", it.used?, it.limit?, it.demand.quota.name))
        }));
    let shortfalls = Vec::from_iter(quotas.iter().filter_map(|it| Some(it.shortfall()? + ".")));
    if !shortfalls.is_empty() {
        let found = format!("there is no room for a three-zone network; {usage} are used");
        Check::warning("quotas", found, shortfalls.join("\n"))
    } else if quotas.iter().any(|it| it.limit.is_none()) {
        let remedy = "Allow servicequotas:GetServiceQuota and GetAWSDefaultServiceQuota, or look in the console.";
        Check::warning("quotas", warnings.last().cloned().unwrap_or_default(), remedy)
    } else {
        Check::ok("quotas", format!("there is room for a three-zone network; {usage} are used"))
    }
}

/// Makes the reads of `up` and `down`, for a network and a VPC that do not exist.
async fn reads(cloud: &Cloud) -> Result<(), CloudError> {
    cloud.list_all(&Kind::ALL, Query::Tag(tags::ID, NOBODY)).await?;
    Box::pin(cloud.survey(&"vpc-00000000000000000".into())).await.map(drop)
}

pub(super) async fn local_reads(cloud: &Cloud) -> Check {
    let name = "--local";
    match reads(cloud).await {
        Ok(()) => {
            Check::ok(name, "these credentials can make its reads; its changes were not tried")
        }
        Err(error) => Check::of_error(name, Verdict::Failed, error),
    }
}

/// `if_denied` is the verdict on a role that the caller may not assume. A stack's functions still might.
pub(super) async fn targets(
    aws: Aws,
    region: &Region,
    targets: Targets,
    if_denied: Verdict,
) -> Vec<Check> {
    let aws = &aws.reaching(Some(targets.clone()));
    let examine = |account: Account| async move {
        let name = &format!("account {account}");
        match aws.at(Some(&account), region).await {
            Ok(cloud) => match Box::pin(reads(&cloud)).await {
                Ok(()) => Check::ok(name, "its role can be assumed, and can read"),
                Err(error) => Check::failed(
                    name,
                    error.to_string(),
                    format!(
                        "Upgrade the role: run `deploy` with --target-account {account}, and with \
                         --target-profile naming a profile for that account."
                    ),
                ),
            },
            Err(error) if error.class == Class::Denied => {
                let remedy = format!(
                    "The role is missing, or does not trust you. Run `deploy` with \
                     --target-account {account}, with --target-profile naming a profile for that \
                     account, and with --set giving Operator the ARN of your own role."
                );
                Check { status: if_denied, ..Check::warning(name, error.to_string(), remedy) }
            }
            Err(error) => Check::of_error(name, if_denied, error),
        }
    };
    join_all(targets.accounts().cloned().map(examine)).await
}
