//! The state types, and the fields that each may have.

use std::time::Duration;

use serde::Deserialize;

use super::{Fields, Result, choice, recovery, scope, timeout};
use crate::state::{Given, Kind, MAX_SECONDS, Map, Scope, State, Task};

const FILTERS: &[&str] = &["InputPath", "OutputPath"];
const FLOW: &[&str] = &["Next", "End"];
const WORK: &[&str] = &["ResultSelector", "ResultPath", "Retry", "Catch"];

#[derive(Clone, Copy, Deserialize)]
enum Type {
    Task,
    Pass,
    Choice,
    Wait,
    Parallel,
    Map,
    Succeed,
    Fail,
}

impl Type {
    fn fields(self) -> Vec<&'static str> {
        let groups: &[&[&str]] = match self {
            Self::Task => &[&["Resource", "TimeoutSeconds", "Parameters"], WORK, FILTERS, FLOW],
            Self::Pass => &[&["Result", "Parameters", "ResultPath"], FILTERS, FLOW],
            Self::Choice => &[&["Choices", "Default"], FILTERS],
            Self::Wait => &[&["Seconds", "SecondsPath"], FILTERS, FLOW],
            Self::Parallel => &[&["Branches", "Parameters"], WORK, FILTERS, FLOW],
            Self::Map => &[
                &["ItemProcessor", "ItemsPath", "ItemSelector", "MaxConcurrency"],
                WORK,
                FILTERS,
                FLOW,
            ],
            Self::Succeed => &[FILTERS],
            Self::Fail => &[&["Error", "ErrorPath", "Cause", "CausePath"]],
        };
        groups.concat()
    }
}

pub(super) fn parse(mut fields: Fields) -> Result<State> {
    let state_type: Type = fields.required("Type")?;
    let allowed = state_type.fields();
    fields.allow(&allowed)?;
    Ok(State {
        kind: kind(state_type, &mut fields)?,
        input_path: fields.or_default("InputPath")?,
        parameters: fields.optional("Parameters")?,
        result_selector: fields.optional("ResultSelector")?,
        result_path: fields.or_default("ResultPath")?,
        output_path: fields.or_default("OutputPath")?,
        retry: recovery::retry(&mut fields)?,
        catch: recovery::catch(&mut fields)?,
        next: if allowed.contains(&"Next") { next(&mut fields)? } else { None },
    })
}

fn next(fields: &mut Fields) -> Result<Option<String>> {
    let next = fields.optional("Next")?;
    if next.is_some() == fields.or_default::<bool>("End")? {
        return Err(fields.invalid("needs exactly one of Next and `\"End\": true`"));
    }
    Ok(next)
}

fn kind(state_type: Type, fields: &mut Fields) -> Result<Kind> {
    Ok(match state_type {
        Type::Task => Kind::Task(task(fields)?),
        Type::Pass => Kind::Pass { result: fields.optional("Result")? },
        Type::Choice => Kind::Choice(choice::parse(fields)?),
        Type::Wait => {
            let literal = fields.within("Seconds", 0..=MAX_SECONDS)?;
            let seconds = given(fields, "Seconds", literal)?;
            Kind::Wait(seconds.ok_or_else(|| fields.invalid("needs Seconds or SecondsPath"))?)
        }
        Type::Parallel => Kind::Parallel(fields.non_empty_list("Branches", branch)?),
        Type::Map => Kind::Map(Map {
            processor: processor(fields.object("ItemProcessor")?)?,
            items_path: fields.or_default("ItemsPath")?,
            item_selector: fields.optional("ItemSelector")?,
            max_concurrency: fields.or_default("MaxConcurrency")?,
        }),
        Type::Succeed => Kind::Succeed,
        Type::Fail => {
            let (error, cause) = (fields.optional("Error")?, fields.optional("Cause")?);
            Kind::Fail {
                error: given(fields, "Error", error)?,
                cause: given(fields, "Cause", cause)?,
            }
        }
    })
}

fn task(fields: &mut Fields) -> Result<Task> {
    let resource: String = fields.required("Resource")?;
    if resource.is_empty() {
        return Err(fields.error("Resource", "must not be empty"));
    }
    let timeout = timeout(fields)?.unwrap_or(Duration::from_secs(MAX_SECONDS.into()));
    Ok(Task { resource, timeout })
}

/// Pairs the literal that was read from the field `name` with that field's `Path` twin.
fn given<T>(fields: &mut Fields, name: &str, literal: Option<T>) -> Result<Option<Given<T>>> {
    let twin = format!("{name}Path");
    match (literal, fields.optional(&twin)?) {
        (Some(_), Some(_)) => Err(fields.error(&twin, format!("cannot stand beside {name}"))),
        (Some(literal), None) => Ok(Some(Given::Literal(literal))),
        (None, path) => Ok(path.map(Given::At)),
    }
}

fn branch(mut fields: Fields) -> Result<Scope> {
    fields.allow(&["StartAt", "States"])?;
    scope(fields)
}

fn processor(mut fields: Fields) -> Result<Scope> {
    fields.allow(&["StartAt", "States", "ProcessorConfig"])?;
    if fields.has("ProcessorConfig") {
        let mut config = fields.object("ProcessorConfig")?;
        config.allow(&["Mode"])?;
        if config.optional::<String>("Mode")?.is_some_and(|mode| mode != "INLINE") {
            return Err(config.error("Mode", "only INLINE is supported"));
        }
    }
    scope(fields)
}
