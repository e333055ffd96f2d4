//! How a step stops short. Waiting is an `Err` like any other, so `?` carries it out of the step.

use std::{fmt::Display, ops::Range};

use futures::{FutureExt, future::join_all};
use vpcward_cloud::{Class, CloudError};
use vpcward_model::Error;

pub(crate) type Flow<T> = Result<T, Halt>;

#[derive(Debug)]
pub(crate) enum Halt {
    /// Ask again later.
    Wait(Wait),
    /// Something that this step builds on is missing. The branch that failed to make it says why.
    Skip(String),
    /// An earlier step has work to do again.
    Back(String),
    Error(Error),
}

#[derive(Debug)]
pub(crate) struct Wait {
    pub(crate) why: String,
    /// The seconds within which the thing usually happens, if that is known.
    pub(crate) usually: Range<u32>,
    /// AWS refused a call because something still uses the resource.
    pub(crate) is_in_use: bool,
}

impl Wait {
    /// How long to pause after waiting for `elapsed` seconds: seldom while it is too early, often
    /// while the thing is due, and ever more seldom once it is late.
    pub(crate) fn pause(&self, elapsed: u32) -> u32 {
        if elapsed < self.usually.start {
            (self.usually.start - elapsed).min(30)
        } else if self.usually.contains(&elapsed) {
            4
        } else {
            (elapsed / 4).clamp(1, 60)
        }
    }
}

impl Halt {
    pub(crate) fn wait(why: impl Into<String>) -> Self {
        Self::wait_for(0..0, why)
    }

    pub(crate) fn wait_for(usually: Range<u32>, why: impl Into<String>) -> Self {
        Self::Wait(Wait { why: why.into(), usually, is_in_use: false })
    }

    /// Says what the halt is about.
    pub(crate) fn at(mut self, place: impl Display) -> Self {
        let (Self::Wait(Wait { why: text, .. })
        | Self::Skip(text)
        | Self::Back(text)
        | Self::Error(Error { message: text, .. })) = &mut self;
        *text = format!("{place}: {text}");
        self
    }

    fn urgency(&self) -> u8 {
        match self {
            Self::Error(_) => 4,
            Self::Back(_) => 3,
            Self::Wait(wait) => 1 + u8::from(wait.is_in_use),
            Self::Skip(_) => 0,
        }
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<CloudError> for Halt {
    /// These refusals mostly mean that AWS has not caught up with itself. They are waited out,
    /// and the step's deadline catches those that mean more.
    fn from(error: CloudError) -> Self {
        let meaning = match error.class {
            Class::Throttled => "throttled",
            Class::NotFound => "AWS has not caught up yet",
            Class::Conflict => "something is there already",
            Class::InUse => "still in use",
            _ => return Self::Error(error.into()),
        };
        let is_in_use = error.class == Class::InUse;
        Self::Wait(Wait { why: format!("{meaning} ({error})"), usually: 0..0, is_in_use })
    }
}

/// Runs every job to its end, so that no create is dropped half way, and reports the worst halt.
pub(crate) fn all<T, F>(jobs: impl IntoIterator<Item = F>) -> impl Future<Output = Flow<Vec<T>>>
where
    F: Future<Output = Flow<T>>,
{
    join_all(jobs).map(|results| {
        let (mut values, mut halts) = (Vec::new(), Vec::new());
        for result in results {
            match result {
                Ok(value) => values.push(value),
                Err(halt) => halts.push(halt),
            }
        }
        halts.into_iter().rev().max_by_key(Halt::urgency).map_or(Ok(values), Err)
    })
}

/// Takes "not found" from a call that removes something as that thing having gone.
pub(crate) fn or_gone(result: Result<(), CloudError>) -> Result<(), CloudError> {
    result.or_else(|error| if error.class == Class::NotFound { Ok(()) } else { Err(error) })
}
