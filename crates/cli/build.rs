//! Puts the Lambda zip that `VPCWARD_ZIP` names into the binary. Release builds set that variable.

use std::{env, fs, io, path::PathBuf};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=VPCWARD_ZIP");
    let zip = match env::var_os("VPCWARD_ZIP").map(PathBuf::from) {
        Some(path) => {
            println!("cargo::rerun-if-changed={}", path.display());
            fs::read(path)?
        }
        None => Vec::new(),
    };
    fs::write(PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()).join("bootstrap.zip"), zip)
}
