//! Runs a program that can reach no AWS but a loopback one, and times it and its output.

use std::io::{self, BufRead, BufReader};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

/// A command with nothing of the user's environment: no profile, credentials or proxy.
pub(crate) fn isolated(program: &Path, home: &Path, endpoint: SocketAddr) -> Command {
    let mut command = Command::new(program);
    command
        .current_dir(home)
        .stdin(Stdio::null())
        .env_clear()
        .env("HOME", home)
        .env("AWS_ENDPOINT_URL", format!("http://{endpoint}"))
        .env("AWS_REGION", "eu-west-1")
        .env("AWS_ACCESS_KEY_ID", "test")
        .env("AWS_SECRET_ACCESS_KEY", "test")
        .env("AWS_EC2_METADATA_DISABLED", "true");
    command
}

/// A child process that ends, at the latest, when this is dropped.
pub(crate) struct Running(pub(crate) Child);

impl Drop for Running {
    fn drop(&mut self) {
        // Either fails only if the process is gone already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A line of standard error, and how long after the start it came.
pub(crate) struct Line {
    pub(crate) at: Duration,
    pub(crate) text: String,
}

pub(crate) struct Finished {
    /// `None` if it was killed for taking too long.
    pub(crate) status: Option<ExitStatus>,
    pub(crate) time: Duration,
    pub(crate) stderr: Vec<Line>,
}

pub(crate) fn run(command: &mut Command, limit: Duration) -> io::Result<Finished> {
    let start = Instant::now();
    let mut child = Running(command.stderr(Stdio::piped()).spawn()?);
    let pipe = child.0.stderr.take().ok_or_else(|| io::Error::other("no standard error"))?;
    let reader = thread::spawn(move || {
        let line = |bytes: Vec<u8>| Line {
            at: start.elapsed(),
            text: String::from_utf8_lossy(&bytes).into_owned(),
        };
        BufReader::new(pipe).split(b'\n').map_while(Result::ok).map(line).collect()
    });
    let status = loop {
        match child.0.try_wait()? {
            None if start.elapsed() < limit => thread::sleep(Duration::from_millis(5)),
            status => break status,
        }
    };
    let time = start.elapsed();
    drop(child);
    let stderr = reader.join().map_err(|_| io::Error::other("standard error was lost"))?;
    Ok(Finished { status, time, stderr })
}
