//! How canvasd is installed on this machine: its executables, its entries in MCP clients, and Obsidian's vaults.

pub mod clients;
pub mod entry;
pub mod executables;
pub mod probe;
pub mod vaults;
