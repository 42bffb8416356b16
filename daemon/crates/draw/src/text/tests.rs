use super::*;
use crate::render::{Limits, Options, render_png, render_svg};
use crate::size;
use canvas::{Canvas, Node};
use notes::{Fold, Formula, Marker};
use serde_json::Value;

/// Collects the visible paragraphs of `blocks` and the kind of each block, as the fixture names them.
fn collect_content(blocks: &[Block], inlines: &mut Vec<Inline>, kinds: &mut Vec<&str>) {
    let to_inline = |text: &str| Inline::verbatim(text, Marks::default());
    for block in blocks {
        let (kind, inline) = match block {
            Block::Paragraph(inline) => (None, Some(inline.clone())),
            Block::Heading(_, inline) => (Some("heading"), Some(inline.clone())),
            Block::Code { text, .. } => (Some("code"), Some(to_inline(text))),
            Block::Formula(formula) => (Some("formula"), Some(to_inline(&formula.to_source()))),
            Block::Embed(embed) => (Some("image"), Some(to_inline(&embed.label))),
            Block::Callout { title, .. } => (Some("callout"), Some(title.clone())),
            Block::Rule => (Some("rule"), None),
            Block::Quote(_) => (Some("quote"), None),
            Block::Table(_) => (Some("table"), None),
            Block::List(_) | Block::Aligned(..) => (None, None),
        };
        kinds.extend(kind);
        inlines.extend(inline);
        match block {
            Block::Callout { fold: Fold::Collapsed, .. } => {}
            Block::List(items) => {
                for (marker, body) in items {
                    let kind = if matches!(marker, Marker::Task { .. }) { "task" } else { "item" };
                    kinds.push(if marker.is_completed() { "done" } else { kind });
                    collect_content(body, inlines, kinds);
                }
            }
            _ => block.children().into_iter().for_each(|children| collect_content(children, inlines, kinds)),
        }
    }
}

#[test]
fn parsing_matches_the_fixture_that_the_browser_shares() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("../../../../../tests/fixtures/markdown.json")).unwrap();
    for case in cases {
        let get_expected = |key: &str| -> Vec<String> { serde_json::from_value(case[key].clone()).unwrap_or_default() };
        let (mut inlines, mut kinds) = (Vec::new(), Vec::new());
        collect_content(&parse(case["markdown"].as_str().unwrap()), &mut inlines, &mut kinds);
        assert_eq!(kinds, get_expected("blocks"), "{}", case["name"]);
        let text = inlines.iter().map(Inline::to_plain_text).collect::<Vec<_>>().join("\n");
        assert_eq!(text.lines().collect::<Vec<_>>(), get_expected("lines"), "{}", case["name"]);

        let assert_marked = |key: &str, has_mark: fn(Marks) -> bool| {
            let spans =
                inlines.iter().flat_map(|inline| inline.spans().map(|(range, marks)| (&inline.text[range], marks)));
            let actual: Vec<&str> =
                spans.filter(|&(_, marks)| !marks.padding && has_mark(marks)).map(|(text, _)| text).collect();
            assert!(case[key].is_null() || actual == get_expected(key), "{key} of {} is {actual:?}", case["name"]);
        };
        assert_marked("bold", |marks| marks.bold);
        assert_marked("links", |marks| marks.link);
        assert_marked("tags", |marks| marks.tag);
        assert_marked("highlights", |marks| marks.highlight);
    }
}

#[test]
fn the_estimate_is_close_to_shaping_and_not_below_it() {
    let blocks =
        parse(r"The **quick** brown fox, _Київ_ and `code()` jump over $\dfrac{a}{b}$ a well-known dog. AVATAR To.");
    let (mut estimated, mut shaped) = (TextLayout::default(), TextLayout::for_drawing());
    let height = estimated.layout_column(&blocks, TextStyle::BODY, 2000.0);
    assert!(height > 30.0);
    assert_eq!(height, shaped.layout_column(&blocks, TextStyle::BODY, 2000.0));
    assert!((1.0..1.03).contains(&(estimated.width / shaped.width)), "{} against {}", estimated.width, shaped.width);
}

