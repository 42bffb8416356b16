//! The output of text layout.

use super::{ColorRole, Diagram, Marks, Run, TypesetFormula};
use canvas::Rect;
use std::sync::Arc;

/// One thing to draw. Coordinates are relative to the top left corner of the text.
#[derive(Debug, Clone)]
pub(crate) enum DisplayItem {
    Text(Run),
    Formula(FormulaPlacement),
    Fill {
        rect: Rect,
        radius: f64,
        color_role: ColorRole,
    },
    Bullet(Rect),
    /// `state` is the character between the brackets of the task.
    Checkbox {
        rect: Rect,
        state: char,
    },
    /// The indicator of a foldable callout.
    Chevron {
        rect: Rect,
        is_expanded: bool,
        color_role: ColorRole,
    },
    /// `source` is a vault path or a `data:` URL.
    Image {
        rect: Rect,
        source: String,
    },
    Canvas {
        rect: Rect,
        path: String,
    },
    Diagram {
        rect: Rect,
        diagram: Arc<Diagram>,
    },
}

#[derive(Debug, Clone)]
pub(crate) struct FormulaPlacement {
    pub formula: Arc<TypesetFormula>,
    pub rect: Rect,
    /// Pixels per em.
    pub size: f32,
    pub marks: Marks,
    pub color_role: ColorRole,
}

impl DisplayItem {
    /// Returns the y coordinate down to which the item must be visible to be worth drawing.
    pub fn get_bottom(&self) -> f64 {
        match self {
            Self::Text(run) => f64::from(run.baseline) + 4.0,
            Self::Bullet(rect) => rect.bottom() + 7.0,
            // These are clipped, so they are drawn if any part is visible.
            Self::Fill { rect, .. } | Self::Image { rect, .. } => rect.y,
            Self::Formula(FormulaPlacement { rect, .. })
            | Self::Checkbox { rect, .. }
            | Self::Chevron { rect, .. }
            | Self::Canvas { rect, .. }
            | Self::Diagram { rect, .. } => rect.bottom(),
        }
    }
}

pub(super) fn create_rect(x: f32, y: f32, width: f32, height: f32) -> Rect {
    Rect::new(x.into(), y.into(), width.into(), height.into())
}
