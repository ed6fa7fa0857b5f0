//! Forged evidence is rejected.
