//! `outputs`.

use vpcward_model::{Error, ErrorKind, Name, record::Phase};

use super::{Done, status::Summary};
use crate::{
    backend::Backend,
    console::{Console, note},
    render,
};

pub(super) async fn run(backend: &Backend, name: &Name, console: Console) -> Done {
    let state = backend.network(name).await?.state;
    let word = Summary::of(&backend.context, &state).await?.state;
    let Some(outputs) = &state.network.outputs else {
        let kind = if word == "building" { ErrorKind::Superseded } else { ErrorKind::Failed };
        return Err(Error::new(
            kind,
            format!("{name} has no outputs: its state is {word}; see `vpcward status {name}`"),
        )
        .into());
    };
    if state.network.phase != Phase::Ready {
        note(format_args!(
            "warning: the state of {name} is {word}; these ids are from when it was last ready"
        ));
    }
    console.result(outputs, render::outputs(outputs))
}
