//! The daemon process: the instance lock, start-up and shutdown, the local socket and control requests.
//!
//! This is the composition root. It constructs every other part and passes each its dependencies.

mod clients;
mod control;
mod daemon;
mod instance_lock;
mod lifecycle;
mod listener;
mod logging;
mod platform;

pub use lifecycle::{run_detached, run_in_foreground};
