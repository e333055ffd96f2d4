//! `plan`.

use vpcward_client::Forecast;
use vpcward_model::spec::Spec;

use super::Done;
use crate::{
    args::Options,
    backend::Backend,
    console::{Console, note},
    credentials, render,
};

pub(super) async fn run(backend: &Backend, spec: Spec, console: Console) -> Done {
    let standing = backend.standing(&spec).await?;
    let forecast = backend.client.plan(spec, standing.as_ref()).await?;
    console.result(&forecast, render::forecast(&forecast))
}

/// Plans through the default stack. If that stack does not exist, plans a new network.
pub(super) async fn by_default(options: &Options, spec: Spec, console: Console) -> Done {
    let config = credentials::require(options).await?;
    if let Some(backend) = Backend::on_stack(&config, options.stack_name()).await? {
        return run(&backend, spec, console).await;
    }
    note(format_args!(
        "There is no stack {:?} here, so this is planned as a new network.",
        options.stack_name()
    ));
    let forecast = Forecast::of_new(&config, spec).await?;
    console.result(&forecast, render::forecast(&forecast))
}
