//! `release`.

use vpcward_model::Name;

use super::{Done, status};
use crate::{
    backend::Backend,
    console::{Console, confirm},
};

pub(super) async fn run(
    backend: &Backend,
    name: &Name,
    keep_tags: bool,
    yes: bool,
    console: Console,
) -> Done {
    let question = format!("Stop managing {name}? Its resources will remain and still be billed.");
    let ask = || if yes { Ok(()) } else { confirm(&question) };
    backend.client.release(&backend.network(name).await?, keep_tags, ask).await?;
    status::show(backend, &backend.network(name).await?.state, console).await
}
