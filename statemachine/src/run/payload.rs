//! How data flows into and out of a state, and how large it may be.

use serde_json::Value;

use super::meter::Meter;
use crate::{
    context::Context,
    failure::{DATA_LIMIT_EXCEEDED, Failure},
    state::State,
};

const MAX_BYTES: usize = 256 * 1024;

/// `InputPath`, then `Parameters`.
pub(super) fn effective_input(
    state: &State,
    input: &Value,
    context: Context,
    meter: &Meter,
) -> Result<Value, Failure> {
    let selected = state.input_path.apply(input, context)?;
    let Some(parameters) = &state.parameters else {
        return Ok(selected);
    };
    let rendered = parameters.render(&selected, context)?;
    check_size("input after Parameters", &rendered, context, meter)?;
    Ok(rendered)
}

/// `ResultSelector`, then `ResultPath`, then `OutputPath`.
pub(super) fn output(
    state: &State,
    input: &Value,
    mut result: Value,
    context: Context,
    meter: &Meter,
) -> Result<Value, Failure> {
    // An oversized result fails even if the state would go on to discard it.
    check_size("result", &result, context, meter)?;
    if let Some(selector) = &state.result_selector {
        result = selector.render(&result, context)?;
    }
    let merged = state.result_path.merge(input, result, context)?;
    let output = state.output_path.apply(&merged, context)?;
    check_size("output", &output, context, meter)?;
    Ok(output)
}

pub(super) fn check_size(
    what: &str,
    value: &Value,
    context: Context,
    meter: &Meter,
) -> Result<(), Failure> {
    let bytes = value.to_string().len();
    meter.weigh(bytes);
    if bytes > MAX_BYTES {
        let problem = format!("the {what} has {bytes} bytes, over the limit of {MAX_BYTES}");
        return Err(context.failure(DATA_LIMIT_EXCEEDED, &problem));
    }
    Ok(())
}
