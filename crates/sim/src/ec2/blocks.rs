//! An address block's association with a VPC or a subnet, which takes seconds to begin and to end.

use std::time::Duration;

use ipnet::IpNet;
use serde::{Deserialize, Serialize};

use crate::agenda::Event;
use crate::cloud::Cloud;
use crate::error::{ApiError, ApiResult};
use crate::store::states;
use crate::wire::Xml;

states!(BlockState {
    Associating = "associating",
    Associated = "associated",
    Disassociating = "disassociating",
    Disassociated = "disassociated",
});

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Block {
    pub(crate) id: String,
    pub(crate) cidr: IpNet,
    pub(crate) state: BlockState,
}

/// Makes the event that moves a block on, from the id of its association.
type Settled = fn(String) -> Event;

impl Block {
    /// A block that has begun to associate, which the caller must store.
    pub(super) fn begin(cloud: &mut Cloud, prefix: &str, cidr: IpNet, settled: Settled) -> Self {
        let id = cloud.new_id(prefix);
        cloud.schedule_within(&cloud.settings.block_transition, settled(id.clone()));
        Self { id, cidr, state: BlockState::Associating }
    }

    /// Begins to disassociate the block, which the caller must store.
    pub(super) fn end(&mut self, cloud: &mut Cloud, settled: Settled) -> ApiResult<()> {
        if self.state != BlockState::Associated {
            let message = format!("{} is {}", self.id, self.state.as_str());
            return Err(ApiError::new("IncorrectState", message));
        }
        self.state = BlockState::Disassociating;
        cloud.schedule_within(&cloud.settings.block_transition, settled(self.id.clone()));
        Ok(())
    }

    /// False for a block that is over and only still listed.
    pub(super) fn is_live(&self) -> bool {
        self.state != BlockState::Disassociated
    }

    pub(crate) fn is_associated(&self) -> bool {
        self.state == BlockState::Associated
    }

    pub(crate) fn is_ipv6(&self) -> bool {
        matches!(self.cidr, IpNet::V6(_))
    }

    /// The element that holds the block in the answer to a write.
    pub(super) fn element(&self) -> &'static str {
        if self.is_ipv6() { "ipv6CidrBlockAssociation" } else { "cidrBlockAssociation" }
    }

    pub(super) fn render(&self) -> Xml {
        let name = if self.is_ipv6() { "ipv6CidrBlock" } else { "cidrBlock" };
        Xml::new()
            .text("associationId", &self.id)
            .text(name, self.cidr)
            .node(&format!("{name}State"), &Xml::new().text("state", self.state.as_str()))
    }
}

/// Moves a block to its next state and returns it. One that is over stays listed for an hour.
pub(super) fn advance(
    cloud: &mut Cloud,
    blocks: &mut Vec<Block>,
    id: &str,
    settled: Settled,
) -> Option<Block> {
    let index = blocks.iter().position(|block| block.id == id)?;
    blocks[index].state = match blocks[index].state {
        BlockState::Associating | BlockState::Associated => BlockState::Associated,
        BlockState::Disassociating => {
            cloud.schedule(Duration::from_hours(1), settled(id.to_owned()));
            BlockState::Disassociated
        }
        BlockState::Disassociated => {
            blocks.remove(index);
            return None;
        }
    };
    Some(blocks[index].clone())
}

pub(super) fn overlap(one: IpNet, other: IpNet) -> bool {
    one.contains(&other) || other.contains(&one)
}

pub(super) fn in_use(message: String) -> ApiError {
    ApiError::new("InvalidCidrBlock.InUse", message)
}
