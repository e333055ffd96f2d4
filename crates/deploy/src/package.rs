//! The Lambda zip.

use std::{
    fmt, fs,
    io::{Cursor, Read},
    path::Path,
};

use vpcward_model::Error;
use zip::ZipArchive;

/// Lambda's limit for the unzipped code, which no valid zip can exceed.
const MAX_BYTES: u64 = 250 << 20;

/// A zip that holds the functions' program, `bootstrap`.
#[derive(Clone)]
pub struct Package {
    pub(crate) bytes: Vec<u8>,
    /// As Lambda names it. `None` if `bootstrap` is a script.
    pub(crate) architecture: Option<&'static str>,
}

impl fmt::Debug for Package {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Package({} bytes)", self.bytes.len())
    }
}

impl Package {
    /// Reads a zip from a file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let refuse = |why: &dyn fmt::Display| {
            Error::invalid(format!(
                "cannot deploy {:?}: {why}. Give --zip the file that `infra/deploy --build-only` \
                 writes in a checkout, or leave it out with a release build",
                path.display()
            ))
        };
        let mut bytes = Vec::new();
        fs::File::open(path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| refuse(&error))?;
        Self::new(bytes).map_err(|error| refuse(&error))
    }

    /// Refuses a zip that Lambda would accept, but could not start.
    pub fn new(bytes: Vec<u8>) -> Result<Self, Error> {
        if bytes.len() as u64 > MAX_BYTES {
            return Err(Error::invalid("it is larger than Lambda's limit of 250 MB"));
        }
        let architecture = architecture(&bytes).map_err(Error::invalid)?;
        Ok(Self { bytes, architecture })
    }
}

fn architecture(zip: &[u8]) -> Result<Option<&'static str>, String> {
    let mut archive =
        ZipArchive::new(Cursor::new(zip)).map_err(|error| format!("it is not a zip ({error})"))?;
    let mut program =
        archive.by_name("bootstrap").map_err(|_| "it has no file `bootstrap` at its top level")?;
    if program.unix_mode().is_some_and(|mode| mode & 0o111 == 0) {
        return Err("its `bootstrap` is not executable".to_owned());
    }
    let mut head = [0; 20];
    program
        .read_exact(&mut head)
        .map_err(|error| format!("its `bootstrap` is damaged: {error}"))?;
    // An ELF header ends its first 20 bytes with the processor's number.
    match head {
        [0x7f, b'E', b'L', b'F', .., 62, 0] => Ok(Some("x86_64")),
        [0x7f, b'E', b'L', b'F', .., 183, 0] => Ok(Some("arm64")),
        [b'#', b'!', ..] => Ok(None),
        _ => Err("its `bootstrap` is not a Linux program for x86_64 or arm64".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use zip::{ZipWriter, write::SimpleFileOptions};

    use super::*;

    fn zipped(
        name: &str,
        mode: u32,
        start: &[u8],
        machine: u8,
    ) -> Result<Option<&'static str>, String> {
        let mut program = [0; 64];
        program[..start.len()].copy_from_slice(start);
        program[18] = machine;
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        zip.start_file(name, SimpleFileOptions::default().unix_permissions(mode)).unwrap();
        zip.write_all(&program).unwrap();
        architecture(&zip.finish().unwrap().into_inner())
    }

    #[test]
    fn the_architecture_is_read_from_the_program() {
        assert_eq!(zipped("bootstrap", 0o755, b"\x7fELF", 62), Ok(Some("x86_64")));
        assert_eq!(zipped("bootstrap", 0o755, b"\x7fELF", 183), Ok(Some("arm64")));
        assert_eq!(zipped("bootstrap", 0o755, b"#!/bin/sh", 0), Ok(None));
    }

    #[test]
    fn a_zip_that_lambda_could_not_start_is_refused() {
        for (refusal, cause) in [
            (zipped("dist/bootstrap", 0o755, b"\x7fELF", 62), "top level"),
            (zipped("bootstrap", 0o644, b"\x7fELF", 62), "not executable"),
            (zipped("bootstrap", 0o755, b"\xcf\xfa\xed\xfe", 0), "not a Linux program"),
            (architecture(b"\x7fELF"), "not a zip"),
        ] {
            assert!(refusal.as_ref().is_err_and(|why| why.contains(cause)), "{refusal:?}");
        }
    }
}
