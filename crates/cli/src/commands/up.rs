//! `up`.

use std::path::Path;

use vpcward_client::{Client, Request, SavedPlan};
use vpcward_model::{
    Error,
    record::{Outputs, State},
    rules::request::{Limits, UpRequest},
    spec::Spec,
};

use super::{Done, convert, wait};
use crate::{
    args::{Goal, Source},
    backend::Backend,
    console::{Console, confirm, note, tell, warn},
    follow,
    progress::Shown,
    render::{self, answer, paragraphs},
};

pub(super) struct Order<'a> {
    pub(super) spec: &'a Spec,
    pub(super) saved: Option<SavedPlan>,
    pub(super) yes: bool,
    /// `None` for `--no-wait`.
    pub(super) goal: Option<Goal>,
}

/// Reads the spec, and the saved plan that it comes from, if it does.
pub(super) fn read(Source { file, plan }: &Source) -> Result<(Spec, Option<SavedPlan>), Error> {
    let Some(path) = plan else {
        return Ok((convert::read(file.as_deref().unwrap_or(Path::new("-")))?, None));
    };
    let saved = SavedPlan::read(&convert::bytes(path, SavedPlan::MAX_BYTES)?);
    saved
        .and_then(|saved| Ok((saved.spec()?, Some(saved))))
        .map_err(|error| Error::new(error.kind, format!("{}: {error}", convert::shown(path))))
}

pub(super) async fn run(backend: &Backend, order: Order<'_>, console: Console) -> Done {
    let Order { spec, saved, yes, goal } = order;
    let (client, name, spec) = (&backend.client, spec.name.clone(), spec.clone());
    let standing = backend.standing(&spec).await?;
    let request = match (saved, standing) {
        (Some(saved), standing) => {
            saved.request(Box::pin(client.plan(spec, standing.as_ref())).await?)?
        }
        (None, Some(state)) => confirmed(client, spec, state, yes).await?,
        (None, None) => UpRequest { spec, limits: Limits::default() },
    };
    let request = Request::Up(request.into());
    match goal {
        None => wait::leave(backend, &request, console).await,
        Some(Goal::Ready) => {
            ready(
                backend,
                &follow::run(client, &name, &request, Shown::Steps).await?.outputs()?,
                console,
            )
            .await
        }
        Some(Goal::Subnets) => {
            let stack = client.stack().ok_or_else(subnets_need_stack)?;
            let execution = stack.start(&request).await?;
            note(format_args!("Started {}.", execution.id));
            let ids = follow::watch(&name, |to| stack.follow_until_subnets(&execution, to)).await?;
            tell(format_args!("The run continues. Follow it with `vpcward wait {name}`."));
            let ready = answer(format_args!("The subnets of {name} are ready."));
            console.result(&ids, paragraphs([ready, render::subnets(&ids)]))
        }
    }
}

/// Shows what `spec` would remove from the network, and asks unless the answer is `yes` already.
async fn confirmed(
    client: &Client,
    spec: Spec,
    state: State,
    yes: bool,
) -> Result<UpRequest, Error> {
    let removals = Box::pin(client.removals(spec.clone(), &state)).await?;
    if !removals.slots.is_empty() {
        let rows = removals.slots.iter().map(|(slot, held)| [slot.to_string(), held.clone()]);
        let heading = format!("This spec removes from {}:", spec.name);
        let list = render::section(&heading, &render::table(rows));
        note(paragraphs([list, render::effects(&removals.effects)]) + "\n");
        if !yes {
            confirm("Remove these?")?;
        }
    }
    let allow_remove = removals.slots.into_iter().map(|(slot, _)| slot).collect();
    let limits = Limits { network_id: Some(state.network.id), allow_remove, ..Limits::default() };
    Ok(UpRequest { spec, limits })
}

pub(super) fn subnets_need_stack() -> Error {
    Error::invalid(
        "--wait-for subnets needs a stack: with --local or --sandbox the run would end with this \
         command",
    )
}

/// Prints the result of an `up` that has succeeded.
pub(super) async fn ready(backend: &Backend, outputs: &Outputs, console: Console) -> Done {
    let name = &outputs.name;
    if let Ok(Some(state)) = backend.client.find_by_id(&outputs.network_id).await {
        state.warnings().iter().for_each(warn);
    }
    console.result(
        outputs,
        paragraphs([answer(format_args!("{name} is ready.")), render::outputs(outputs)]),
    )
}
