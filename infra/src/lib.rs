//! vpcward's two CloudFormation templates.

/// The stack. It names the Lambda zip and the state machines by their paths in the repository.
pub const STACK: &str = include_str!("../template.yaml");

/// What another account or region needs: the roles that are assumed there, and the event forwarder.
pub const TARGET: &str = include_str!("../target-role.yaml");
