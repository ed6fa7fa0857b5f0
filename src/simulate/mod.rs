//! Seeded runs of systems and procedures.
