//! Slides: one 16:9 page for each top-level group, with the group's label as its heading.

use super::missing_glyphs::format_font_advice;
use super::painter::Painter;
use super::pdf_surface::PdfDocument;
use super::surface::{Fill, Geometry, create_point};
use super::svg_surface::SvgSurface;
use super::view::View;
use super::{Options, RenderError, Rendering};
use crate::convert::{get_node_text, resolve_edges};
use crate::text::TextStyle;
use canvas::{Canvas, Node, Rect};
use std::collections::BTreeSet;

const MAX_SLIDES: usize = 500;
const PAGE: Rect = Rect::new(0.0, 0.0, 1280.0, 720.0);
const PAGE_MARGIN: f64 = 48.0;
const HEADING: TextStyle = TextStyle { bold: true, ..TextStyle::new(34.0, 44.0) };
const HEADING_HEIGHT: f64 = 68.0;
const PAGE_NUMBER: TextStyle = TextStyle::new(14.0, 20.0);
/// Sparse slides are enlarged by at most this factor, which makes card text 28 px.
const MAX_CONTENT_SCALE: f64 = 1.75;

struct Slide<'a> {
    group: &'a Node,
    /// The group's members and the edges between them.
    content: Canvas,
}

/// Returns the indices of the top-level groups in presentation order.
///
/// A group comes after the groups that have an edge to it, and a chain of edges is followed to its end. Edges
/// between the members of two groups count only if no edge joins two top-level groups directly. Otherwise the order
/// is reading order: rows from top to bottom, each from left to right.
pub fn order_slides(canvas: &Canvas) -> Vec<usize> {
    let roots = find_roots(canvas);
    let groups = sort_in_reading_order(
        canvas,
        (0..roots.len()).filter(|&index| roots[index] == index && canvas.nodes[index].is_group()).collect(),
    );
    let mut ranks = vec![None; roots.len()];
    groups.iter().enumerate().for_each(|(rank, &index)| ranks[index] = Some(rank));
    let list_links = |resolve: &dyn Fn(usize) -> usize| -> BTreeSet<(usize, usize)> {
        let links =
            resolve_edges(canvas).filter_map(|(_, from, to)| Some((ranks[resolve(from)]?, ranks[resolve(to)]?)));
        links.filter(|(from, to)| from != to).collect()
    };
    let mut links = list_links(&|index| index);
    if links.is_empty() {
        links = list_links(&|index| roots[index]);
    }
    let mut predecessor_counts = vec![0_usize; groups.len()];
    links.iter().for_each(|&(_, to)| predecessor_counts[to] += 1);
    let mut ready: Vec<usize> = (0..groups.len()).rev().filter(|&rank| predecessor_counts[rank] == 0).collect();
    // A cycle is entered where an edge reached it, or else at its first group in reading order.
    let (mut reached, mut remaining) = (Vec::new(), 0..groups.len());
    let (mut order, mut is_visited) = (Vec::new(), vec![false; groups.len()]);
    while let Some(rank) = ready.pop().or_else(|| reached.pop()).or_else(|| remaining.next()) {
        if std::mem::replace(&mut is_visited[rank], true) {
            continue;
        }
        order.push(groups[rank]);
        for &(_, to) in links.range((rank, 0)..(rank + 1, 0)).rev() {
            predecessor_counts[to] -= 1;
            if predecessor_counts[to] == 0 { &mut ready } else { &mut reached }.push(to);
        }
    }
    order
}

/// Returns, for each node, the index of the outermost group that contains it, or its own index.
fn find_roots(canvas: &Canvas) -> Vec<usize> {
    let parents = canvas.parents();
    (0..parents.len())
        .map(|index| std::iter::successors(Some(index), |&index| parents[index]).last().unwrap_or(index))
        .collect()
}

/// A node starts a new row if its top is below the middle of the current row's first node.
fn sort_in_reading_order(canvas: &Canvas, mut indices: Vec<usize>) -> Vec<usize> {
    let get_rect = |index: usize| canvas.nodes[index].rect;
    indices.sort_by(|&a, &b| get_rect(a).y.total_cmp(&get_rect(b).y));
    let mut unsorted = &mut indices[..];
    while let Some(&first) = unsorted.first() {
        let row_length = unsorted.partition_point(|&index| get_rect(index).y < get_rect(first).center().y).max(1);
        let (row, rest) = unsorted.split_at_mut(row_length);
        row.sort_by(|&a, &b| get_rect(a).x.total_cmp(&get_rect(b).x));
        unsorted = rest;
    }
    indices
}

