//! What people and clusters do in the account.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value, json};
use vpcward_cloud::Query;
use vpcward_functions::Trigger;
use vpcward_model::{
    Error, NetworkId, ResourceId,
    outputs::Outputs,
    plan::Site,
    rebuild::{home, rebuild},
    record::{Action, Place, Run},
    tags,
};
use vpcward_sim::{Item, Kind, Staging};
use vpcward_tests::{REGION, World, events::record};

use crate::{cases::tally, rig::Rig};

pub(crate) fn launch_node(world: &World, subnet: &ResourceId) {
    let image = ("ImageId", "ami-0123456789abcdef0");
    let params = [image, ("MinCount", "1"), ("MaxCount", "1"), ("SubnetId", subnet.as_str())];
    world.act("RunInstances", &params);
}

/// Stages a cluster, whose resources the product may clear away once it is dead.
pub(crate) fn move_in(rig: &Rig, outputs: &Outputs, staging: &Staging) {
    let ids = || rig.world.sim.inventory().into_iter().map(|item| item.id).collect::<BTreeSet<_>>();
    let before = ids();
    // A namesake may still be on its way out.
    if rig.world.sim.stage_cluster(outputs.vpc_id.as_str(), "blue", staging).is_ok() {
        rig.watch().abandon(&ids() - &before);
    }
}

/// Kills every cluster and every node.
pub(crate) fn end_nodes(rig: &Rig) {
    for vpc in rig.world.all(Kind::Vpc) {
        drop(rig.world.sim.kill_cluster(&vpc.id, "blue"));
    }
    for node in rig.world.all(Kind::Instance) {
        rig.world.act("TerminateInstances", &[("InstanceId.1", &node.id)]);
    }
}

/// Tries to delete something of the network's in the console.
pub(crate) fn delete_something(rig: &Rig, rng: &mut Rng) {
    let sight = rig.sight();
    let Some(item) = rng.choice(sight.ours().collect::<Vec<_>>()) else { return };
    let id = item.id.as_str();
    let first = |key: &str| item.detail[key].get(0).map(|part| &part["id"]).and_then(Value::as_str);
    let (action, params) = match (item.kind, rng.bool(), first("associations"), first("rules")) {
        (Kind::RouteTable, true, ..) => {
            ("DeleteRoute", vec![("RouteTableId", id), ("DestinationCidrBlock", "0.0.0.0/0")])
        }
        (_, _, Some(link), _) => ("DisassociateRouteTable", vec![("AssociationId", link)]),
        (_, true, _, Some(rule)) => {
            ("RevokeSecurityGroupIngress", vec![("GroupId", id), ("SecurityGroupRuleId.1", rule)])
        }
        (Kind::RouteTable, ..) => ("DeleteRouteTable", vec![("RouteTableId", id)]),
        (Kind::SecurityGroup, ..) => ("DeleteSecurityGroup", vec![("GroupId", id)]),
        (Kind::Vpc, ..) => ("DeleteVpc", vec![("VpcId", id)]),
        (Kind::Subnet, ..) => ("DeleteSubnet", vec![("SubnetId", id)]),
        (Kind::Address, ..) => ("ReleaseAddress", vec![("AllocationId", id)]),
        (Kind::NatGateway, ..) => ("DeleteNatGateway", vec![("NatGatewayId", id)]),
        (Kind::VpcEndpoint, ..) => ("DeleteVpcEndpoints", vec![("VpcEndpointId.1", id)]),
        (Kind::MountTarget, ..) => ("efs:DeleteMountTarget", vec![("MountTargetId", id)]),
        (Kind::EgressOnlyGateway, ..) => {
            ("DeleteEgressOnlyInternetGateway", vec![("EgressOnlyInternetGatewayId", id)])
        }
        _ => match item.vpc.as_deref() {
            Some(vpc) => ("DetachInternetGateway", vec![("InternetGatewayId", id), ("VpcId", vpc)]),
            None => ("DeleteInternetGateway", vec![("InternetGatewayId", id)]),
        },
    };
    if rig.world.sim.act(REGION, action, &params).is_ok() {
        eprintln!("{} a person calls {action} {params:?}", rig.world.now());
        tally("deletions by people");
        rig.note_meddling();
        let (service, action) = action.split_once(':').unwrap_or(("ec2", action));
        let service = if service == "efs" { "elasticfilesystem" } else { service };
        let request = json!(BTreeMap::from_iter(params));
        let event = record(service, action, rig.world.now(), &request, &Value::Null);
        rig.post.send(Trigger::OnChange, event);
    }
}

/// Allocates an address with all the tags of one of the network's, and returns its id.
pub(crate) fn copy_address(rig: &Rig, model: &Item) -> Option<String> {
    let id = rig.world.sim.create(REGION, "AllocateAddress", &[]).ok()?;
    copy_tags(&rig.world, model, &id);
    tally("copies of our tags");
    Some(id)
}

pub(crate) fn copy_tags(world: &World, model: &Item, id: &str) {
    for (key, value) in &model.tags {
        world
            .act("CreateTags", &[("ResourceId.1", id), ("Tag.1.Key", key), ("Tag.1.Value", value)]);
    }
}

/// Rebuilds the records from tags, as `vpcward recover` does for a network with its own VPC.
pub(crate) async fn recover(world: &World, id: &NetworkId) -> Result<(), Error> {
    let (context, region) = (world.context(), REGION.parse().unwrap());
    let (cloud, ledger) = (context.aws.region(&region), &context.ledger);
    let kinds = vpcward_model::Kind::ALL;
    let mut tagged = cloud.list_all(&kinds, Query::Tag(tags::ID, id.as_str())).await?;
    let mut site = Site { vpc: home(&tagged).cloned(), ..Site::bare(&cloud.zones().await?) };
    if let Some(vpc) = &site.vpc {
        use vpcward_model::Kind::{InternetGateway, Range, Vpc};
        site.resources = cloud.list_all(&[Vpc, Range, InternetGateway], Query::Vpc(vpc)).await?;
    }
    for system in world.all(Kind::FileSystem) {
        tagged.extend(cloud.mount_targets(&system.id.as_str().into()).await?);
    }
    let account = cloud.account().await?;
    let place = Place { id: id.clone(), ledger: ledger.id().await?, account, region };
    let (network, slots) = rebuild(place, &tagged, &site, world.now())?;
    ledger.restore_slots(id, &slots).await?;
    ledger.accept(None, &network, &Run::instant(Action::Recover, None, world.now())).await
}
