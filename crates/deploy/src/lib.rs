//! Deploys, upgrades, examines and removes vpcward's stack, with nothing but this binary.
//!
//! Every change goes through a CloudFormation change set, which an [`Operator`] sees and approves first.
//! Nothing here prints or prompts.

mod bucket;
mod change_set;
mod doctor;
mod events;
mod home;
mod package;
mod removal;
mod settings;
mod stack;
mod targets;
mod template;
mod versions;

use std::{collections::BTreeMap, error::Error as StdError};

use aws_smithy_runtime_api::client::{orchestrator::HttpResponse, result::SdkError};
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
pub use change_set::{Change, ChangeSet};
pub use doctor::{Check, Examination, Mode, Verdict};
pub use home::deploy;
pub use package::Package;
pub use removal::{Removed, undeploy};
use serde::Serialize;
pub use stack::version_mismatch;
pub use targets::{Target, deploy_target};
use vpcward_cloud::CloudError;
use vpcward_model::Error;

/// The version of this release, which a stack that it deploys has as an output.
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Parameters, outputs or tags.
pub type Values = BTreeMap<String, String>;

/// Whoever is deploying.
pub trait Operator: Sync {
    /// Shows one line of progress.
    fn tell(&self, line: &str);

    /// Shows what a deployment would change.
    fn review(&self, changes: &ChangeSet);

    /// Asks for permission to go on. An error ends the work.
    fn confirm(&self, question: &str) -> Result<(), Error>;
}

/// What to deploy.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Request {
    /// The name of the vpcward stack.
    pub stack: String,
    /// The functions' code.
    pub package: Option<Package>,
    /// An existing bucket for the code. By default it is the one last used, or else one is created.
    pub bucket: Option<String>,
    /// Parameters to set. The others stay as they are deployed.
    pub parameters: Values,
    /// Tags for the stack, which passes them on to its resources. An empty value removes one.
    pub tags: Values,
    /// Whether this release may replace a later one.
    pub allows_downgrade: bool,
}

/// A stack as a deployment has left it.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Deployed {
    pub stack: String,
    pub account: String,
    pub region: String,
    /// `false` if it was up to date already.
    pub changed: bool,
    pub outputs: Values,
    /// How many function versions were deleted because no run can use them.
    pub pruned_versions: usize,
}

/// The result of an SDK call.
trait Reply<T> {
    /// `action` is the call's IAM action.
    fn during(self, action: &'static str) -> Result<T, CloudError>;
}

impl<T, E> Reply<T> for Result<T, SdkError<E, HttpResponse>>
where
    E: ProvideErrorMetadata + StdError + 'static,
{
    fn during(self, action: &'static str) -> Result<T, CloudError> {
        self.map_err(|error| CloudError::new(action, &error))
    }
}