#[test]
fn a_paragraph_with_more_spans_than_the_shaper_has_styles_is_drawn() {
    // The Hebrew letter forces shaping for measurement too.
    for text in ["#a ".repeat(16_400), "א ".to_owned() + &"#a ".repeat(16_400)] {
        let node = Node::text("a", text);
        assert!(size::fit_node(&node, None, None).1 > 10_000.0);
        let canvas = Canvas::default().with_node(node);
        assert!(render_svg(&canvas, &Options::default()).unwrap().content.contains(">#a<"));
        assert!(render_png(&canvas, &Options::default(), Limits { max_side: 500, max_bytes: usize::MAX }).is_ok());
    }
}

fn typeset(definitions: &str, tex: &str) -> Option<std::sync::Arc<TypesetFormula>> {
    typeset_formula(&Formula { tex: tex.into(), is_display: true, definitions: definitions.into() })
}

#[test]
fn formulas_in_mathjaxs_dialect_are_typeset() {
    let formulas = [
        r"\displaylines{a \\ b}",
        r"a \mspace{18mu} b \label{x} \eqref{x}",
        r"\begin{eqnarray} a &=& b \end{eqnarray}",
        r"\begin{flalign} a &= b && \end{flalign}",
        r"\begin{multline*} a \\ b \end{multline*}",
        r"\require{cancel} \cancelto{0}{x} \bbox[yellow, 5px]{y} \mbox{z}",
        r"\newcommand{\R}{x} \renewcommand\fresh[1]{#1} \DeclareMathOperator*{\argmax}{arg\,max} \fresh\R \argmax",
        r"\text{file_name & x^2 $y_1$}",
        r"\pmatrix{1 & 2 \\ 3 & 4} \begin{pmatrix} 1 \end{pmatrix}",
        r"\ce{2H2 + O2 -> 2H2O}",
        r"速度 = \frac{\text{путь}}{t}",
        r"\begin{array} \\ a & b \end{array} \begin{array}{l@{}p{1cm}|} a & \begin{matrix} b & c \end{matrix} & d \cr e \end{array}",
        r"x^\hat{a} y_\overline b z^\dots \unicode{x41} \text{50% off} \begin{split} a &= b &= c \end{split}",
        r"\mine",
    ];
    for tex in formulas {
        assert!(typeset(r"\newcommand{\mine}{m}", tex).is_some_and(|formula| !formula.to_shapes().is_empty()), "{tex}");
    }
    let measure_width = |tex| typeset("", tex).unwrap().width;
    assert_eq!(
        measure_width(r"\begin{align} a &= b \end{align}"),
        measure_width(r"\begin{align*} a &= b \end{align*}")
    );
}

#[test]
fn an_invalid_formula_shows_its_source_and_a_huge_one_is_clamped() {
    let canvas = Canvas::default().with_node(Node::text("a", r"$\frac{a_1*}$").sized(400, 100));
    assert!(render_svg(&canvas, &Options::default()).unwrap().content.contains(r">$\frac{a_1*}$<"));
    assert!(typeset("", r"\def\a{\a\a}\a").is_none());
    assert!(typeset("", &"{".repeat(5_000)).is_none());
    let (width, height) = size::fit_node(&Node::text("a", r"$$\rule{99999em}{99999em}$$"), None, None);
    assert!(width <= 800.0 && height <= 1_200.0, "{width} by {height}");
}

#[test]
fn highlighting_classifies_tokens_and_preserves_the_code() {
    let code = "def f():  # note\n    return \"é\"";
    let tokens = highlight_code("python", code);
    assert_eq!(tokens.iter().map(|(text, _)| *text).collect::<String>(), code);
    for expected in [("return", Some(notes::TokenKind::Keyword)), ("\"é\"", Some(notes::TokenKind::String))] {
        assert!(tokens.contains(&expected), "{tokens:?}");
    }
    assert_eq!(highlight_code("no-such-language", code), [(code, None)]);
}
