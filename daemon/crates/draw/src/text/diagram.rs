//! Converts a Mermaid code block to a laid-out canvas.

use super::cache::BoundedCache;
use crate::convert::{ImportOptions, SourceFormat, Warning, import_source};
use crate::layout::{self, Control};
use canvas::{Canvas, Rect};
use std::sync::Arc;

/// A larger block is displayed as code, since it would be illegible at the width of a card.
const MAX_SOURCE_BYTES: usize = 20_000;
const MAX_ELEMENT_COUNT: usize = 300;
/// The space around the nodes for group labels and curved edges.
const MARGIN: f64 = 40.0;
/// The largest scale at which a diagram is displayed.
const NATURAL_SCALE: f32 = 0.8;

#[derive(Debug)]
pub(crate) struct Diagram {
    pub canvas: Canvas,
    /// The displayed size in a column that is wide enough.
    pub width: f32,
    pub height: f32,
}

/// Returns `None` unless the block is a Mermaid diagram that can be imported.
pub(crate) fn build_diagram(language: &str, source: &str) -> Option<Arc<Diagram>> {
    static CACHE: BoundedCache<String, Option<Arc<Diagram>>> = BoundedCache::new(200_000);
    // A label that contains a Mermaid block of its own would recurse.
    if language != "mermaid" || source.len() > MAX_SOURCE_BYTES || source.contains("```") {
        return None;
    }
    CACHE.get_or_compute(&source.to_owned(), || (import_diagram(source).map(Arc::new), source.len() + 200))
}

fn import_diagram(source: &str) -> Option<Diagram> {
    let import =
        import_source(source, &ImportOptions { format: Some(SourceFormat::Mermaid), ..Default::default() }).ok()?;
    let is_unconverted = import.warnings.iter().any(|warning| matches!(warning, Warning::UnconvertedDiagram { .. }));
    if is_unconverted || import.draft.canvas.nodes.len() + import.draft.canvas.edges.len() > MAX_ELEMENT_COUNT {
        return None;
    }
    let canvas = layout::complete_draft(import.draft, &import.options, Control::default()).ok()?;
    let Rect { width, height, .. } =
        canvas.nodes.iter().map(|node| node.rect).reduce(|a, b| a.union(&b))?.inflated(MARGIN);
    Some(Diagram { canvas, width: width as f32 * NATURAL_SCALE, height: height as f32 * NATURAL_SCALE })
}
