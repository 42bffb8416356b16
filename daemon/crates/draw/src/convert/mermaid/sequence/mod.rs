//! Sequence diagrams.
//!
//! An edge can attach only to the middle of a node's side, so each message runs between two small blank cards on the
//! lifelines. A lifeline is an edge from a participant's card to a copy of it at the bottom, an activation is a narrow
//! blank card, and a frame such as `loop` is a group.

mod columns;
mod model;
mod rows;

use super::set_title;
use crate::convert::{Builder, ImportError};
use merman_model::families::sequence::SequenceDiagramModel;

/// The side of the square card at each end of a message.
const ANCHOR_SIZE: f64 = 4.0;
const ACTIVATION_WIDTH: f64 = 14.0;
/// How far the loop of a message to its own sender extends, which follows from Obsidian's curve.
const SELF_LOOP_WIDTH: f64 = 64.0;
/// Between a lifeline and a note beside it.
const NOTE_OFFSET: f64 = 24.0;
const FRAME_PADDING: f64 = 16.0;

pub(super) fn convert(source: &SequenceDiagramModel, builder: &mut Builder) -> Result<(), ImportError> {
    set_title(source.title.as_deref(), builder);
    let diagram = model::Diagram::new(source, builder)?;
    let centers = columns::compute_lifeline_positions(&diagram);
    rows::add_elements(diagram, &centers, builder)
}
