//! EFS mount targets, whose interfaces can be removed only through EFS.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::file_systems::FileSystem;
use super::{BAD_REQUEST, PAGING};
use crate::agenda::Event;
use crate::cloud::Cloud;
use crate::ec2::interfaces::{self, Interface};
use crate::ec2::subnets::Subnet;
use crate::ec2::{security_groups, zones};
use crate::error::{ApiError, ApiResult};
use crate::settings::seconds;
use crate::store::{Resource, Row, Tags};
use crate::wire::{Answer, Params};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct MountTarget {
    pub(crate) file_system: String,
    vpc: String,
    subnet: String,
    zone: String,
    zone_id: String,
    interface: String,
    private_ip: String,
    #[serde(default)]
    creating: bool,
    #[serde(default)]
    failed: bool,
    deleting: bool,
}

impl Resource for MountTarget {
    const NOT_FOUND: &'static str = "MountTargetNotFound";

    fn vpc(&self) -> Option<&str> {
        Some(&self.vpc)
    }

    fn state(&self) -> &'static str {
        match (self.deleting, self.creating) {
            (true, _) => "deleting",
            _ if self.failed => "error",
            (false, true) => "creating",
            (false, false) => "available",
        }
    }

    fn not_found(id: &str) -> ApiError {
        ApiError::new(Self::NOT_FOUND, format!("There is no mount target '{id}'")).with_status(404)
    }
}

/// A mount target whose interface is stored, and which the caller must store.
fn begin(
    cloud: &mut Cloud,
    file_system: &str,
    subnet: &Row<Subnet>,
    groups: Vec<String>,
) -> ApiResult<Row<MountTarget>> {
    let id = cloud.new_id("fsmt");
    let description = format!("EFS mount target for {file_system} ({id})");
    let interface = Interface::managed(cloud, subnet, &id, "efs", None, description)?;
    let interface = cloud.create("eni", Tags::new(), Interface { groups, ..interface });
    let data = MountTarget {
        file_system: file_system.to_owned(),
        vpc: subnet.vpc.clone(),
        subnet: subnet.id.clone(),
        zone: subnet.zone.clone(),
        zone_id: subnet.zone_id.clone(),
        private_ip: interface.private_ip.to_string(),
        interface: interface.id,
        creating: true,
        failed: false,
        deleting: false,
    };
    Ok(Row { id, tags: Tags::new(), data })
}

/// Stores an available mount target, unchecked, and returns its id.
pub(crate) fn add(
    cloud: &mut Cloud,
    file_system: &str,
    subnet: &Row<Subnet>,
    groups: Vec<String>,
) -> ApiResult<String> {
    let mut target = begin(cloud, file_system, subnet, groups)?;
    target.creating = false;
    cloud.put(target.clone());
    Ok(target.id)
}

/// EFS's way of putting a refusal that comes from EC2 or from reading the request.
fn translate(error: ApiError) -> ApiError {
    let (code, status) = match error.code.as_str() {
        "InvalidSubnetID.NotFound" => ("SubnetNotFound", 400),
        "InvalidGroup.NotFound" | "InvalidParameter" => ("SecurityGroupNotFound", 400),
        "SecurityGroupsPerInterfaceLimitExceeded" => ("SecurityGroupLimitExceeded", 400),
        "InsufficientFreeAddressesInSubnet" => ("NoFreeAddressesInSubnet", 409),
        "NetworkInterfaceLimitExceeded" => ("NetworkInterfaceLimitExceeded", 409),
        "MissingParameter" | "InvalidParameterValue" => (BAD_REQUEST, 400),
        _ => return error,
    };
    error.with_code(code).with_status(status)
}

pub(super) fn create(cloud: &mut Cloud, params: &Params) -> ApiResult<Answer> {
    let target = check_and_begin(cloud, params).map_err(translate)?;
    let outcome = if cloud.failure.take().is_some() {
        Event::MountTargetFailed
    } else {
        Event::MountTargetAvailable
    };
    cloud.schedule_within(&seconds(80, 90), outcome(target.id.clone()));
    let answer = render(&target, cloud);
    cloud.put(target);
    Ok(Answer::ok(answer.to_string()))
}

