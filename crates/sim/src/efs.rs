//! EFS mount targets, whose interfaces can be removed only through EFS.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::agenda::Event;
use crate::cloud::Cloud;
use crate::ec2::interfaces::{self, Interface};
use crate::ec2::subnets::Subnet;
use crate::error::{ApiError, ApiResult};
use crate::service::Action;
use crate::settings::seconds;
use crate::store::{Resource, Row, Tags};
use crate::wire::paging::Paging;
use crate::wire::{Answer, Params};

pub(crate) const ACTIONS: &[Action<Answer>] = &[
    ("DescribeMountTargets", "FileSystemId MountTargetId MaxItems Marker", describe),
    ("DeleteMountTarget", "MountTargetId", delete),
];

const PAGING: Paging = Paging {
    limit: "MaxItems",
    most: usize::MAX,
    default: 10,
    token: "Marker",
    refusal: "BadRequest",
};

/// It is in no VPC, and outlives its mount targets.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct FileSystem {
    pub(crate) creation_token: String,
}

impl Resource for FileSystem {
    const NOT_FOUND: &'static str = "FileSystemNotFound";

    fn vpc(&self) -> Option<&str> {
        None
    }

    fn not_found(id: &str) -> ApiError {
        ApiError::new(Self::NOT_FOUND, format!("There is no file system '{id}'")).with_status(404)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct MountTarget {
    file_system: String,
    vpc: String,
    subnet: String,
    zone: String,
    zone_id: String,
    interface: String,
    private_ip: String,
    deleting: bool,
}

impl Resource for MountTarget {
    const NOT_FOUND: &'static str = "MountTargetNotFound";

    fn vpc(&self) -> Option<&str> {
        Some(&self.vpc)
    }

    fn state(&self) -> &'static str {
        if self.deleting { "deleting" } else { "available" }
    }

    fn not_found(id: &str) -> ApiError {
        ApiError::new(Self::NOT_FOUND, format!("There is no mount target '{id}'")).with_status(404)
    }
}

pub(crate) fn add_mount_target(
    cloud: &mut Cloud,
    file_system: &str,
    subnet: &Row<Subnet>,
    groups: Vec<String>,
) -> ApiResult<String> {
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
        deleting: false,
    };
    cloud.put(Row { id: id.clone(), tags: Tags::new(), data });
    Ok(id)
}

/// EFS cannot list mount targets by VPC.
fn describe(cloud: &mut Cloud, params: &Params) -> ApiResult<Answer> {
    let asked = params.one_of(&["FileSystemId", "MountTargetId"]);
    let (targets, next) = match asked.map_err(|error| error.with_code("BadRequest"))? {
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

fn delete(cloud: &mut Cloud, params: &Params) -> ApiResult<Answer> {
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
