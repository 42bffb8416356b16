//! The options, callbacks and errors of a layout.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Options {
    pub algorithm: Algorithm,
    /// `None` keeps the main direction of the stored geometry, or else picks the one that fits a screen best.
    pub direction: Option<Direction>,
    /// The number of columns of a grid.
    pub columns: Option<usize>,
    /// Limits the layout to these nodes and their descendants.
    pub ids: Option<Vec<String>>,
    /// Resizes text cards to fit their text first.
    pub fit_text: bool,
}

/// How the members of one group, or the top-level nodes, are arranged.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Arrangement {
    pub algorithm: Algorithm,
    pub direction: Option<Direction>,
    /// The number of columns of a grid.
    pub columns: Option<usize>,
}

impl Options {
    pub(super) fn to_arrangement(&self) -> Arrangement {
        Arrangement { algorithm: self.algorithm, direction: self.direction, columns: self.columns }
    }
}

impl Arrangement {
    pub(super) fn validate(&self) -> Result<(), LayoutError> {
        match (self.columns, self.algorithm) {
            (Some(0), _) => Err(LayoutError::Invalid("`columns` must be at least 1.".into())),
            (None, _) | (_, Algorithm::Auto | Algorithm::Grid) => Ok(()),
            _ => Err(LayoutError::Invalid("`columns` applies only to the layout \"grid\".".into())),
        }
    }
}

// The variants have plain comments, because doc comments would be copied into every client's tool list.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Algorithm {
    #[default]
    Auto,
    Layered,
    Tree,
    Mindmap,
    Radial,
    Grid,
    Row,
    Column,
    // Groups side by side at one size, each with a column of cards of one width.
    Board,
    // Groups as parallel lanes of one length.
    Swimlanes,
    // Chooses edge sides and moves nothing.
    Edges,
    // Removes overlaps and straightens rows with minimal movement.
    Tidy,
    AlignLeft,
    AlignCenter,
    AlignRight,
    AlignTop,
    AlignMiddle,
    AlignBottom,
    DistributeHorizontal,
    DistributeVertical,
}

// The direction in which edges point.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    #[serde(alias = "LR", alias = "RIGHT")]
    Right,
    #[serde(alias = "TB", alias = "TD", alias = "DOWN")]
    Down,
    #[serde(alias = "RL", alias = "LEFT")]
    Left,
    #[serde(alias = "BT", alias = "UP")]
    Up,
}

/// Callbacks for the cancellation and progress of a long layout.
#[derive(Clone, Copy, Default)]
pub struct Control<'a> {
    /// Polled every few milliseconds of work.
    pub cancelled: Option<&'a dyn Fn() -> bool>,
    /// Receives the completed and the total number of steps. The first number only increases.
    pub progress: Option<&'a dyn Fn(u64, u64)>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum LayoutError {
    #[error("The layout was cancelled.")]
    Cancelled,
    /// The message names the exceeded limit and a remedy.
    #[error("{0}")]
    TooLarge(String),
    /// An entry of [`Options::ids`] that is not the id of a node.
    #[error("There is no node \"{0}\" to lay out. Read the canvas for its ids.")]
    UnknownNode(String),
    /// Constraints that cannot be satisfied, such as a parent that is not a group. The message names them.
    #[error("{0}")]
    Invalid(String),
}
