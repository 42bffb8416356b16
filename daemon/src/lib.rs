//! The canvasd daemon and command line. Data flows one way: transport, operation, store, the `canvas` library.
//!
//! The modules are layered, and `tests/module_cycles.rs` checks that they form no cycle. From the bottom: `error`,
//! `accept`, `auth`, `browser`, `mcp`, `http`, `server`, `cli`.

mod accept;
mod auth;
mod browser;
mod cli;
mod error;
mod http;
mod mcp;
mod server;
#[cfg(test)]
mod typescript;

pub use cli::main;