/// Returns the slides, and a warning if some cards are on none of them.
fn create_slides(canvas: &Canvas) -> Result<(Vec<Slide<'_>>, Vec<String>), RenderError> {
    let order = order_slides(canvas);
    match order.len() {
        0 => return Err(RenderError::NoGroups),
        count if count > MAX_SLIDES => {
            return Err(RenderError::TooLarge(format!(
                "The canvas has {count} top-level groups, and a deck has at most {MAX_SLIDES} slides. Select groups with ids."
            )));
        }
        _ => {}
    }
    let (roots, mut contents) = (find_roots(canvas), vec![Canvas::default(); canvas.nodes.len()]);
    for (index, node) in canvas.nodes.iter().enumerate().filter(|&(index, _)| roots[index] != index) {
        contents[roots[index]].nodes.push(node.clone());
    }
    for (edge, from, _) in resolve_edges(canvas).filter(|&(_, from, to)| roots[from] == roots[to]) {
        contents[roots[from]].edges.push(edge.clone());
    }
    let omitted_count = (0..roots.len()).filter(|&index| roots[index] == index).count() - order.len();
    let warning = (omitted_count > 0).then(|| format!("Cards outside every group are on no slide ({omitted_count} omitted). Move them into a group to include them."));
    let slides = order
        .into_iter()
        .map(|index| Slide { group: &canvas.nodes[index], content: std::mem::take(&mut contents[index]) });
    Ok((slides.collect(), warning.into_iter().collect()))
}

/// Renders a PDF with a page and a bookmark for each slide.
pub fn render_pdf_slides(title: &str, canvas: &Canvas, options: &Options) -> Result<Rendering<Vec<u8>>, RenderError> {
    let (slides, mut warnings) = create_slides(canvas)?;
    let (mut document, mut missing_characters) = (PdfDocument::new(title), BTreeSet::new());
    let scale = options.resolve_scale(1.0, super::pdf_surface::MAX_SIDE / PAGE.width)?;
    for (index, slide) in slides.iter().enumerate() {
        document.add_page(PAGE, scale, options.get_background(), |surface| {
            let mut painter = Painter::for_vector_output(surface, options);
            warnings.extend(painter.draw_slide(slide, index + 1, options)?);
            missing_characters.append(&mut painter.missing_characters);
            Ok(())
        })?;
        let label = get_node_text(slide.group);
        document.add_bookmark(if label.trim().is_empty() { format!("Slide {}", index + 1) } else { label }, index);
    }
    warnings.extend(format_font_advice(&missing_characters));
    Ok(Rendering { content: document.finish()?, warnings })
}

/// Renders an SVG for each slide. Element ids are unique across them, so that one HTML page can contain them all.
pub fn render_svg_slides(canvas: &Canvas, options: &Options) -> Result<Rendering<Vec<String>>, RenderError> {
    let (slides, mut warnings) = create_slides(canvas)?;
    let (mut content, mut byte_count) = (Vec::new(), 0);
    for (index, slide) in slides.iter().enumerate() {
        let mut surface = SvgSurface::new(PAGE, 1.0, options.get_background(), &format!("s{index}"));
        warnings.extend(Painter::for_vector_output(&mut surface, options).draw_slide(slide, index + 1, options)?);
        let markup = surface.finish();
        byte_count += markup.len();
        super::svg_surface::check_byte_count(byte_count)?;
        content.push(markup);
    }
    Ok(Rendering { content, warnings })
}

impl Painter<'_> {
    /// Returns the slide's warnings.
    fn draw_slide(&mut self, slide: &Slide, page_number: usize, options: &Options) -> Result<Vec<String>, RenderError> {
        self.draw_group_background(slide.group, PAGE);
        let mut area = PAGE.inflated(-PAGE_MARGIN);
        let heading = get_node_text(slide.group);
        if !heading.trim().is_empty() {
            let color = if slide.group.color.is_some() {
                self.palette.derive_colors(&slide.group.color).edge
            } else {
                self.palette.accent
            };
            self.surface.draw_geometry(
                &Geometry::Rect(Rect::new(area.x, area.y - 4.0, 6.0, 36.0), 3.0),
                Some(Fill::solid(color)),
                None,
            );
            // A long heading shrinks, by a third at most, before it is truncated.
            let width = area.width - 22.0;
            let mut layout = crate::text::TextLayout::default();
            layout.layout_paragraph(&crate::size::parse_label(&heading), HEADING, 0.0, 0.0, f32::INFINITY);
            let style =
                TextStyle { size: HEADING.size * (0.98 * width as f32 / layout.width).clamp(0.66, 1.0), ..HEADING };
            self.draw_single_line(&heading, style, create_point(area.x + 22.0, area.y - 8.0), width, self.palette.text);
            area = Rect { y: area.y + HEADING_HEIGHT - 8.0, height: area.height - HEADING_HEIGHT + 8.0, ..area };
        }
        let view = View::with_margin(&slide.content, &Options { ids: &[], ..*options }, 4.0)?;
        self.draw_view_in(&view, area, MAX_CONTENT_SCALE)?;
        let origin = create_point(PAGE.right() - PAGE_MARGIN, PAGE.bottom() - 36.0);
        self.draw_single_line(&page_number.to_string(), PAGE_NUMBER, origin, PAGE_MARGIN, self.palette.muted);
        Ok(view.warnings)
    }
}
