//! `sandbox`.

use std::net::Ipv4Addr;

use serde_json::json;
use tokio::net::TcpListener;
use vpcward_model::Error;

use super::Done;
use crate::{
    args::{Options, SandboxCommand},
    console::{Console, note},
    sandbox::Sandbox,
};

pub(super) async fn run(command: &SandboxCommand, options: &Options, console: Console) -> Done {
    match command {
        SandboxCommand::Serve { port, speed } => {
            serve(Sandbox::open(&options.state, *speed)?, *port, console).await
        }
    }
}

async fn serve(sandbox: Sandbox, port: u16, console: Console) -> Done {
    let cannot = |error| {
        Error::failed(format!("cannot listen on 127.0.0.1:{port}: {error}; try another --port"))
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(cannot)?;
    let endpoint = format!("http://{}", listener.local_addr().map_err(cannot)?);
    let exports = format!(
        "export AWS_ENDPOINT_URL={endpoint} AWS_ACCESS_KEY_ID=sandbox AWS_SECRET_ACCESS_KEY=sandbox"
    );
    console.result(&json!({ "endpoint": endpoint }), exports)?;
    note(format_args!("Serving the sandbox at {endpoint}. Ctrl-C stops it."));

    // Every change has been saved by the time of its reply, so any other end loses nothing either.
    tokio::select! {
        () = sandbox.simulator.clone().serve(listener) => {}
        _ = tokio::signal::ctrl_c() => {}
    }
    Ok(sandbox.close()?)
}
