//! [JSON Canvas](https://jsoncanvas.org/spec/1.0/) for Rust: build canvases, and edit existing files without
//! changing any byte outside the edit.
//!
//! - [`Canvas`], [`Node`] and [`Edge`] are the typed model, with builders.
//! - [`Document`] is a file's exact text. It [validates](Document::validate) and [edits](Document::edit).
//! - [`diff`] gives a [`Change`], which has an inverse; [`merge`] does a three-way merge by id and field.
//!
//! ```
//! use canvas::{Document, Edge, Node};
//!
//! let before = Document::parse(
//!     r#"{"nodes":[{"id":"a","type":"text","text":"caf\u00e9","x":0,"y":1.50,"width":250,"height":60,"mine":1}]}"#,
//! )?;
//! let mut editor = before.edit();
//! editor.add_node(&Node::text("b", "Next").at(400, 0)).add_edge(&Edge::new("ab", "a", "b"));
//! let after = editor.finish().expect("both are valid");
//! assert!(after.text().contains(r#""text":"caf\u00e9","x":0,"y":1.50,"width":250,"height":60,"mine":1}"#));
//!
//! let undone = after.apply(&canvas::diff(&before, &after).inverse()).expect("nothing changed since");
//! assert_eq!(undone.canvas(), before.canvas());
//! # Ok::<(), canvas::ParseError>(())
//! ```
//!
//! This crate knows nothing of disks, sockets or MCP.

mod change;
mod delta;
mod document;
mod edit;
mod geometry;
mod groups;
mod json;
mod merge;
mod model;
mod parse;
mod scan;
mod splice;
mod style;
mod typed;
mod validate;
mod z_order;

pub use change::{Action, Change, FieldChange, Key, Source, Step, diff};
pub use delta::Delta;
pub use document::{Document, Kind};
pub use edit::{Editor, Fields};
pub use geometry::{Point, Rect};
pub use json::{Json, Member};
pub use merge::{Clash, Merged, Reason, merge};
pub use model::{BackgroundStyle, Canvas, Color, Content, Edge, End, Node, Side};
pub use parse::{Cause, MAX_BYTES, MAX_ELEMENTS, ParseError};
pub use scan::MAX_DEPTH;
pub use validate::{MAX_COORDINATE, Problem, ProblemCode};
