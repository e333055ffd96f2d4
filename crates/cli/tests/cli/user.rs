//! Somebody with a shell and an empty folder.

use std::{
    env, fs,
    io::{BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::Arc,
};

use jiff::SignedDuration;
use serde_json::Value;
use tempfile::TempDir;
use vpcward_sim::{Item, Settings, Simulator};

pub(crate) struct User {
    home: TempDir,
}

pub(crate) struct Said {
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// `vpcward sandbox serve`, until it is dropped.
pub(crate) struct Server {
    child: Child,
    pub(crate) endpoint: String,
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

pub(crate) fn examples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples")
}

impl User {
    pub(crate) fn new() -> Self {
        Self { home: tempfile::tempdir().unwrap() }
    }

    /// With the network of `examples/three-zones.yaml` in the sandbox, and its outputs.
    pub(crate) fn with_blue() -> (Self, Value) {
        let user = Self::new();
        fs::copy(examples().join("three-zones.yaml"), user.path("blue.yaml")).unwrap();
        let outputs = user.json("up -f blue.yaml --sandbox", 0);
        (user, outputs)
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    /// A program that can reach no AWS but the one at `endpoint`.
    pub(crate) fn command(&self, program: &str, endpoint: &str) -> Command {
        let mut command = Command::new(program);
        for (name, _) in env::vars().filter(|(name, _)| name.starts_with("AWS_")) {
            command.env_remove(name);
        }
        for name in ["COLUMNS", "NO_COLOR", "CLICOLOR_FORCE"] {
            command.env_remove(name);
        }
        command.current_dir(self.home.path()).stdin(Stdio::null()).envs([
            ("AWS_ENDPOINT_URL", endpoint),
            ("AWS_ACCESS_KEY_ID", "test"),
            ("AWS_SECRET_ACCESS_KEY", "test"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("AWS_CONFIG_FILE", "none"),
            ("AWS_SHARED_CREDENTIALS_FILE", "none"),
        ]);
        command
    }

    pub(crate) fn vpcward(&self, endpoint: &str, words: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_vpcward"), endpoint);
        command.args(words.split(' '));
        command
    }

    /// Runs a command that needs no endpoint, and checks its exit code.
    #[track_caller]
    pub(crate) fn run(&self, words: &str, code: i32) -> Said {
        // Port 0 cannot be connected to, so a command that tried would fail.
        finish(self.vpcward("http://127.0.0.1:0", words), code)
    }

    #[track_caller]
    pub(crate) fn json(&self, words: &str, code: i32) -> Value {
        serde_json::from_str(&self.run(&format!("{words} --json"), code).stdout).unwrap()
    }

    pub(crate) fn serve(&self, speed: u32) -> Server {
        let mut command =
            self.vpcward("http://127.0.0.1:0", &format!("sandbox serve --port 0 --speed {speed}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let exports = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let endpoint = exports.split([' ', '=']).nth(2).unwrap().to_owned();
        Server { child, endpoint }
    }

    /// The sandbox's account itself, for looking and meddling while no command runs.
    pub(crate) fn account(&self) -> Simulator {
        let file = self.path(".vpcward/sandbox/aws.json");
        let now = Simulator::saved_time(&file).unwrap().unwrap();
        Simulator::open(file, Settings::default(), Arc::new(move || now)).unwrap()
    }

    pub(crate) fn pass_hours(&self, hours: i64) {
        let file = self.path(".vpcward/sandbox/aws.json");
        let then =
            Simulator::saved_time(&file).unwrap().unwrap() + SignedDuration::from_hours(hours);
        Simulator::open(file, Settings::default(), Arc::new(move || then)).unwrap().save().unwrap();
    }

    /// Another user, with a copy of this one's files.
    pub(crate) fn double(&self) -> Self {
        let (double, mut copy) = (Self::new(), Command::new("cp"));
        copy.arg("-R").args([self.path("."), double.path("")]);
        finish(copy, 0);
        double
    }

    pub(crate) fn inventory(&self) -> Vec<Item> {
        self.account().inventory()
    }
}

#[track_caller]
pub(crate) fn finish(mut command: Command, code: i32) -> Said {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(code), "{command:?}\n{stdout}\n{stderr}");
    Said { stdout, stderr }
}

#[track_caller]
pub(crate) fn assert_says(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "{word:?} is not in:\n{text}");
    }
}

/// A simulator on loopback, served from this process until it is dropped.
pub(crate) struct Account {
    pub(crate) simulator: Simulator,
    pub(crate) endpoint: String,
    _runtime: tokio::runtime::Runtime,
}

impl Account {
    pub(crate) fn serve() -> Self {
        let settings = Settings { latency: std::time::Duration::ZERO, ..Settings::default() };
        let simulator = Simulator::new(settings, Arc::new(jiff::Timestamp::now));
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(simulator.clone().serve(listener));
        Self { simulator, endpoint, _runtime: runtime }
    }
}

/// An endpoint that answers one request as CloudFormation does when it has no such stack.
pub(crate) fn no_stack() -> String {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let body = "<ErrorResponse><Error><Code>ValidationError</Code></Error></ErrorResponse>";
        let _ = stream.read(&mut [0; 8192]).unwrap();
        write!(stream, "HTTP/1.1 400 Bad Request\r\nContent-Length: {}\r\n\r\n{body}", body.len())
            .unwrap();
        // Closing with the request unread would reset the connection.
        let _ = stream.read_to_end(&mut Vec::new());
    });
    endpoint
}
