//! A canvas as a Markdown document. A tree of cards becomes an outline, and any other card a section.

use super::card::{Card, demote_headings};
use super::order::compute_reading_order;
use super::{Export, list_common_warnings, resolve_edges};
use crate::convert::collapse_whitespace;
use crate::convert::escape::escape_line;
use canvas::{Canvas, Edge, End};
use std::fmt::Write;

/// Deeper list items are not indented further, which bounds the document's size.
const MAX_INDENT: usize = 80;

/// `# name`, the nodes in the order of the edges, then `## Connections` with the edges that no outline shows.
pub fn to_markdown(name: &str, canvas: &Canvas) -> Export {
    let parents = canvas.parents();
    let cards: Vec<Card> = canvas.nodes.iter().map(Card::from_node).collect();
    let edges: Vec<_> = resolve_edges(canvas).collect();
    let children = find_outlines(canvas, &cards, &edges, &parents);
    let mut is_child = vec![false; cards.len()];
    children.iter().flatten().for_each(|&child| is_child[child] = true);
    let mut sections = compute_reading_order(canvas, &parents);
    sections.retain(|&(node, _)| !is_child[node]);

    let mut writer = Writer { text: String::new(), cards: &cards, children: &children, item_indent: None };
    match sections[..] {
        [(root, _)] if cards[root].heading_level == Some(1) => writer.write_outline(root, 1),
        _ => {
            writer.write_block(&format!("# {}", escape_line(&collapse_whitespace(name))));
            let mut previous_depth = None;
            for (node, depth) in sections {
                let card = &cards[node];
                if card.title.is_none() && card.text.is_empty() && card.front_matter.is_empty() {
                    continue;
                }
                // Without a rule, a card that has no heading would read as a part of the previous one.
                if card.title.is_none() && previous_depth >= Some(depth) {
                    writer.write_block("---");
                }
                writer.write_outline(node, depth + 2);
                previous_depth = Some(depth);
            }
        }
    }
    let mut names: Vec<Option<String>> = vec![None; cards.len()];
    for (number, &(edge, from, to)) in edges.iter().filter(|&&(_, _, to)| !is_child[to]).enumerate() {
        if number == 0 {
            writer.write_block("## Connections\n");
        }
        let [from, to] = [from, to]
            .map(|node| names[node].get_or_insert_with(|| cards[node].format_name(&canvas.nodes[node].id)).clone());
        let arrow = match (edge.from_end, edge.to_end) {
            (End::None, End::Arrow) => "→",
            (End::Arrow, End::None) => "←",
            (End::Arrow, End::Arrow) => "↔",
            (End::None, End::None) => "—",
        };
        let label = get_label(edge).map(|label| format!(": {}", escape_line(&label))).unwrap_or_default();
        _ = writeln!(writer.text, "- {from} {arrow} {to}{label}");
    }
    Export { text: writer.text, warnings: list_common_warnings(canvas) }
}

fn get_label(edge: &Edge) -> Option<String> {
    edge.label.as_deref().map(collapse_whitespace).filter(|label| !label.is_empty())
}

/// The children of each card that is part of an outline: a tree of sibling cards with unlabelled edges, which branches
/// or has a heading as its root. A chain of plain cards is a sequence of steps, not an outline.
fn find_outlines(
    canvas: &Canvas,
    cards: &[Card],
    edges: &[(&Edge, usize, usize)],
    parents: &[Option<usize>],
) -> Vec<Vec<usize>> {
    let mut targets = vec![Vec::new(); cards.len()];
    let mut in_degrees = vec![0_usize; cards.len()];
    let mut is_excluded: Vec<bool> =
        canvas.nodes.iter().zip(cards).map(|(node, card)| node.is_group() || card.text.is_empty()).collect();
    for &(edge, from, to) in edges {
        targets[from].push(to);
        in_degrees[to] += 1;
        if get_label(edge).is_some() || edge.from_end == End::Arrow || parents[from] != parents[to] {
            is_excluded[from] = true;
        }
    }
    let mut children = vec![Vec::new(); cards.len()];
    for root in (0..cards.len()).filter(|&node| in_degrees[node] == 0) {
        let mut tree = vec![root];
        let mut visited_count = 0;
        while let Some(&node) = tree.get(visited_count).filter(|&&node| !is_excluded[node] && in_degrees[node] <= 1) {
            tree.extend(&targets[node]);
            visited_count += 1;
        }
        let has_branches = || tree.iter().any(|&node| targets[node].len() > 1);
        if visited_count == tree.len() && (cards[root].heading_level.is_some() || has_branches()) {
            for node in tree {
                children[node] = sort_children(canvas, node, targets[node].clone());
            }
        }
    }
    children
}

/// Children that are all on one side of their parent are in screen order, and others in the order of their edges.
fn sort_children(canvas: &Canvas, parent: usize, mut children: Vec<usize>) -> Vec<usize> {
    let (parent, rect) = (canvas.nodes[parent].rect, |node: usize| canvas.nodes[node].rect);
    let all_children_match =
        |is_on_side: &dyn Fn(canvas::Rect) -> bool| children.iter().all(|&child| is_on_side(rect(child)));
    let is_beside = all_children_match(&|child| child.x >= parent.right())
        || all_children_match(&|child| child.right() <= parent.x);
    let is_above_or_below = all_children_match(&|child| child.y >= parent.bottom())
        || all_children_match(&|child| child.bottom() <= parent.y);
    if is_beside {
        children.sort_by(|&a, &b| rect(a).y.total_cmp(&rect(b).y).then(rect(a).x.total_cmp(&rect(b).x)));
    } else if is_above_or_below {
        children.sort_by(|&a, &b| rect(a).center().x.total_cmp(&rect(b).center().x));
    }
    children
}

