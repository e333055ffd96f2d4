//! EFS, as far as it reaches into a network.

pub(crate) mod file_systems;
pub(crate) mod mount_targets;

use crate::service::Action;
use crate::wire::Answer;
use crate::wire::paging::Paging;

pub(crate) const ACTIONS: &[Action<Answer>] = &[
    ("CreateFileSystem", "CreationToken Encrypted Tags.N.Key Tags.N.Value", file_systems::create),
    ("DeleteFileSystem", "FileSystemId", file_systems::delete),
    ("DescribeFileSystems", "FileSystemId MaxItems Marker", file_systems::describe),
    (
        "CreateMountTarget",
        "FileSystemId SubnetId SecurityGroups.N IpAddressType",
        mount_targets::create,
    ),
    ("DescribeMountTargets", "FileSystemId MountTargetId MaxItems Marker", mount_targets::describe),
    ("DescribeMountTargetSecurityGroups", "MountTargetId", mount_targets::describe_groups),
    ("DeleteMountTarget", "MountTargetId", mount_targets::delete),
];

const BAD_REQUEST: &str = "BadRequest";

const PAGING: Paging = Paging {
    limit: "MaxItems",
    most: usize::MAX,
    default: 10,
    token: "Marker",
    refusal: BAD_REQUEST,
};
