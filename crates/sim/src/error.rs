//! What AWS answers when it refuses a call, and what can go wrong with the simulator itself.

use std::io;
use std::path::PathBuf;

pub(crate) type ApiResult<T> = Result<T, ApiError>;

/// A refusal, as it goes on the wire.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{code}: {message}")]
pub struct ApiError {
    /// The HTTP status.
    pub status: u16,
    /// The error code, such as `DependencyViolation`.
    pub code: String,
    /// An explanation. The codes are AWS's, but this wording is not.
    pub message: String,
}

impl ApiError {
    pub(crate) fn new(code: &str, message: impl Into<String>) -> Self {
        Self { status: 400, code: code.to_owned(), message: message.into() }
    }

    pub(crate) fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub(crate) fn with_code(self, code: &str) -> Self {
        Self { code: code.to_owned(), ..self }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new("InvalidParameterValue", message)
    }

    pub(crate) fn combination(message: impl Into<String>) -> Self {
        Self::new("InvalidParameterCombination", message)
    }

    /// Like EC2, this names what was to be deleted and keeps quiet about what is in the way.
    pub(crate) fn dependency(id: &str) -> Self {
        Self::new("DependencyViolation", format!("Something still depends on '{id}'"))
    }
}

/// Refuses with `code` when one more resource would exceed the quota.
pub(crate) fn within_quota(used: usize, quota: usize, code: &str) -> ApiResult<()> {
    if used >= quota {
        return Err(ApiError::new(code, format!("The quota of {quota} is used up")));
    }
    Ok(())
}

/// A failure of the simulator, as opposed to a simulated failure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The state file exists and cannot be read.
    #[error("cannot read the simulator's state from {}", path.display())]
    Read {
        /// The state file.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
    /// The state file does not hold what the simulator writes.
    #[error("the simulator's state in {} is damaged; remove it to start empty", path.display())]
    Damaged {
        /// The state file.
        path: PathBuf,
        /// The cause.
        source: serde_json::Error,
    },
    /// The state file was written by a later release.
    #[error("{} has format {format}, which needs a newer release; upgrade to open it", path.display())]
    NewerFormat {
        /// The state file.
        path: PathBuf,
        /// The format that the file declares.
        format: u32,
    },
    /// The state file cannot be written.
    #[error("cannot save the simulator's state to {}", path.display())]
    Save {
        /// The state file.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
}

impl From<Error> for ApiError {
    /// A 5xx, because the call may well have taken effect in memory.
    fn from(error: Error) -> Self {
        let message = match std::error::Error::source(&error) {
            Some(cause) => format!("{error}: {cause}"),
            None => error.to_string(),
        };
        Self::new("SimulatorFailure", message).with_status(500)
    }
}
