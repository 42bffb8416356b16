//! The operations on canvases that MCP, the command line and the editor share. Every function here blocks.
//!
//! An operation is a request type that implements [`Operation`], in a file of its own under `operations/`. The
//! registry, [`OPERATIONS`], lists them all, and provides each one's schemas and its dispatch by name.
//!
//! This crate knows no transport and no command-line parser. An interface states how large a response may be in
//! [`ResponseLimits`], and adds its own hints to an [`OperationError`].

mod additions;
mod arguments;
mod broken_links;
mod card_content;
mod changes;
mod context;
mod edge_ids;
mod element;
mod error;
mod fragments;
pub mod html;
mod html_slides;
mod layout_fields;
mod limits;
mod note_map;
mod note_text;
mod operation;
mod operations;
mod outline;
mod placement;
mod renderer;
pub mod schema;
mod selection;
mod updates;
mod visible;
mod warnings;
mod write;

pub use additions::GeneratedIds;
pub use broken_links::BrokenLink;
pub use card_content::{CardSource, RenderedCard};
pub use changes::{ChangeType, ElementChange, list_changes};
pub use context::{Access, ProgressReporter, RequestContext};
pub use element::{CanvasElements, EdgeFields, JsonObject, NodeFields, serialize_elements};
pub use error::{OperationError, Result, code};
pub use fragments::CopySource;
pub use layout_fields::InitialLayout;
pub use limits::{Budget, ResponseLimits};
pub use note_text::NoteText;
pub use operation::{Audience, Descriptor, Effect, Operation, Output, Response, call, find_operation};
pub use operations::*;
pub use write::WriteResponse;
