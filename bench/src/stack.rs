//! The stack on ministack, which runs the state machines, the ledger and a process for each function.

use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Error, lambda, process};

const MAKE_ZIP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/tools/simulated-zip");

pub(crate) struct Stack {
    pub(crate) vpcward: PathBuf,
    pub(crate) bootstrap: PathBuf,
    pub(crate) ministack: SocketAddr,
    pub(crate) ministack_process: u32,
}

impl Stack {
    pub(crate) fn deploy(&self, home: &Path, simulator: SocketAddr) -> Result<(), Error> {
        let zip = home.join("simulated.zip");
        let mut make = Command::new(MAKE_ZIP);
        make.arg(format!("http://{simulator}")).arg(&self.bootstrap).arg(&zip);
        let mut deploy = process::isolated(&self.vpcward, home, self.ministack);
        deploy.args(["deploy", "--yes", "--zip"]).arg(zip);
        for mut command in [make, deploy] {
            let output = command.output()?;
            if !output.status.success() {
                return Err(
                    format!("deploying: {}", String::from_utf8_lossy(&output.stderr)).into()
                );
            }
        }
        Ok(())
    }

    /// The CLI, which finds the stack on ministack and everything else on the simulator.
    pub(crate) fn cli(&self, home: &Path, simulator: SocketAddr) -> Command {
        let mut command = process::isolated(&self.vpcward, home, simulator);
        for service in ["CLOUDFORMATION", "DYNAMODB", "EVENTBRIDGE", "SFN"] {
            command
                .env(format!("AWS_ENDPOINT_URL_{service}"), format!("http://{}", self.ministack));
        }
        command
    }

    /// The most memory that any function has held. ministack keeps them warm, as its children.
    pub(crate) fn peak_bytes(&self) -> Option<u64> {
        let parent = format!("\nPPid:\t{}\n", self.ministack_process);
        let is_child = |id: &u32| {
            fs::read_to_string(format!("/proc/{id}/status")).is_ok_and(|it| it.contains(&parent))
        };
        let all = fs::read_dir("/proc").ok()?.flatten();
        let children = all.filter_map(|it| it.file_name().to_str()?.parse().ok()).filter(is_child);
        children.filter_map(|id| lambda::peak_bytes(id).ok()).max()
    }
}
