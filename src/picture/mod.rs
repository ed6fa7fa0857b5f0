//! Pictures of phase graphs and control-flow graphs.
