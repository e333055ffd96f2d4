//! EFS mount targets. File systems are only ever read.

use aws_sdk_efs::{
    Client,
    types::{LifeCycleState, MountTargetDescription},
};
use futures::future::try_join_all;
use vpcward_model::{
    ResourceId,
    plan::FileSystem,
    resource::{Detail, Life, MountTarget, Resource},
    spec::Tags,
};

use crate::{Class, Cloud, Query, Reply, Result, all_pages, id, ids, read_all};

const DESCRIBE: &str = "elasticfilesystem:DescribeMountTargets";

impl Cloud {
    /// One file system, if it exists.
    pub async fn file_system(&self, id: &ResourceId) -> Result<Option<FileSystem>> {
        let call = Client::new(&self.config).describe_file_systems().file_system_id(id.as_str());
        let reply = call.send().await.unless_gone("elasticfilesystem:DescribeFileSystems")?;
        let mut all = reply.iter().flat_map(|reply| reply.file_systems());
        Ok(all.find(|found| found.file_system_id() == id.as_str()).map(|found| FileSystem {
            id: id.clone(),
            is_available: matches!(
                found.life_cycle_state(),
                LifeCycleState::Available | LifeCycleState::Updating
            ),
            zone: found.availability_zone_id().map(Into::into),
        }))
    }

    /// The mount targets of one file system, with their security groups.
    pub async fn mount_targets(&self, file_system: &ResourceId) -> Result<Vec<Resource>> {
        let efs = &Client::new(&self.config);
        let call = efs.describe_mount_targets().file_system_id(file_system.as_str());
        let items = all_pages!(call).unless_gone(DESCRIBE)?;
        let with_groups = |mut resource: Resource| async move {
            let call =
                efs.describe_mount_target_security_groups().mount_target_id(resource.id.as_str());
            match call.send().await.during("elasticfilesystem:DescribeMountTargetSecurityGroups") {
                Ok(reply) => {
                    if let Detail::MountTarget(target) = &mut resource.detail {
                        target.groups = ids(reply.security_groups());
                    }
                }
                // Its network interface does not exist yet, or has been deleted.
                Err(error) if matches!(error.class, Class::NotFound | Class::InUse) => {}
                Err(error) => return Err(error),
            }
            Ok(resource)
        };
        let targets = read_all(DESCRIBE, &items.unwrap_or_default(), read)?;
        try_join_all(targets.into_iter().map(with_groups)).await
    }

    pub(crate) async fn create_mount_target(
        &self,
        file_system: &ResourceId,
        subnet: &ResourceId,
        group: &ResourceId,
    ) -> Result<Resource> {
        let call = Client::new(&self.single_shot).create_mount_target();
        let call = call.file_system_id(file_system.as_str()).subnet_id(subnet.as_str());
        let reply = call.security_groups(group.as_str()).send().await;
        reply.one("elasticfilesystem:CreateMountTarget", |reply| {
            let made = MountTargetDescription::builder()
                .mount_target_id(reply.mount_target_id)
                .file_system_id(reply.file_system_id)
                .subnet_id(reply.subnet_id)
                .life_cycle_state(reply.life_cycle_state)
                .set_availability_zone_id(reply.availability_zone_id)
                .set_vpc_id(reply.vpc_id);
            read(&made.build().ok()?)
        })
    }

    /// EFS takes one id at a time. The mount targets come without their security groups.
    pub(crate) async fn list_mount_targets(&self, query: Query<'_>) -> Result<Vec<Resource>> {
        let Query::Ids(ids) = query else { return Ok(Vec::new()) };
        let efs = Client::new(&self.config);
        let calls =
            ids.iter().map(|id| efs.describe_mount_targets().mount_target_id(id.as_str()).send());
        let mut found = Vec::new();
        for reply in futures::future::join_all(calls).await {
            if let Some(reply) = reply.unless_gone(DESCRIBE)? {
                found.extend(read_all(DESCRIBE, reply.mount_targets(), read)?);
            }
        }
        Ok(found)
    }

    pub(crate) async fn delete_mount_target(&self, target: &ResourceId) -> Result<()> {
        let call = Client::new(&self.config).delete_mount_target().mount_target_id(target.as_str());
        call.send().await.done("elasticfilesystem:DeleteMountTarget")
    }
}

fn read(target: &MountTargetDescription) -> Option<Resource> {
    Some(Resource {
        id: id(Some(target.mount_target_id()))?,
        vpc: id(target.vpc_id()),
        tags: Tags::new(),
        life: match target.life_cycle_state() {
            LifeCycleState::Available | LifeCycleState::Updating => Life::Live,
            LifeCycleState::Deleting => Life::Leaving,
            LifeCycleState::Deleted => Life::Deleted,
            LifeCycleState::Error => Life::Broken("EFS reports an error".to_owned()),
            _ => Life::Pending,
        },
        detail: Detail::MountTarget(MountTarget {
            file_system: target.file_system_id().into(),
            zone: target.availability_zone_id()?.into(),
            subnet: target.subnet_id().into(),
            groups: Vec::new(),
        }),
    })
}
