//! Running vpcward without a stack: the SQLite ledger and the embedded runner.
