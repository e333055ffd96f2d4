//! `recover`.

use vpcward_model::{Account, NetworkId};

use super::{Done, status::Status};
use crate::{
    backend::Backend,
    console::{Console, note},
};

pub(super) async fn run(
    backend: &Backend,
    id: &NetworkId,
    account: Option<&Account>,
    console: Console,
) -> Done {
    let context = &backend.context;
    let was_lost = context.ledger.by_id(id).await?.is_none();
    let state = context.recover(id, account).await?;
    if was_lost {
        note("Tags do not hold the whole spec. Run `up` with yours to restore it.");
    }
    let status = Status::of(context, state).await?;
    console.result(&status, &status)
}
