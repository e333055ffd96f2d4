//! Starts `bootstrap` as Lambda does, and sees how soon and how small it asks for work.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::{self, Ipv4Addr};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use tokio::net::TcpListener;
use tokio::runtime::{self, Runtime};

use crate::Error;
use crate::process::{self, Running};

pub(crate) const STARTS: usize = 20;
const PATIENCE: Duration = Duration::from_secs(10);
const NEXT_INVOCATION: &str = "GET /2018-06-01/runtime/invocation/next ";

pub(crate) struct Footprint {
    /// The median time from exec to the first request for an invocation.
    pub(crate) start: Duration,
    /// The most that any start had held by then.
    pub(crate) peak_bytes: u64,
    pub(crate) zip_bytes: u64,
}

pub(crate) fn measure(binary: &Path, folder: &Path) -> Result<Footprint, Error> {
    let home = folder.join("bootstrap");
    fs::create_dir(&home)?;
    let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
    let starts = (0..STARTS).map(|_| start(&runtime, binary, &home));
    let (mut times, peaks): (Vec<_>, Vec<_>) = starts.collect::<Result<_, _>>()?;
    times.sort();
    Ok(Footprint {
        start: (times[(STARTS - 1) / 2] + times[STARTS / 2]) / 2,
        peak_bytes: peaks.into_iter().max().unwrap_or_default(),
        zip_bytes: fs::metadata(zip(binary, &home)?)?.len(),
    })
}

/// The Runtime API holds a request for an invocation until there is one, and here there never is.
fn start(runtime: &Runtime, binary: &Path, home: &Path) -> Result<(Duration, u64), Error> {
    let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
    let address = listener.local_addr()?;
    let log = File::create(home.join("output"))?;
    let mut command = process::isolated(binary, home, address);
    command
        .env("AWS_LAMBDA_RUNTIME_API", address.to_string())
        .env("AWS_LAMBDA_FUNCTION_NAME", "bench")
        .env("AWS_LAMBDA_FUNCTION_VERSION", "1")
        .env("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", "128")
        .env("VPCWARD_STEP", "CreateVpc")
        .env("VPCWARD_TABLE", "bench")
        .env("VPCWARD_STACK", "bench")
        .env("VPCWARD_MACHINES", "arn:aws:states:us-east-1:000000000000:stateMachine:bench")
        .stdout(log.try_clone()?)
        .stderr(log);

    let begin = Instant::now();
    let child = Running(command.spawn()?);
    let accepted =
        runtime.block_on(async { tokio::time::timeout(PATIENCE, listener.accept()).await });
    let (stream, _) = accepted.map_err(|_| "it did not ask for an invocation")??;
    let stream = stream.into_std()?;
    let request = first_line(&stream)?;
    let time = begin.elapsed();
    if !request.starts_with(NEXT_INVOCATION) {
        return Err(format!("its first request was {}", request.trim()).into());
    }
    let peak = peak_bytes(child.0.id())?;
    // Before the connection closes, so that it has nothing to complain of.
    drop(child);
    Ok((time, peak))
}

fn first_line(stream: &net::TcpStream) -> Result<String, Error> {
    stream.set_nonblocking(false)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line)?;
    Ok(line)
}

pub(crate) fn peak_bytes(process: u32) -> Result<u64, Error> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(peak.ok_or("the kernel reports no VmHWM")?.trim().parse::<u64>()? * 1024)
}

fn zip(binary: &Path, folder: &Path) -> Result<PathBuf, Error> {
    let zip = folder.join("bootstrap.zip");
    let mut command = Command::new("python3");
    let status = command.args(["-m", "zipfile", "--create"]).args([&zip, binary]).status()?;
    if !status.success() {
        return Err(format!("zipping it ended with {status}").into());
    }
    Ok(zip)
}
