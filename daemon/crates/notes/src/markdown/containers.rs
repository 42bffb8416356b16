//! The stack of open containers. Markdown and HTML open the same containers, so both yield the same tree.

use super::{Align, Block, Cell, Fold, Inline, Marker, Marks};

/// The content of deeper containers joins the innermost one that is within the limit.
const MAX_DEPTH: usize = 48;

pub(super) enum Container {
    /// Passes its blocks to its parent.
    Transparent,
    Aligned(Align),
    Heading(usize, Option<Align>),
    Quote,
    Details {
        summary: Option<Inline>,
        fold: Fold,
    },
    Summary,
    List {
        next_number: Option<u64>,
        items: Vec<(Marker, Vec<Block>)>,
    },
    /// `task` is set if the item's source starts with a checkbox.
    Item {
        task: Option<Marker>,
    },
    Table(Vec<Vec<Cell>>),
    Row(Vec<Cell>),
    Cell(Cell),
}

struct Frame {
    container: Container,
    /// The tag that opened the container, or `None` if Markdown did.
    html_tag: Option<&'static str>,
    blocks: Vec<Block>,
}

#[derive(Default)]
pub(super) struct ContainerStack {
    root: Vec<Block>,
    frames: Vec<Frame>,
    /// The number of open Markdown containers beyond [`MAX_DEPTH`].
    overflow_count: usize,
}

impl ContainerStack {
    pub fn push_block(&mut self, block: Block) {
        self.get_blocks().push(block);
    }

    fn get_blocks(&mut self) -> &mut Vec<Block> {
        self.frames.last_mut().map_or(&mut self.root, |frame| &mut frame.blocks)
    }

    pub fn open(&mut self, container: Container, html_tag: Option<&'static str>) {
        if self.frames.len() >= MAX_DEPTH {
            self.overflow_count += usize::from(html_tag.is_none());
            return;
        }
        // Layout measures each cell several times, so the cost of nested tables would be exponential in their depth.
        let is_in_cell = self.frames.iter().any(|frame| matches!(frame.container, Container::Cell(_)));
        let is_table_part = matches!(container, Container::Table(_) | Container::Row(_) | Container::Cell(_));
        let container = if is_in_cell && is_table_part { Container::Transparent } else { container };
        self.frames.push(Frame { container, html_tag, blocks: Vec::new() });
    }

    /// Closes the innermost Markdown container, and any HTML container that was left open inside it.
    pub fn close_markdown(&mut self) {
        if self.overflow_count > 0 {
            self.overflow_count -= 1;
        } else if let Some(index) = self.frames.iter().rposition(|frame| frame.html_tag.is_none()) {
            self.close_from(index);
        }
    }

    /// Closes the innermost container that one of `tags` opened, unless Markdown or one of `boundary_tags` opened a
    /// container inside it.
    pub fn close_html(&mut self, tags: &[&str], boundary_tags: &[&str]) {
        let is_decisive =
            |frame: &Frame| frame.html_tag.is_none_or(|tag| tags.contains(&tag) || boundary_tags.contains(&tag));
        if let Some(index) = self.frames.iter().rposition(is_decisive)
            && self.frames[index].html_tag.is_some_and(|tag| tags.contains(&tag))
        {
            self.close_from(index);
        }
    }

    pub fn finish(mut self) -> Vec<Block> {
        self.close_from(0);
        self.root
    }

    fn close_from(&mut self, index: usize) {
        while self.frames.len() > index
            && let Some(frame) = self.frames.pop()
        {
            let blocks = self.attach_to_parent(frame.container, frame.blocks);
            self.get_blocks().extend(blocks);
        }
    }

