//! Glyph positions, with the mapping back to characters that selectable text in a PDF needs.

use parley::GlyphRun;
use std::ops::Range;

#[derive(Debug, Clone)]
pub(crate) struct PositionedGlyph {
    pub id: u32,
    /// The offset from the start of the run's baseline.
    pub x: f32,
    pub y: f32,
    pub advance: f32,
    /// The bytes of [`super::Glyphs::text`] that the glyph's cluster represents.
    pub text_range: Range<usize>,
}

/// Lists the glyphs in visual order, starting at `pen_x`. `range` is the byte range of `glyph_run` in its paragraph.
pub(super) fn position_glyphs(
    glyph_run: &GlyphRun<usize>,
    range: Range<usize>,
    mut pen_x: f32,
) -> Vec<PositionedGlyph> {
    // Each cluster's relative byte range and glyph count. A ligature's glyphs belong to its first cluster.
    let mut clusters: Vec<(Range<usize>, usize)> = Vec::new();
    for cluster in glyph_run.run().clusters().filter(|cluster| range.contains(&cluster.text_range().start)) {
        let (start, end) =
            (cluster.text_range().start - range.start, cluster.text_range().end.min(range.end) - range.start);
        match clusters.last_mut() {
            Some((ligature, _)) if cluster.is_ligature_continuation() => ligature.end = end,
            _ => clusters.push((start..end, cluster.glyphs().count())),
        }
    }
    if glyph_run.run().is_rtl() {
        clusters.reverse();
    }
    let mut text_ranges = clusters.into_iter().flat_map(|(range, glyph_count)| std::iter::repeat_n(range, glyph_count));
    let position_glyph = |glyph: parley::Glyph| {
        let x = pen_x + glyph.x;
        pen_x += glyph.advance;
        PositionedGlyph {
            id: glyph.id,
            x,
            y: glyph.y,
            advance: glyph.advance,
            text_range: text_ranges.next().unwrap_or_default(),
        }
    };
    glyph_run.glyphs().map(position_glyph).collect()
}