fn check_and_begin(cloud: &mut Cloud, params: &Params) -> ApiResult<Row<MountTarget>> {
    params.choice("IpAddressType", &["IPV4_ONLY"])?;
    let system = cloud.need::<FileSystem>(params.required("FileSystemId")?)?;
    let subnet = cloud.need::<Subnet>(params.required("SubnetId")?)?;
    if !zones::is_ordinary(cloud.region, &subnet.zone_id) {
        return Err(ApiError::new(
            "UnsupportedAvailabilityZone",
            format!("EFS is not offered in {}", subnet.zone),
        ));
    }
    if system.zone_id.as_ref().is_some_and(|zone| *zone != subnet.zone_id) {
        return Err(ApiError::new(
            "AvailabilityZonesMismatch",
            format!("{} is not in {}", system.id, subnet.zone),
        ));
    }
    let clashes = |other: &MountTarget| other.vpc != subnet.vpc || other.zone_id == subnet.zone_id;
    if cloud.any::<MountTarget>(|other| other.file_system == system.id && clashes(other)) {
        let message = format!("{} has a mount target in this zone or in another VPC", system.id);
        return Err(ApiError::new("MountTargetConflict", message).with_status(409));
    }
    let groups = security_groups::resolve(cloud, &subnet.vpc, &params.list("SecurityGroups"))?;
    begin(cloud, &system.id, &subnet, groups)
}

pub(crate) fn become_available(cloud: &mut Cloud, id: &str) {
    cloud.update::<MountTarget>(id, |target| target.creating = false);
}

pub(crate) fn fail(cloud: &mut Cloud, id: &str) {
    cloud.update::<MountTarget>(id, |target| (target.creating, target.failed) = (false, true));
}

pub(super) fn describe_groups(cloud: &mut Cloud, params: &Params) -> ApiResult<Answer> {
    let target = cloud.seen::<MountTarget>(params.required("MountTargetId")?)?;
    let Some(interface) = cloud.store.get::<Interface>(&target.interface) else {
        return Err(ApiError::new(
            "IncorrectMountTargetState",
            format!("{} is deleted", target.id),
        )
        .with_status(409));
    };
    Ok(Answer::ok(json!({ "SecurityGroups": interface.groups }).to_string()))
}

/// EFS cannot list mount targets by VPC.
pub(super) fn describe(cloud: &mut Cloud, params: &Params) -> ApiResult<Answer> {
    let asked = params.one_of(&["FileSystemId", "MountTargetId"]);
    let (targets, next) = match asked.map_err(|error| error.with_code(BAD_REQUEST))? {
        ("MountTargetId", id) => (vec![cloud.seen::<MountTarget>(id)?], None),
        (_, id) => {
            cloud.seen::<FileSystem>(id)?;
            let mut targets = cloud.all_seen::<MountTarget>();
            targets.retain(|target| target.file_system == id);
            let page = PAGING.page(cloud.settings, params, targets)?;
            (page.rows, page.next)
        }
    };
    let targets: Vec<_> = targets.into_iter().map(|target| render(target, cloud)).collect();
    Ok(Answer::ok(json!({ "MountTargets": targets, "NextMarker": next }).to_string()))
}

fn render(target: &Row<MountTarget>, cloud: &Cloud) -> Value {
    json!({
        "OwnerId": cloud.account(),
        "MountTargetId": target.id,
        "FileSystemId": target.file_system,
        "VpcId": target.vpc,
        "SubnetId": target.subnet,
        "AvailabilityZoneName": target.zone,
        "AvailabilityZoneId": target.zone_id,
        "NetworkInterfaceId": target.interface,
        "IpAddress": target.private_ip,
        "LifeCycleState": target.state(),
    })
}

pub(super) fn delete(cloud: &mut Cloud, params: &Params) -> ApiResult<Answer> {
    let mut target = cloud.need::<MountTarget>(params.required("MountTargetId")?)?;
    if !target.deleting {
        target.deleting = true;
        cloud.schedule_within(&seconds(15, 55), Event::MountTargetDeleted(target.id.clone()));
        cloud.put(target);
    }
    Ok(Answer { status: 204, body: String::new() })
}

pub(crate) fn finish_deleting(cloud: &mut Cloud, id: &str) {
    interfaces::release(cloud, id);
    cloud.remove::<MountTarget>(id);
}
