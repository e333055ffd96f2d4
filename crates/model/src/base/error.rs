//! The error that ends a step, a run or a command.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use strum::{EnumIter, IntoEnumIterator};

/// How a failure is to be handled. Ordered by which one explains a run best when several branches
/// fail at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, EnumIter)]
#[serde(rename_all = "camelCase")]
pub enum ErrorKind {
    /// A later run, or a later network of the same name, has replaced this run.
    Superseded,
    /// The input is wrong. Nothing was changed.
    Invalid,
    /// Something that only a person may change is in the way.
    Blocked,
    /// The work could not be done.
    Failed,
    /// The same call may well succeed if it is made again.
    Retryable,
}

impl ErrorKind {
    /// The name that `Retry` and `Catch` match on, and that a failed execution reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Superseded => "Vpcward.Superseded",
            Self::Invalid => "Vpcward.Invalid",
            Self::Blocked => "Vpcward.Blocked",
            Self::Failed => "Vpcward.Failed",
            Self::Retryable => "Vpcward.Retryable",
        }
    }
}

/// A failure, worded for the person who has to act on it. It is plain data because it outlives the
/// process: it crosses Step Functions and is kept in the ledger.
#[derive(Clone, Debug, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// How to handle it.
    pub kind: ErrorKind,
    /// What failed, why it failed, and what to do next.
    pub message: String,
    /// What the error is about. This is not stored, sent or compared.
    #[serde(skip)]
    cause: Option<Box<Cause>>,
}

/// What an error is about, for code that has to act on that. Messages are only for people.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// A part of the input.
    Input {
        /// Its path, such as `subnets[0].cidr`.
        key: String,
        /// The text that was refused there, if it was text.
        text: Option<String>,
    },
    /// Work on the slot with this name.
    Slot(String),
    /// The user stopped the command.
    Interrupted,
}

impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, &self.message) == (other.kind, &other.message)
    }
}

impl Error {
    /// An error of the given kind.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), cause: None }
    }

    /// The same error, with what it is about.
    #[must_use]
    pub fn about(self, cause: Cause) -> Self {
        Self { cause: Some(Box::new(cause)), ..self }
    }

    /// What the error is about. This is known only in the process that created the error.
    pub fn subject(&self) -> Option<&Cause> {
        self.cause.as_deref()
    }

    /// See [`ErrorKind::Superseded`].
    pub fn superseded(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Superseded, message)
    }

    /// See [`ErrorKind::Invalid`].
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// See [`ErrorKind::Blocked`].
    pub fn blocked(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Blocked, message)
    }

    /// See [`ErrorKind::Failed`].
    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    /// See [`ErrorKind::Retryable`].
    pub fn retryable(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Retryable, message)
    }

    /// Refuses the part of the input that is at `key`.
    pub(crate) fn bad_input(key: impl Display, message: impl Into<String>) -> Self {
        Self::invalid(message).about(Cause::Input { key: key.to_string(), text: None })
    }

    /// Refuses one value of the input, naming its key and what is allowed there.
    pub(crate) fn bad_value(key: impl Display, value: impl Serialize, why: impl Display) -> Self {
        Self::refusing("", key, value, why)
    }

    /// Refuses one of the keys that the user has chosen in `section`.
    pub(crate) fn bad_key(section: impl Display, key: impl Serialize, why: impl Display) -> Self {
        Self::refusing("a key in ", section, key, why)
    }

    fn refusing(lead: &str, key: impl Display, value: impl Serialize, why: impl Display) -> Self {
        const SHOWN_CHARS: usize = 120;
        // As JSON, so that control characters in the value reach no terminal or log.
        let json = serde_json::to_string(&value).unwrap_or_default();
        let mut shown: String = json.chars().take(SHOWN_CHARS).collect();
        if shown.len() < json.len() {
            shown.push_str("...");
        }
        let cause = Cause::Input { key: key.to_string(), text: serde_json::from_str(&json).ok() };
        Self::invalid(format!("{lead}`{key}` cannot be {shown}: {why}")).about(cause)
    }

    /// Reads the `Error` and `Cause` that Step Functions reports once it has stopped retrying.
    pub fn from_execution(error: &str, cause: &str) -> Self {
        const STEP: &str = "Any run is safe to repeat, so run it again.";
        match Self::from_invocation(error, cause) {
            last if last.kind == ErrorKind::Retryable => {
                Self::failed(format!("gave up retrying: {last}\n{STEP}"))
            }
            own if own.kind.name() == error => own,
            platforms => Self::failed(format!("{platforms}\n{STEP}")),
        }
    }

    /// The same for one invocation of a step, which may still be retried.
    pub fn from_invocation(error: &str, cause: &str) -> Self {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct LambdaCause {
            error_message: String,
        }
        let message = serde_json::from_str::<LambdaCause>(cause)
            .map_or_else(|_| cause.to_owned(), |cause| cause.error_message);
        match ErrorKind::iter().find(|kind| kind.name() == error) {
            Some(kind) => Self::new(kind, message),
            None if message.is_empty() => Self::failed(error),
            None => Self::failed(format!("{error}: {message}")),
        }
    }

    /// Combines `errors` into one error, or returns `None` if there are none.
    pub fn merge(errors: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut errors: Vec<Self> = errors.into_iter().collect();
        errors.sort_by(|a, b| (a.kind, &a.message).cmp(&(b.kind, &b.message)));
        errors.dedup();
        let kind = errors.first()?.kind;
        let messages: Vec<String> = errors.into_iter().map(|error| error.message).collect();
        Some(Self::new(kind, messages.join("\n")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lambda_cause_is_unwrapped_and_keeps_its_kind() {
        let cause = r#"{"errorType":"Vpcward.Blocked","errorMessage":"i-1 is running"}"#;
        let error = Error::from_execution("Vpcward.Blocked", cause);
        assert_eq!(error, Error::blocked("i-1 is running"));
    }

    #[test]
    fn errors_of_the_platform_and_exhausted_retries_are_failures() {
        let step = "Any run is safe to repeat, so run it again.";
        let timeout = Error::from_execution("States.Timeout", "");
        assert_eq!(timeout, Error::failed(format!("States.Timeout\n{step}")));
        let spent = Error::from_execution("Vpcward.Retryable", "throttled");
        assert_eq!(spent, Error::failed(format!("gave up retrying: throttled\n{step}")));
    }

    #[test]
    fn merging_says_each_cause_once_and_takes_the_most_telling_kind() {
        let errors = [Error::failed("a"), Error::blocked("b"), Error::failed("a")];
        assert_eq!(Error::merge(errors), Some(Error::blocked("b\na")));
        assert_eq!(Error::merge([]), None);
    }
}
