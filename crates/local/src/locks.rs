//! Tells which local runs are alive. Each holds a lock on a file, which the operating system releases
//! however the process ends, so the next run can take over at once.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use async_trait::async_trait;
use vpcward_functions::Engine;
use vpcward_model::{Error, RunId, record::Run};

/// A folder with a lock file for each live run.
#[derive(Clone, Debug)]
pub struct Locks(PathBuf);

/// Marks a run as alive until it is dropped.
pub(crate) struct Held {
    path: PathBuf,
    _file: File,
}

impl Locks {
    /// Keeps its files in `folder`, which is made when the first run starts.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    pub(crate) fn hold(&self, run: &RunId) -> Result<Held, Error> {
        let path = self.path(run);
        let lock = || {
            fs::create_dir_all(&self.0)?;
            let file = File::create(&path)?;
            file.lock().map(|()| file)
        };
        let file = lock().map_err(|error| failure(&path, &error))?;
        Ok(Held { path, _file: file })
    }

    fn path(&self, run: &RunId) -> PathBuf {
        self.0.join(file_stem(run) + ".lock")
    }
}

/// The id comes from the ledger, and must not lead out of the folder.
pub(crate) fn file_stem(run: &RunId) -> String {
    run.as_str().chars().filter(char::is_ascii_alphanumeric).collect()
}

impl Drop for Held {
    fn drop(&mut self) {
        // A file that is left behind is not locked, so the run still counts as ended.
        let _ = fs::remove_file(&self.path);
    }
}

#[async_trait]
impl Engine for Locks {
    async fn is_running(&self, run: &Run) -> Result<bool, Error> {
        let path = self.path(&run.id);
        match File::open(&path).map_err(TryLockError::Error).and_then(|file| file.try_lock_shared())
        {
            Ok(()) => Ok(false),
            Err(TryLockError::WouldBlock) => Ok(true),
            Err(TryLockError::Error(error)) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            Err(TryLockError::Error(error)) => Err(failure(&path, &error)),
        }
    }
}

fn failure(path: &Path, error: &io::Error) -> Error {
    Error::failed(format!(
        "cannot lock {:?}: {error}. Check that the state folder (--state) is writable, and on a \
         file system that has file locks",
        path.display()
    ))
}
