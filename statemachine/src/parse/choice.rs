//! The rules of a Choice state.

use std::cmp::Ordering;

use super::{Fields, Result};
use crate::choice::{Choice, Condition};

const OPERATORS: [&str; 8] = [
    "BooleanEquals",
    "StringEquals",
    "NumericEquals",
    "NumericGreaterThan",
    "IsPresent",
    "And",
    "Or",
    "Not",
];

pub(super) fn parse(fields: &mut Fields) -> Result<Choice> {
    Ok(Choice {
        rules: fields.non_empty_list("Choices", rule)?,
        default: fields.optional("Default")?,
    })
}

fn rule(mut fields: Fields) -> Result<(Condition, String)> {
    fields.allow(&[&OPERATORS[..], &["Variable", "Next"]].concat())?;
    let next = fields.required("Next")?;
    Ok((condition(fields)?, next))
}

fn condition(mut fields: Fields) -> Result<Condition> {
    fields.allow(&[&OPERATORS[..], &["Variable"]].concat())?;
    let present: Vec<_> = OPERATORS.into_iter().filter(|name| fields.has(name)).collect();
    let [operator] = present[..] else {
        return Err(fields.invalid(format!("needs exactly one of {}", OPERATORS.join(", "))));
    };
    if matches!(operator, "And" | "Or" | "Not") && fields.has("Variable") {
        return Err(fields.error("Variable", format!("cannot stand beside {operator}")));
    }
    Ok(match operator {
        "And" => Condition::And(fields.non_empty_list(operator, condition)?),
        "Or" => Condition::Or(fields.non_empty_list(operator, condition)?),
        "Not" => Condition::Not(Box::new(condition(fields.object(operator)?)?)),
        _ => comparison(operator, fields)?,
    })
}

fn comparison(operator: &str, mut fields: Fields) -> Result<Condition> {
    let path = fields.required("Variable")?;
    Ok(match operator {
        "BooleanEquals" => Condition::BooleanEquals(path, fields.required(operator)?),
        "StringEquals" => Condition::StringEquals(path, fields.required(operator)?),
        "NumericEquals" => Condition::Numeric(path, Ordering::Equal, fields.required(operator)?),
        "NumericGreaterThan" => {
            Condition::Numeric(path, Ordering::Greater, fields.required(operator)?)
        }
        "IsPresent" => Condition::IsPresent(path, fields.required(operator)?),
        _ => return Err(fields.error(operator, "is not a comparison")),
    })
}
