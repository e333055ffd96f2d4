//! vpcward's state machines, and an embedded runner for them.
