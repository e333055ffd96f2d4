//! Specs, plans, ledger records and ownership rules, without I/O.
