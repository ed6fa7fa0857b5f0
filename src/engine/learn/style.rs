//! The ways in which learners differ, since each gets stuck on other systems.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Style {
    /// Trusts the samples, and never starts again.
    Deep,
    /// Reckons with reachable states well beyond the samples.
    Wary,
    /// Follows the round's modes and rates, and takes hardly a bound from the samples.
    Faithful,
}
