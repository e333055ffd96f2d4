//! Talks to the user: results on standard output, everything else on standard error.

use std::{
    collections::HashMap,
    fmt::Display,
    io::{self, IsTerminal, Write},
    process::ExitCode,
    sync::{Arc, Mutex, PoisonError},
};

use serde::Serialize;
use serde_json::json;
use vpcward_functions::{Clock, Outcome, Report};
use vpcward_local::Progress;
use vpcward_model::{Error, ErrorKind};

use crate::render::Explanation;

/// Why a command did not succeed.
#[derive(Debug)]
pub(crate) enum Failure {
    /// The explanation is for a teardown that is blocked.
    Error { error: Error, explanation: Option<Box<Explanation>> },
    /// `check` has printed its findings.
    Drift,
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Error { error: error.into(), explanation: None }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Console {
    json: bool,
}

impl Console {
    pub(crate) fn new(json: bool) -> Self {
        Self { json }
    }

    /// Prints the command's result: `document` with `--json`, and else `text`.
    pub(crate) fn result(
        self,
        document: &impl Serialize,
        text: impl Display,
    ) -> Result<(), Failure> {
        let written = if self.json {
            writeln!(io::stdout(), "{:#}", json!(document))
        } else {
            writeln!(io::stdout(), "{}", text.to_string().trim_end())
        };
        match written {
            // The reader has seen all that it wanted.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::failed(format!("cannot write the result: {error}")).into())
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn fail(self, failure: &Failure) -> ExitCode {
        let Failure::Error { error, explanation } = failure else { return ExitCode::from(3) };
        if self.json {
            let mut document = explanation.as_ref().map_or_else(|| json!({}), |e| json!(e));
            document["error"] = json!(error);
            let _ = self.result(&document, "");
        } else if let Some(explanation) = explanation {
            let _ = self.result(&(), explanation);
        }
        let (word, code) = match error.kind {
            ErrorKind::Failed | ErrorKind::Retryable => ("error", 1),
            ErrorKind::Invalid => ("error", 2),
            ErrorKind::Blocked => ("blocked", 4),
            ErrorKind::Superseded => ("stopped", 5),
        };
        note(format_args!("{word}: {error}"));
        ExitCode::from(code)
    }
}

/// A run must not die because nobody reads its progress.
pub(crate) fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// Goes on only if the user types `yes`.
pub(crate) fn confirm(question: &str) -> Result<(), Error> {
    if !io::stdin().is_terminal() {
        return Err(Error::invalid(format!(
            "cannot ask \"{question}\" without a terminal; pass --yes to go ahead"
        )));
    }
    let _ = write!(io::stderr(), "{question} [y/N] ");
    let mut answer = String::new();
    io::stdin()
        .read_line(&mut answer)
        .map_err(|error| Error::failed(format!("cannot read the answer: {error}")))?;
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Error::failed("cancelled; nothing was changed")),
    }
}

/// Prints a line whenever a step has something new to say.
pub(crate) fn progress(clock: &Clock) -> Progress {
    let (clock, start) = (Arc::clone(clock), clock());
    let said = Mutex::new(HashMap::new());
    Arc::new(move |report: &Report| {
        let Report { name, zone, outcome, message, .. } = report;
        let mut said = said.lock().unwrap_or_else(PoisonError::into_inner);
        let last = said.insert((name.clone(), zone.clone()), message.clone());
        if message.is_empty() || last.as_ref() == Some(message) {
            return;
        }
        let seconds = clock().duration_since(start).as_secs();
        let zone = zone.as_ref().map_or("", |zone| zone.as_str());
        let sign = match outcome {
            Outcome::Done | Outcome::Over => "ok",
            Outcome::Wait => "..",
            Outcome::Back => "!!",
        };
        note(format_args!(
            "{:>3}:{:02} {zone:<9} {sign} {name:<21} {message}",
            seconds / 60,
            seconds % 60
        ));
    })
}
