//! Serializes a block tree as the HTML of a card, for the editor, the viewer and the HTML export.
//!
//! Every tag and attribute name is a literal in this module and all text is escaped, so a card's own HTML never passes
//! through. The output loads nothing and has no inline style: `ui/src/render/card-text.ts` applies its `data-`
//! attributes.

mod formula;

use crate::render::{self, Theme};
use crate::style::format_hex;
use crate::text::{ColorRole, Diagram, build_diagram, highlight_code, is_right_to_left};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use formula::GlyphDefinitions;
use htmlize::{escape_attribute, escape_text};
use notes::{
    Align, Annotation, Block, Cell, Embed, EmbedContent, FileKind, Fold, Formula, Inline, Marker, Script, Target,
    Unavailable,
};
use std::fmt::Write;

/// Once the output exceeds `max_bytes`, further formulas, diagrams and code are written as their plain source.
pub fn render_card_html(blocks: &[Block], max_bytes: usize) -> String {
    let mut writer = HtmlWriter { html: String::new(), glyphs: GlyphDefinitions::default(), max_bytes };
    writer.write_blocks(blocks);
    writer.html
}

struct HtmlWriter {
    html: String,
    glyphs: GlyphDefinitions,
    max_bytes: usize,
}

impl HtmlWriter {
    fn has_capacity(&self) -> bool {
        self.html.len() < self.max_bytes
    }

    fn write_element(&mut self, name: &str, attributes: &str, write_content: impl FnOnce(&mut Self)) {
        _ = write!(self.html, "<{name}{attributes}>");
        write_content(self);
        _ = write!(self.html, "</{name}>");
    }

    fn write_text_element(&mut self, name: &str, attributes: &str, text: &str) {
        self.write_element(name, attributes, |writer| writer.html.push_str(&escape_text(text)));
    }

    fn write_blocks(&mut self, blocks: &[Block]) {
        for block in blocks {
            match block {
                Block::Paragraph(inline) => self.write_element("p", "", |writer| writer.write_inline(inline)),
                Block::Heading(level, inline) => {
                    self.write_element(&format!("h{level}"), "", |writer| writer.write_inline(inline))
                }
                Block::Code { language, text } => self.write_code(language, text),
                Block::Formula(formula) => {
                    if !self.write_formula(formula) {
                        self.write_code("", &formula.to_source());
                    }
                }
                Block::Rule => self.html.push_str("<hr>"),
                Block::Embed(embed) => self.write_embed(embed),
                Block::Quote(body) => {
                    self.write_element("blockquote", format_direction(body), |writer| writer.write_blocks(body))
                }
                Block::Callout { kind, title, fold, body } => self.write_callout(kind, title, *fold, body),
                Block::List(items) => self.write_list(items),
                Block::Table(rows) => self.write_element("table", "", |writer| {
                    for cells in rows {
                        writer.write_element("tr", "", |writer| cells.iter().for_each(|cell| writer.write_cell(cell)));
                    }
                }),
                Block::Aligned(align, body) => {
                    self.write_element("div", format_align(*align), |writer| writer.write_blocks(body))
                }
            }
        }
    }

