//! The Model Context Protocol: one handler behind every transport, with the limits and hints that suit a model.

mod browser_tool;
mod handler;
mod hints;
mod limits;
mod prompts;
mod reply;
mod resources;
mod splice;
mod subscriptions;
mod tool;
mod tools;
pub mod transport;

pub use handler::{Handler, RawArguments, Services, UNKNOWN_TOOL};
