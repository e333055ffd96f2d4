//! `list`.

use serde_json::json;
use vpcward_client::Unreadable;

use super::Done;
use crate::{
    backend::Backend,
    console::{Console, warn},
    filter::{Filter, UNREADABLE, admit},
    render,
};

pub(super) async fn run(
    backend: &Backend,
    all: bool,
    filters: &[Filter],
    only_needy: bool,
    console: Console,
) -> Done {
    let (client, mut networks) = (&backend.client, Vec::new());
    for found in client.networks(all || filters.iter().any(Filter::wants_ended)).await? {
        let (trouble, network) = match found {
            Ok(state) => (state.network.check_readable().err(), Ok(client.summary(&state).await?)),
            Err(unreadable) => (Some(unreadable.error.clone()), Err(unreadable)),
        };
        let summary = network.as_ref().ok();
        if admit(filters, summary) && (!only_needy || summary.is_none_or(|it| it.needs_attention)) {
            trouble.inspect(|error| warn(error));
            networks.push(network);
        }
    }
    let entries = networks.iter().map(|network| match network {
        Ok(summary) => json!(summary),
        Err(Unreadable { name, id, error, .. }) => {
            json!({"name": name, "state": UNREADABLE, "networkId": id, "error": error, "needsAttention": true})
        }
    });
    let text = match (networks.is_empty(), filters.is_empty()) {
        (false, _) => render::list(&networks, client.now()),
        (true, false) => "No network matches.".to_owned(),
        (true, true) if only_needy => "No network needs attention.".to_owned(),
        (true, true) => "No networks.".to_owned(),
    };
    console.result(&json!({ "networks": Vec::from_iter(entries) }), text)
}
