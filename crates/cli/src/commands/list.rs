//! `list`.

use serde_json::json;

use super::{Done, status::Summary};
use crate::{backend::Backend, console::Console, render};

pub(super) async fn run(backend: &Backend, all: bool, console: Console) -> Done {
    let mut networks = Vec::new();
    for state in backend.context.ledger.all().await? {
        if all || !state.network.phase.is_over() {
            networks.push(Summary::of(&backend.context, &state).await?);
        }
    }
    let header = ["NAME", "STATE", "REGION", "VPC", "CREATED", "ID"].map(str::to_owned);
    let rows = networks.iter().map(|network| {
        [
            network.name.to_string(),
            network.state.clone(),
            network.region.to_string(),
            render::or_blank(network.vpc_id.as_ref()),
            format!("{:.0}", network.created_at),
            network.network_id.to_string(),
        ]
    });
    let text = if networks.is_empty() {
        "No networks.".to_owned()
    } else {
        render::table([header].into_iter().chain(rows))
    };
    console.result(&json!({ "networks": networks }), text)
}
