//! `extend`.

use vpcward_client::Reprieve;
use vpcward_model::Name;

use super::Done;
use crate::{args, backend::Backend, console::Console, render::prose};

pub(super) async fn run(
    backend: &Backend,
    name: &Name,
    reprieve: &args::Reprieve,
    console: Console,
) -> Done {
    let (client, id) = (&backend.client, backend.network(name).await?.state.network.id);
    let reprieve = match reprieve.by {
        Some(more) => Reprieve::By(more),
        None if reprieve.hold => Reprieve::Hold,
        None => Reprieve::Resume,
    };
    let summary = client.summary(&client.extend(&id, reprieve).await?).await?;
    let text = match summary.expires_at {
        _ if summary.on_hold => {
            format!("{name} is on hold, until `vpcward extend {name} --resume`.")
        }
        Some(at) => format!("{name} expires at {at:.0}."),
        None => format!("{name} does not expire."),
    };
    console.result(&summary, prose(text))
}
