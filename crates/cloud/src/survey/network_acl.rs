//! Network ACLs.

use vpcward_model::{ResourceId, resource::survey::NetworkAcl};

use super::{in_vpc, only_in};
use crate::{Cloud, Reply, Result, all_pages, id, read_all, tags};

impl Cloud {
    pub(super) async fn network_acls(&self, vpc: &ResourceId) -> Result<Vec<NetworkAcl>> {
        const ACTION: &str = "ec2:DescribeNetworkAcls";
        let call = self.ec2.describe_network_acls().filters(in_vpc(vpc));
        let mut items = only_in(vpc, all_pages!(call).during(ACTION)?, |acl| acl.vpc_id());
        items.retain(|acl| acl.is_default() != Some(true));
        read_all(ACTION, &items, |acl| {
            Some(NetworkAcl { id: id(acl.network_acl_id())?, tags: tags::read(acl.tags()) })
        })
    }
}
