//! The steps of vpcward's state machines, and the Lambda that runs them.
