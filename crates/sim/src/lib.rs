//! Simulated AWS behind the real wire protocols.
