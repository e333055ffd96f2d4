//! `recover`.

use vpcward_model::{Account, NetworkId, Region, record::Phase};

use super::{Done, status};
use crate::{
    backend::Backend,
    console::{Console, tell},
};

pub(super) async fn run(
    backend: &Backend,
    id: &NetworkId,
    account: Option<&Account>,
    region: Option<&Region>,
    console: Console,
) -> Done {
    let known = backend.client.find_by_id(id).await?.map(|state| state.network);
    known
        .iter()
        .try_for_each(|network| backend.check_region(&network.spec.name, &network.region))?;
    let state = backend.client.recover(id, account, region).await?;
    if known.is_none_or(|network| network.phase != Phase::Released) {
        tell("Tags do not hold the whole spec. Run `up` with yours to restore it.");
    }
    status::show(backend, &state, console).await
}
