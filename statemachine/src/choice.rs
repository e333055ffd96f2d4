//! How a Choice state picks the next state.

use std::cmp::Ordering;

use serde_json::Value;

use crate::{
    context::Context,
    failure::{Failure, NO_CHOICE_MATCHED},
    path::Path,
};

#[derive(Clone, Debug)]
pub(crate) struct Choice {
    /// Each condition with the state that it leads to, in the order tried.
    pub(crate) rules: Vec<(Condition, String)>,
    pub(crate) default: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) enum Condition {
    BooleanEquals(Path, bool),
    StringEquals(Path, String),
    /// The variable stands in this order to the number.
    Numeric(Path, Ordering, f64),
    IsPresent(Path, bool),
    And(Vec<Condition>),
    Or(Vec<Condition>),
    Not(Box<Condition>),
}

impl Choice {
    pub(crate) fn pick(&self, data: &Value, context: Context) -> Result<&str, Failure> {
        for (condition, next) in &self.rules {
            if condition.holds(data, context)? {
                return Ok(next);
            }
        }
        self.default.as_deref().ok_or_else(|| {
            context.failure(NO_CHOICE_MATCHED, "no rule matched and there is no Default")
        })
    }
}

impl Condition {
    /// A variable of the wrong type compares as false, but a missing one is an error. `And` and
    /// `Or` stop at the first rule that decides, which is how `IsPresent` guards a comparison.
    fn holds(&self, data: &Value, context: Context) -> Result<bool, Failure> {
        let any_is = |conditions: &[Self], wanted: bool| -> Result<bool, Failure> {
            for condition in conditions {
                if condition.holds(data, context)? == wanted {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        Ok(match self {
            Self::BooleanEquals(path, other) => path.read(data, context)? == *other,
            Self::StringEquals(path, other) => path.read(data, context)? == *other,
            Self::Numeric(path, order, other) => {
                let number = path.read(data, context)?.as_f64();
                number.and_then(|number| number.partial_cmp(other)) == Some(*order)
            }
            Self::IsPresent(path, wanted) => path.find(data, context).is_some() == *wanted,
            Self::And(conditions) => !any_is(conditions, false)?,
            Self::Or(conditions) => any_is(conditions, true)?,
            Self::Not(condition) => !condition.holds(data, context)?,
        })
    }
}