    fn write_code(&mut self, language: &str, text: &str) {
        if self.has_capacity()
            && let Some(html) = build_diagram(language, text).and_then(|diagram| format_diagram(&diagram))
        {
            return self.html.push_str(&html);
        }
        let tokens = if self.has_capacity() { highlight_code(language, text) } else { vec![(text, None)] };
        self.html.push_str("<pre><code>");
        for (text, token) in tokens {
            match token.map(ColorRole::for_token) {
                Some(ColorRole::Token(hue)) => self.write_text_element("span", &format!(r#" data-hue="{hue}""#), text),
                Some(_) => self.write_text_element("span", r#" class="comment""#, text),
                None => self.html.push_str(&escape_text(text)),
            }
        }
        self.html.push_str("</code></pre>");
    }

    /// Returns false if the formula is not drawn.
    fn write_formula(&mut self, formula: &Formula) -> bool {
        self.has_capacity() && formula::write_svg(&mut self.html, formula, &mut self.glyphs)
    }

    fn write_callout(&mut self, kind: &str, title: &Inline, fold: Fold, body: &[Block]) {
        let (name, title_name) = if fold == Fold::NotFoldable { ("blockquote", "div") } else { ("details", "summary") };
        let open = if fold == Fold::Expanded { " open" } else { "" };
        self.write_element(
            name,
            &format!(r#" class="callout" data-callout="{}"{open}"#, escape_attribute(kind)),
            |writer| {
                writer.write_element(title_name, r#" class="callout-title""#, |writer| writer.write_inline(title));
                writer.write_blocks(body);
            },
        );
    }

    fn write_list(&mut self, items: &[(Marker, Vec<Block>)]) {
        let is_ordered = items.iter().any(|(marker, _)| matches!(marker, Marker::Number(_)));
        self.write_element(if is_ordered { "ol" } else { "ul" }, "", |writer| {
            for (marker, body) in items {
                let attributes = match marker {
                    Marker::Bullet => String::new(),
                    Marker::Number(number) => format!(r#" value="{number}""#),
                    Marker::Task { state, .. } => {
                        format!(r#" class="task" data-task="{}""#, escape_attribute(state.to_string()))
                    }
                };
                writer.write_element("li", &(attributes + format_direction(body)), |writer| {
                    writer.write_blocks(body);
                    if let Marker::Task { state, line } = marker {
                        let checked = if *state == ' ' { "" } else { " checked" };
                        _ = write!(writer.html, r#"<input type="checkbox" tabindex="-1" data-line="{line}"{checked}>"#);
                    }
                });
            }
        });
    }

    fn write_cell(&mut self, cell: &Cell) {
        let span = if cell.column_span > 1 { format!(r#" colspan="{}""#, cell.column_span) } else { String::new() };
        let name = if cell.is_header { "th" } else { "td" };
        self.write_element(name, &(span + format_align(cell.align)), |writer| writer.write_blocks(&cell.blocks));
    }

    fn write_embed(&mut self, embed: &Embed) {
        let write_link = |writer: &mut Self| writer.write_text_element("a", &format_link(&embed.target), &embed.label);
        let write_titled = |writer: &mut Self, attributes: String, body: &[Block]| {
            writer.write_element("div", r#" class="embedded-file""#, |writer| {
                writer.write_element("p", r#" class="embed-title""#, write_link);
                writer.write_element("div", &attributes, |writer| writer.write_blocks(body));
            });
        };
        match (&embed.content, &embed.target) {
            (EmbedContent::Note { path, body }, _) => {
                write_titled(
                    self,
                    format!(r#" class="embed-body card-scroll" data-from="{}""#, escape_attribute(path)),
                    body,
                );
            }
            (EmbedContent::File { path }, _) if FileKind::from_path(path) == FileKind::Canvas => {
                write_titled(self, format!(r#" data-canvas="{}""#, escape_attribute(path)), &[]);
            }
            (EmbedContent::File { path }, _) if FileKind::from_path(path) == FileKind::Image => {
                self.write_image(path, embed)
            }
            (_, Target::Url(url)) => self.write_image(url, embed),
            (content, _) => self.write_element("p", "", |writer| {
                write_link(writer);
                if let EmbedContent::Unavailable(reason) = content
                    && *reason != Unavailable::NotShared
                {
                    _ = write!(writer.html, r#" <span class="embed-error">{reason}</span>"#);
                }
            }),
        }
    }

    fn write_image(&mut self, source: &str, embed: &Embed) {
        let width = embed.width.map(|width| format!(r#" data-width="{width}""#)).unwrap_or_default();
        let resolved = if matches!(embed.content, EmbedContent::File { .. }) { " data-resolved" } else { "" };
        self.write_text_element(
            "span",
            &format!(r#" class="embed" data-image="{}"{width}{resolved}"#, escape_attribute(source)),
            &embed.label,
        );
    }

    fn write_inline(&mut self, inline: &Inline) {
        for (index, (range, marks)) in inline.spans().enumerate().filter(|(_, (_, marks))| !marks.padding) {
            let link = match inline.get_annotation(index) {
                Some(Annotation::Link(target)) => Some(format_link(target)),
                _ => None,
            };
            let color = marks.color.map(|color| format!(r#" data-color="{}""#, format_hex(color)));
            let elements = [
                ("a", link.as_deref()),
                ("span", color.as_deref()),
                ("span", marks.tag.then_some(r#" class="tag""#)),
                ("mark", marks.highlight.then_some("")),
                ("strong", marks.bold.then_some("")),
                ("em", marks.italic.then_some("")),
                ("s", marks.strike.then_some("")),
                ("u", marks.underline.then_some("")),
                ("sub", (marks.script == Some(Script::Subscript)).then_some("")),
                ("sup", (marks.script == Some(Script::Superscript)).then_some("")),
                ("code", marks.code.then_some("")),
            ];
            let elements = elements.iter().filter_map(|(name, attributes)| Some((name, (*attributes)?)));
            elements.clone().for_each(|(name, attributes)| _ = write!(self.html, "<{name}{attributes}>"));
            match inline.get_formula(index) {
                Some(formula) if self.write_formula(formula) => {}
                Some(formula) => self.write_text_element("span", r#" class="formula-source""#, &formula.to_source()),
                None => self.html.push_str(&escape_text(&inline.text[range]).replace('\n', "<br>")),
            }
            elements.rev().for_each(|(name, _)| _ = write!(self.html, "</{name}>"));
        }
    }
}

/// Returns the attributes of a link. A URL of any scheme but `http`, `https` and `mailto` gets none.
fn format_link(target: &Target) -> String {
    match target {
        Target::File { path, subpath } => {
            format!(r#" data-note="{}" data-subpath="{}""#, escape_attribute(path), escape_attribute(subpath))
        }
        Target::Url(url) => {
            let scheme = url.split(':').next().unwrap_or_default().to_ascii_lowercase();
            let is_safe = matches!(&*scheme, "http" | "https" | "mailto");
            if is_safe { format!(r#" href="{0}" title="{0}""#, escape_attribute(url)) } else { String::new() }
        }
    }
}

fn format_direction(blocks: &[Block]) -> &'static str {
    if is_right_to_left(blocks) { r#" dir="rtl""# } else { r#" dir="ltr""# }
}

fn format_align(align: Align) -> &'static str {
    match align {
        Align::Start => "",
        Align::Center => r#" data-align="center""#,
        Align::Right => r#" data-align="right""#,
    }
}

/// Returns an image for each theme. The style sheet displays the one that matches the page.
fn format_diagram(diagram: &Diagram) -> Option<String> {
    let mut html = String::from(r#"<div class="diagram">"#);
    for (theme, scheme) in [(Theme::Light, "light"), (Theme::Dark, "dark")] {
        let svg =
            render::render_svg(&diagram.canvas, &render::Options { theme, is_transparent: true, ..Default::default() })
                .ok()?;
        _ = write!(
            html,
            r#"<img class="{scheme}" alt="Mermaid diagram" width="{:.0}" height="{:.0}" src="data:image/svg+xml;base64,{}">"#,
            diagram.width,
            diagram.height,
            STANDARD.encode(svg.content)
        );
    }
    Some(html + "</div>")
}
