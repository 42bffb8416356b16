//! Tables, with the column widths of a browser's automatic table layout.

use super::{BLOCK_GAP, Region, TextLayout};
use crate::text::display_item::create_rect;
use crate::text::{ColorRole, DisplayItem, TextStyle};
use notes::Cell;
use std::ops::Range;

/// The horizontal and vertical size of a cell's padding and one border.
const CELL_FRAME: (f32, f32) = (17.0, 9.0);
/// A column near its minimum width depends on its longest word, so another font can narrow it to this fraction.
const NARROW_COLUMN_FRACTION: f32 = 0.92;

/// The content width of a cell or column when it wraps at every opportunity, and when it does not wrap.
#[derive(Clone, Copy, Default)]
struct WidthRange {
    min: f32,
    max: f32,
}

impl TextLayout<'_> {
    pub(super) fn layout_table(&mut self, rows: &[Vec<Cell>], region: Region) -> f32 {
        let ranges = self.measure_columns(rows);
        let frame_width = CELL_FRAME.0 * ranges.len() as f32 + 1.0;
        let (min_total, max_total) =
            ranges.iter().fold((0.0, 0.0), |sum, range| (sum.0 + range.min, sum.1 + range.max));
        let fraction = ((region.width - frame_width - min_total) / (max_total - min_total).max(1.0)).clamp(0.0, 1.0);
        let widths: Vec<f32> = ranges.iter().map(|range| range.min + (range.max - range.min) * fraction).collect();
        let table = Region { width: widths.iter().sum::<f32>() + frame_width, ..region };
        self.needs_more_width |= max_total + frame_width > region.width;
        self.extend_width(table.x + table.width);

        let mut y = region.y;
        for cells in rows {
            if self.is_past_bottom(y) {
                break;
            }
            let (first_item_index, mut x, mut bottom) = (self.items.len(), table.x, y + CELL_FRAME.1);
            let mut cell_regions = Vec::new();
            for (cell, columns) in assign_columns(cells) {
                let outer_width = widths[columns.clone()].iter().map(|width| width + CELL_FRAME.0).sum::<f32>();
                let width = outer_width - CELL_FRAME.0;
                let is_narrow = self.has_font_margin && width < ranges[columns.start].max / 2.0;
                let content = Region {
                    x: x + 9.0,
                    y: y + 5.0,
                    width: if is_narrow { width * NARROW_COLUMN_FRACTION } else { width },
                };
                bottom = bottom.max(self.layout_blocks(&cell.blocks, get_cell_style(cell), content, BLOCK_GAP) + 4.0);
                cell_regions.push((cell, Region { x, y, width: outer_width }));
                x += outer_width;
            }
            if self.is_drawing {
                let backgrounds =
                    cell_regions.iter().filter(|(cell, _)| cell.is_header).map(|(_, cell)| DisplayItem::Fill {
                        rect: create_rect(cell.x, y, cell.width, bottom - y),
                        radius: 0.0,
                        color_role: ColorRole::Panel,
                    });
                self.items.splice(first_item_index..first_item_index, backgrounds);
                self.push_fill(table.with_y(y), 1.0, ColorRole::Rule);
                for x in cell_regions.iter().map(|(_, cell)| cell.x).chain([x]) {
                    self.push_fill(Region { x, y, width: 1.0 }, bottom - y, ColorRole::Rule);
                }
            }
            y = bottom;
        }
        self.push_fill(table.with_y(y), 1.0, ColorRole::Rule);
        y + 1.0
    }

    fn measure_columns(&mut self, rows: &[Vec<Cell>]) -> Vec<WidthRange> {
        let mut cells: Vec<_> = rows.iter().flat_map(|cells| assign_columns(cells)).collect();
        let mut ranges = vec![WidthRange::default(); cells.iter().map(|(_, columns)| columns.end).max().unwrap_or(0)];
        // A spanning cell widens its columns only by what the narrower cells leave it short of.
        cells.sort_by_key(|(_, columns)| columns.len());
        for (cell, columns) in cells {
            let required = self.measure_cell(cell);
            let (count, ranges) = (columns.len() as f32, &mut ranges[columns]);
            let get_increase = |get_width: fn(&WidthRange) -> f32| {
                let available = ranges.iter().map(get_width).sum::<f32>() + CELL_FRAME.0 * (count - 1.0);
                (get_width(&required) - available).max(0.0) / count
            };
            let (min_increase, max_increase) = (get_increase(|range| range.min), get_increase(|range| range.max));
            for range in ranges {
                range.min += min_increase;
                range.max = (range.max + max_increase).max(range.min);
            }
        }
        ranges
    }

    fn measure_cell(&mut self, cell: &Cell) -> WidthRange {
        let mut layout = TextLayout {
            has_font_margin: self.has_font_margin,
            get_image_size: self.get_image_size.take(),
            max_embed_height: self.max_embed_height,
            ..TextLayout::default()
        };
        layout.layout_column(&cell.blocks, get_cell_style(cell), f32::INFINITY);
        self.get_image_size = layout.get_image_size;
        WidthRange { min: layout.min_width.ceil() + 1.0, max: layout.width.ceil() + 1.0 }
    }
}

/// Pairs each cell of a row with the columns that it spans.
fn assign_columns(cells: &[Cell]) -> impl Iterator<Item = (&Cell, Range<usize>)> {
    cells.iter().scan(0, |end, cell| {
        *end += cell.column_span;
        Some((cell, *end - cell.column_span..*end))
    })
}

fn get_cell_style(cell: &Cell) -> TextStyle {
    TextStyle { bold: cell.is_header, align: cell.align, ..TextStyle::new(16.0, 21.0) }
}
