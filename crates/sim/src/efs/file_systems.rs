//! File systems.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::PAGING;
use super::mount_targets::MountTarget;
use crate::cloud::Cloud;
use crate::ec2::zones::{self, Zone};
use crate::error::{ApiError, ApiResult};
use crate::store::{Resource, Row, Tags};
use crate::wire::paging::Paging;
use crate::wire::{Answer, Params};

/// It is in no VPC, and outlives its mount targets.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct FileSystem {
    creation_token: String,
    #[serde(default)]
    created: Timestamp,
    /// The zone of a One Zone file system.
    #[serde(default)]
    pub(super) zone_id: Option<String>,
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

/// Stores an available file system, and returns its id.
pub(crate) fn add(cloud: &mut Cloud, one_zone: Option<Zone>) -> String {
    let data = FileSystem {
        creation_token: cloud.hex(32),
        created: cloud.now,
        zone_id: one_zone.map(|zone| zone.id),
    };
    cloud.create("fs", Tags::new(), data).id
}

/// The file system is available at once, and its tags are not kept.
pub(super) fn create(cloud: &mut Cloud, params: &Params) -> ApiResult<Answer> {
    let creation_token = params.required("CreationToken")?.to_owned();
    if cloud.any::<FileSystem>(|other| other.creation_token == creation_token) {
        return Err(
            ApiError::new("FileSystemAlreadyExists", "That token has been used").with_status(409)
        );
    }
    let system = cloud.create(
        "fs",
        Tags::new(),
        FileSystem { creation_token, created: cloud.now, zone_id: None },
    );
    Ok(Answer { status: 201, body: render(&system, cloud).to_string() })
}

pub(super) fn delete(cloud: &mut Cloud, params: &Params) -> ApiResult<Answer> {
    let id = cloud.need::<FileSystem>(params.required("FileSystemId")?)?.id;
    if cloud.any::<MountTarget>(|target| target.file_system == id) {
        return Err(
            ApiError::new("FileSystemInUse", format!("{id} has mount targets")).with_status(409)
        );
    }
    cloud.remove::<FileSystem>(&id);
    Ok(Answer { status: 204, body: String::new() })
}

pub(super) fn describe(cloud: &mut Cloud, params: &Params) -> ApiResult<Answer> {
    let (rows, next) = if let Some(id) = params.get("FileSystemId") {
        (vec![cloud.seen::<FileSystem>(id)?], None)
    } else {
        let page =
            Paging { default: 100, ..PAGING }.page(cloud.settings, params, cloud.all_seen())?;
        (page.rows, page.next)
    };
    let rows: Vec<_> = rows.into_iter().map(|row| render(row, cloud)).collect();
    Ok(Answer::ok(json!({ "FileSystems": rows, "NextMarker": next }).to_string()))
}

fn render(system: &Row<FileSystem>, cloud: &Cloud) -> Value {
    let zone = system.zone_id.as_ref().and_then(|id| zones::find(cloud.region, id).ok());
    json!({
        "OwnerId": cloud.account(),
        "FileSystemId": system.id,
        "FileSystemArn": cloud.arn("elasticfilesystem", &format!("file-system/{}", system.id)),
        "CreationToken": system.creation_token,
        "CreationTime": system.created.as_second(),
        "LifeCycleState": system.state(),
        "NumberOfMountTargets": cloud.count::<MountTarget>(|target| target.file_system == system.id),
        "SizeInBytes": { "Value": 6144 },
        "PerformanceMode": "generalPurpose",
        "ThroughputMode": "elastic",
        "Encrypted": true,
        "AvailabilityZoneName": zone.map(|zone| zone.name),
        "AvailabilityZoneId": system.zone_id,
        "Tags": [],
    })
}
