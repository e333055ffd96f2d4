//! The events of local runs, kept as Step Functions keeps an execution's history.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde_json::json;
use vpcward_model::{Error, RunId};

use crate::{Event, locks::file_stem};

/// A folder with a file for each run, and in it a line of JSON for each event.
#[derive(Clone, Debug)]
pub struct Journal(PathBuf);

/// One run's file, open for writing.
pub(crate) struct Page(File);

impl Journal {
    /// Keeps its files in `folder`, which is made when the first run starts.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    /// A run's events so far. There are none if its file is gone.
    pub fn events(&self, run: &RunId) -> Result<Vec<Event>, Error> {
        let path = self.path(run);
        match fs::read(&path) {
            // The last line may be half written.
            Ok(bytes) => {
                let lines = bytes.split(|byte| *byte == b'\n');
                Ok(lines.filter_map(|line| serde_json::from_slice(line).ok()).collect())
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(failure(&path, &error)),
        }
    }

    pub(crate) fn open(&self, run: &RunId) -> Result<Page, Error> {
        let path = self.path(run);
        fs::create_dir_all(&self.0)
            .and_then(|()| File::options().create(true).append(true).open(&path))
            .map(Page)
            .map_err(|error| failure(&path, &error))
    }

    fn path(&self, run: &RunId) -> PathBuf {
        self.0.join(file_stem(run) + ".jsonl")
    }
}

impl Page {
    /// A gap in the history is not worth failing a run for.
    pub(crate) fn add(&self, event: &Event) {
        if let Err(error) = (&self.0).write_all(format!("{}\n", json!(event)).as_bytes()) {
            tracing::warn!("cannot add to the run's history: {error}");
        }
    }
}

fn failure(path: &Path, error: &io::Error) -> Error {
    Error::failed(format!(
        "cannot open the run's history {:?}: {error}. Check that the state folder (--state) is \
         writable and has space",
        path.display()
    ))
}
