//! Reads the files that users have.

use crate::{Error, spec::Spec};

/// A spec read from a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Imported {
    /// The spec that the file stands for.
    pub spec: Spec,
    /// What the file says that the spec leaves out.
    pub warnings: Vec<String>,
}

/// Reads a file's bytes. `env` looks up the variables of a template.
pub fn read(bytes: &[u8], _env: &dyn Fn(&str) -> Option<String>) -> Result<Imported, Error> {
    let json = serde_saphyr::from_slice(bytes).map_err(|e| Error::invalid(e.to_string()))?;
    Ok(Imported { spec: Spec::from_json(&json)?, warnings: Vec::new() })
}

/// The largest file that is read.
pub const MAX_BYTES: usize = 8 << 20;

/// A spec as YAML.
pub fn to_yaml(spec: &Spec) -> Result<String, Error> {
    serde_saphyr::to_string(spec).map_err(|error| Error::failed(error.to_string()))
}
