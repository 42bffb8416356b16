//! Draws JSON Canvas. This crate knows nothing of disks, sockets or MCP.

pub mod card_html;
pub mod convert;
pub mod curve;
pub mod draft;
mod edge_path;
mod endpoints;
pub mod layout;
pub mod lint;
mod polyline;
pub mod render;
mod routing;
pub mod size;
mod spatial;
mod style;
mod text;