/// How a card of an outline is written.
#[derive(Clone, Copy)]
enum Role {
    Section {
        level: usize,
    },
    /// A paragraph that introduces the list of its children.
    LeadIn,
    Item {
        indent: usize,
    },
}

struct Writer<'a> {
    text: String,
    cards: &'a [Card],
    children: &'a [Vec<usize>],
    /// The indent of the list item that `text` ends with.
    item_indent: Option<usize>,
}

impl Writer<'_> {
    fn write_block(&mut self, block: &str) {
        if !block.is_empty() {
            self.text.extend([if self.text.is_empty() { "" } else { "\n" }, block, "\n"]);
            self.item_indent = None;
        }
    }

    fn write_outline(&mut self, root: usize, level: usize) {
        let mut pending = vec![(root, Role::Section { level })];
        while let Some((node, role)) = pending.pop() {
            let (card, children) = (&self.cards[node], &self.children[node]);
            let as_items = |indent: usize| children.iter().map(|&child| (child, Role::Item { indent })).collect();
            let roles: Vec<(usize, Role)> = match role {
                Role::Section { level } => {
                    self.write_section(card, level);
                    self.assign_roles(children, level)
                }
                Role::LeadIn => {
                    self.write_block(&card.text);
                    as_items(0)
                }
                Role::Item { indent } => as_items((indent + self.write_item(card, indent)).min(MAX_INDENT)),
            };
            pending.extend(roles.into_iter().rev());
        }
    }

    /// Orders a section's children as items, lead-ins, then subsections, so that none reads as a child of another.
    fn assign_roles(&self, children: &[usize], level: usize) -> Vec<(usize, Role)> {
        let choose_role = |child: usize| {
            let card = &self.cards[child];
            let is_lead_in = card.title.is_some()
                && card.body.is_empty()
                && card.front_matter.is_empty()
                && card.text.trim_end_matches(['*', '_']).ends_with([':', '：'])
                && !self.children[child].is_empty();
            match card.heading_level {
                Some(own_level) if level < 6 && card.title.is_some() => {
                    Role::Section { level: own_level.max(level + 1) }
                }
                None if is_lead_in => Role::LeadIn,
                _ => Role::Item { indent: 0 },
            }
        };
        let mut roles: Vec<(usize, Role)> = children.iter().map(|&child| (child, choose_role(child))).collect();
        roles.sort_by_key(|(_, role)| matches!(role, Role::Section { .. }));
        let mut has_later_item = false;
        for (_, role) in roles.iter_mut().rev() {
            match role {
                Role::LeadIn if has_later_item => *role = Role::Item { indent: 0 },
                Role::Item { .. } => has_later_item = true,
                _ => {}
            }
        }
        // A subsection at a deeper level than the previous one would nest in it.
        let mut max_level = 6;
        for (_, role) in &mut roles {
            if let Role::Section { level } = role {
                max_level = max_level.min(*level);
                *level = max_level;
            }
        }
        roles
    }

    fn write_section(&mut self, card: &Card, level: usize) {
        let starts_document = self.text.is_empty();
        if starts_document {
            self.text.push_str(&card.front_matter);
        }
        if let Some(title) = &card.title {
            let separator = if starts_document { "" } else { "\n" };
            _ = writeln!(self.text, "{separator}{} {title}", "#".repeat(level.min(6)));
            self.item_indent = None;
        }
        if let Some(front_matter) = card.format_front_matter().filter(|_| !starts_document) {
            self.write_block(&front_matter);
        }
        self.write_block(&demote_headings(&card.body, level));
    }

    /// Returns the width of the item's marker.
    fn write_item(&mut self, card: &Card, indent: usize) -> usize {
        // A card that is one task or numbered item has its own marker.
        let digit_count = card.text.bytes().take_while(u8::is_ascii_digit).count();
        let own_marker_width = match &card.text.as_bytes()[digit_count..] {
            [b'.' | b')', b' ', ..] if (1..10).contains(&digit_count) => Some(digit_count + 2),
            [b'-' | b'*' | b'+', b' ', b'[', _, b']', b' ', ..] if digit_count == 0 => Some(2),
            _ => None,
        };
        let is_continuation = |line: &str| line.is_empty() || line.starts_with([' ', '\t']);
        let own_marker_width = own_marker_width.filter(|_| card.text.lines().skip(1).all(is_continuation));
        // A numbered item can interrupt its parent's paragraph only if its number is 1.
        let cannot_interrupt = digit_count > 0 && own_marker_width.is_some() && !card.text.starts_with("1.");
        if self.item_indent.is_none_or(|previous| cannot_interrupt && previous < indent) {
            self.text.push('\n');
        }
        let (marker, continuation) = if own_marker_width.is_some() { ("", "") } else { ("- ", "  ") };
        let marker_width = own_marker_width.unwrap_or(2);
        for (index, line) in card.text.lines().enumerate() {
            match line {
                "" => self.text.push('\n'),
                _ => _ = writeln!(self.text, "{:indent$}{}{line}", "", if index == 0 { marker } else { continuation }),
            }
        }
        for line in card.format_front_matter().iter().flat_map(|block| block.lines()) {
            _ = writeln!(self.text, "{:width$}{line}", "", width = indent + marker_width);
        }
        self.item_indent = Some(indent);
        marker_width
    }
}
