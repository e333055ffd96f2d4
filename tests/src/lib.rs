//! Scenarios and end-to-end tests.