    /// Stores an item, row, cell or summary in its parent. Returns the blocks that any other container yields.
    fn attach_to_parent(&mut self, container: Container, mut blocks: Vec<Block>) -> Vec<Block> {
        match (container, self.frames.last_mut().map(|frame| &mut frame.container)) {
            (Container::Item { task }, Some(Container::List { next_number, items })) => {
                let marker = next_number.map_or(Marker::Bullet, Marker::Number);
                *next_number = next_number.map(|number| number.saturating_add(1));
                items.push((task.filter(|_| remove_checkbox(&mut blocks)).unwrap_or(marker), blocks));
                return Vec::new();
            }
            (Container::Cell(cell), Some(Container::Row(cells))) => {
                cells.push(Cell { blocks, ..cell });
                return Vec::new();
            }
            (Container::Summary, Some(Container::Details { summary: summary @ None, .. })) => {
                if let Some(Block::Paragraph(inline) | Block::Heading(_, inline)) = blocks.first_mut() {
                    *summary = Some(std::mem::take(inline));
                    blocks.remove(0);
                }
            }
            (Container::Row(cells), Some(Container::Table(rows))) => {
                let cells = insert_spanned_cells(rows.last().map_or(&[], Vec::as_slice), cells);
                rows.extend((!cells.is_empty()).then_some(cells));
            }
            (Container::Row(cells), _) => blocks.extend((!cells.is_empty()).then(|| Block::Table(vec![cells]))),
            (Container::Table(rows), _) => blocks.extend((!rows.is_empty()).then_some(Block::Table(rows))),
            (Container::List { items, .. }, _) => blocks.extend((!items.is_empty()).then_some(Block::List(items))),
            (Container::Item { .. }, _) => return vec![Block::List(vec![(Marker::Bullet, blocks)])],
            (Container::Quote, _) => return vec![build_quote(blocks)],
            (Container::Aligned(align), _) if !blocks.is_empty() => return vec![Block::Aligned(align, blocks)],
            (Container::Details { summary, fold }, _) => {
                let title = summary.unwrap_or_else(|| Inline::verbatim("Details", Marks::default()));
                return vec![Block::Callout { kind: "note".to_owned(), title, fold, body: blocks }];
            }
            (Container::Heading(level, align), _) => {
                for block in &mut blocks {
                    if let Block::Paragraph(inline) = block {
                        *block = Block::Heading(level, std::mem::take(inline));
                    }
                }
                if let Some(align) = align {
                    return vec![Block::Aligned(align, blocks)];
                }
            }
            _ => {}
        }
        blocks
    }
}

/// Inserts an empty cell into `cells` below each cell of `previous_row` that spans further rows.
fn insert_spanned_cells(previous_row: &[Cell], cells: Vec<Cell>) -> Vec<Cell> {
    let (mut row, mut cells) = (Vec::new(), cells.into_iter());
    let (mut column, mut previous_column) = (0, 0);
    for above in previous_row {
        if above.row_span > 1 {
            while column < previous_column
                && let Some(cell) = cells.next()
            {
                column += cell.column_span;
                row.push(cell);
            }
            column += above.column_span;
            row.push(Cell { blocks: Vec::new(), row_span: above.row_span - 1, ..*above });
        }
        previous_column += above.column_span;
    }
    row.extend(cells);
    row
}

/// Returns the state and the byte length of the checkbox that `text` starts with, such as `[x] ` or `[/] `.
pub(super) fn parse_checkbox(text: &str) -> Option<(char, usize)> {
    let mut characters = text.strip_prefix('[')?.chars();
    let state = characters.next()?;
    let rest = characters.as_str().strip_prefix(']')?;
    let is_separated = rest.chars().next().is_none_or(|character| character.is_ascii_whitespace());
    is_separated.then(|| (state, text.len() - rest.trim_start_matches([' ', '\n']).len()))
}

/// Returns whether `blocks` started with a checkbox.
fn remove_checkbox(blocks: &mut Vec<Block>) -> bool {
    let Some(Block::Paragraph(inline)) = blocks.first_mut() else { return false };
    let Some((_, length)) = parse_checkbox(&inline.text) else { return false };
    *inline = inline.split_off(length);
    if inline.text.is_empty() {
        blocks.remove(0);
    }
    true
}

/// A quote that starts with `[!kind]` is a callout, and the rest of that line is its title.
fn build_quote(mut body: Vec<Block>) -> Block {
    let Some(Block::Paragraph(first)) = body.first_mut() else { return Block::Quote(body) };
    let line = first.text.split('\n').next().unwrap_or_default();
    let Some((kind, suffix)) = line.strip_prefix("[!").and_then(|rest| rest.split_once(']')) else {
        return Block::Quote(body);
    };
    let kind = kind.split('|').next().unwrap_or_default().to_lowercase();
    let fold = match suffix.chars().next() {
        Some('+') => Fold::Expanded,
        Some('-') => Fold::Collapsed,
        _ => Fold::NotFoldable,
    };
    let title_start = line.len() - suffix.strip_prefix(['+', '-']).unwrap_or(suffix).trim_start_matches(' ').len();
    let rest = first.split_off((line.len() + 1).min(first.text.len()));
    let mut title = first.split_off(title_start).trim_end();
    if title.text.is_empty() {
        let (initial, others) = kind.split_at(kind.ceil_char_boundary(1));
        title = Inline::verbatim(&(initial.to_uppercase() + others), Marks::default());
    }
    body.splice(..1, (!rest.text.is_empty()).then_some(Block::Paragraph(rest)));
    Block::Callout { kind, title, fold, body }
}
