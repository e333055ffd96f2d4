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
    let now = backend.context.now();
    let header =
        ["NAME", "STATE", "AGE", "EXPIRES", "MONTHLY", "REGION", "VPC", "ID"].map(str::to_owned);
    let rows = networks.iter().map(|network| {
        [
            network.name.to_string(),
            network.state.clone(),
            render::age(now.duration_since(network.created_at)),
            match network.expires_at {
                _ if network.on_hold => "on hold".to_owned(),
                Some(at) if at <= now => "due".to_owned(),
                at => render::or_blank(
                    at.map(|at| format!("in {}", render::age(at.duration_since(now)))),
                ),
            },
            render::or_blank(network.monthly_cents.map(render::dollars)),
            network.region.to_string(),
            render::or_blank(network.vpc_id.as_ref()),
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
