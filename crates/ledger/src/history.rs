//! The runs that a network has had.

use vpcward_model::{Error, NetworkId, record::Run};

use crate::{Ledger, layout};

impl Ledger {
    /// Every run that was accepted for a network, the oldest first.
    pub async fn runs(&self, network: &NetworkId) -> Result<Vec<Run>, Error> {
        let partition = layout::run(network, 0).partition;
        self.store.query(&partition).await?.iter().map(layout::decode).collect()
    }
}
