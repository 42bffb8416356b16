//! Maps HTML elements to the blocks and styles that the equivalent Markdown produces.

use super::TreeBuilder;
use crate::markdown::containers::Container;
use crate::markdown::html::HtmlTag;
use crate::markdown::{Align, Block, Cell, Fold, Target};

const MAX_CELL_SPAN: usize = 32;

impl TreeBuilder<'_> {
    pub(super) fn push_html(&mut self, mut html: &str) {
        let length_after_last_pre = html.rsplit_once("</pre>").map_or(usize::MAX, |(_, rest)| rest.len());
        while let Some(start) = html.find('<') {
            self.push_text(&htmlize::unescape(&html[..start]), false);
            let Some((tag, rest)) = HtmlTag::parse(&html[start..]) else {
                self.paragraph.push_literal("<");
                html = &html[start + 1..];
                continue;
            };
            html = rest;
            if tag.name == "pre"
                && !tag.is_closing
                && rest.len() > length_after_last_pre
                && let Some((code, rest)) = rest.split_once("</pre>")
            {
                let code =
                    code.strip_prefix("<code").and_then(|code| code.split_once('>')).map_or(code, |(_, code)| code);
                self.push_code(
                    String::new(),
                    htmlize::unescape(code.trim_end_matches("</code>")).trim_start_matches('\n'),
                );
                html = rest;
            } else if tag.is_block() {
                self.apply_block_tag(&tag);
            } else {
                self.apply_inline_tag(&tag);
            }
        }
        self.push_text(&htmlize::unescape(html), false);
    }

    fn apply_inline_tag(&mut self, tag: &HtmlTag) {
        if tag.is_code() {
            self.paragraph.push_padding(|marks| marks.code = true);
        }
        let get_attribute = |name| tag.get_attribute(name).unwrap_or_default();
        match tag.name {
            "br" => self.paragraph.push_line_break(),
            _ if tag.is_closing => self.paragraph.close_style(tag.name),
            "img" => {
                self.push_embed(Target::from_destination(&get_attribute("src")), &get_attribute("alt"), tag.get_width())
            }
            "a" => self.paragraph.open_link(tag.name, Target::from_destination(&get_attribute("href"))),
            _ => self.paragraph.open_style(tag.name, |marks| tag.apply_style(marks)),
        }
    }

    fn apply_block_tag(&mut self, tag: &HtmlTag) {
        self.end_paragraph();
        if tag.is_closing {
            self.paragraph.close_style(tag.name);
            return self.containers.close_html(&[tag.name], &[]);
        }
        // These elements need no closing tag.
        match tag.name {
            "li" => self.containers.close_html(&["li"], &["ul", "ol"]),
            "tr" => self.containers.close_html(&["tr"], &["table"]),
            "td" | "th" => self.containers.close_html(&["td", "th"], &["tr", "table"]),
            "p" => self.containers.close_html(&["p"], &["li", "td", "th", "div", "blockquote", "details"]),
            _ => {}
        }
        let get_number = |name| tag.get_attribute(name).and_then(|value| value.parse::<usize>().ok());
        let container = match tag.name {
            "hr" => return self.containers.push_block(Block::Rule),
            "thead" | "tbody" | "tfoot" | "colgroup" | "col" => return,
            "blockquote" => Container::Quote,
            "details" => {
                let fold = if tag.get_attribute("open").is_some() { Fold::Expanded } else { Fold::Collapsed };
                Container::Details { summary: None, fold }
            }
            "summary" => Container::Summary,
            "ul" => Container::List { next_number: None, items: Vec::new() },
            "ol" => Container::List { next_number: Some(get_number("start").unwrap_or(1) as u64), items: Vec::new() },
            "li" => Container::Item { task: None },
            "table" => Container::Table(Vec::new()),
            "tr" => Container::Row(Vec::new()),
            "td" | "th" => Container::Cell(Cell {
                blocks: Vec::new(),
                align: tag.get_align().unwrap_or(Align::Start),
                is_header: tag.name == "th",
                column_span: get_number("colspan").unwrap_or(1).clamp(1, MAX_CELL_SPAN),
                row_span: get_number("rowspan").unwrap_or(1).clamp(1, MAX_CELL_SPAN),
            }),
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                Container::Heading(usize::from(tag.name.as_bytes()[1] - b'0'), tag.get_align())
            }
            _ => tag.get_align().map_or(Container::Transparent, Container::Aligned),
        };
        self.containers.open(container, Some(tag.name));
        self.paragraph.open_style(tag.name, |marks| tag.apply_style(marks));
    }
}
