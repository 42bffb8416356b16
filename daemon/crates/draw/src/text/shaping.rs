//! Shaping, bidirectional text and line breaking. System fonts are loaded when a character first needs one.

use super::display_item::create_rect;
use super::estimate::Extent;
use super::fonts::{EMBEDDED_FONTS, Face};
use super::positioned_glyph::{PositionedGlyph, position_glyphs};
use super::style::LineBox;
use super::{
    Align, ColorRole, DisplayItem, FormulaPlacement, Inline, Marks, TextStyle, TypesetFormula, typeset_formula,
};
use foldhash::{HashMap, HashSet};
use notes::{Annotation, OBJECT_REPLACEMENT, Script, Target};
use parley::fontique::{Blob, Collection, CollectionOptions, FontInfoOverride, SourceCache};
use parley::{
    Alignment, AlignmentOptions, CHROMIUM_LINE_BREAK_OVERRIDE, FontContext, FontData, FontFamily, FontFamilyName,
    FontStyle, FontWeight, GenericFamily, GlyphRun, InlineBox, InlineBoxKind, Language, Layout, LayoutContext, Line,
    OverflowWrap, PositionedLayoutItem, VerticalAlign, WhiteSpaceCollapse,
};
use std::borrow::Cow;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

/// Each span is one parley style, and parley panics beyond 65,535 styles.
pub(super) const MAX_SPAN_COUNT: usize = 30_000;

/// Text of one style and direction on one line.
#[derive(Debug, Clone)]
pub(crate) struct Run {
    pub text: String,
    pub x: f32,
    pub baseline: f32,
    pub width: f32,
    pub size: f32,
    pub marks: Marks,
    pub color_role: ColorRole,
    pub right_to_left: bool,
    /// The destination, if the text is a link to a URL.
    pub url: Option<String>,
    pub glyphs: Vec<Glyphs>,
    /// The characters that no font has.
    pub missing: Vec<char>,
}

/// Glyphs of one font.
#[derive(Debug, Clone)]
pub(crate) struct Glyphs {
    pub font: FontData,
    /// The normalized coordinate on each axis of a variable font.
    pub axes: Vec<i16>,
    /// Whether bold or italic must be synthesized because the font lacks it.
    pub embolden: bool,
    pub slant: bool,
    pub text: String,
    pub positions: Vec<PositionedGlyph>,
}

/// A paragraph that is broken into lines. Each brush and each inline box id is the index of a span.
pub(super) struct ShapedParagraph<'a> {
    layout: Layout<usize>,
    inline: &'a Inline,
    style: TextStyle,
    /// Each formula and its pixels per em, by span index.
    formulas: HashMap<usize, (Arc<TypesetFormula>, f32)>,
}

// The names are private so that an installed font of the same name cannot change any measurement.
const TEXT_FAMILY: &str = "canvasd text";
const MONO_FAMILY: &str = "canvasd mono";

/// One instance serves the process, because enumerating system fonts is slow. It is locked for one paragraph at a time.
static CONTEXTS: LazyLock<Mutex<(FontContext, LayoutContext<usize>)>> = LazyLock::new(|| {
    let mut collection = Collection::new(CollectionOptions { shared: false, system_fonts: false });
    for (index, data) in EMBEDDED_FONTS.iter().enumerate() {
        let family_name = Some(if index == Face::Mono as usize { MONO_FAMILY } else { TEXT_FAMILY });
        collection
            .register_fonts(Blob::new(Arc::new(*data)), Some(FontInfoOverride { family_name, ..Default::default() }));
    }
    Mutex::new((FontContext { collection, source_cache: SourceCache::default() }, LayoutContext::new()))
});

/// Chinese, Japanese and Korean fonts draw their shared characters differently.
fn detect_han_locale(text: &str) -> Option<Language> {
    let contains_any = |range: std::ops::RangeInclusive<char>| text.chars().any(|character| range.contains(&character));
    if text.is_ascii() || !contains_any('\u{3000}'..='\u{9fff}') {
        return None;
    }
    let tag = if contains_any('\u{3041}'..='\u{30ff}') {
        "ja"
    } else if contains_any('\u{ac00}'..='\u{d7af}') {
        "ko"
    } else {
        "zh-CN"
    };
    Language::parse(tag).ok()
}

impl<'a> ShapedParagraph<'a> {
    /// `inline` has at most [`MAX_SPAN_COUNT`] spans.
    pub fn new(inline: &'a Inline, style: TextStyle, max_width: f32) -> Self {
        let formulas = inline.spans().enumerate().filter_map(|(index, (_, marks))| {
            let formula = typeset_formula(inline.get_formula(index)?)?;
            let size = formula.get_size(style.resolve_span(marks).1, max_width);
            Some((index, (formula, size)))
        });
        let mut paragraph = Self { layout: Layout::new(), inline, style, formulas: formulas.collect() };
        let advances = Face::Regular.get_advances();
        let is_embedded = |character| character == OBJECT_REPLACEMENT || advances.get(character).is_some();
        let needs_system_fonts = !inline.text.chars().all(is_embedded);
        paragraph.shape(max_width, needs_system_fonts, &HashSet::default());
        if needs_system_fonts {
            let runs = paragraph.layout.lines().flat_map(|line| line.items()).filter_map(to_glyph_run);
            let incomplete_runs = runs.filter(|run| run.glyphs().any(|glyph| glyph.id == 0));
            let incomplete_spans: HashSet<usize> = incomplete_runs.map(|run| run.style().brush).collect();
            if !incomplete_spans.is_empty() {
                paragraph.shape(max_width, true, &incomplete_spans);
            }
        }
        paragraph
    }

    /// The spans in `incomplete_spans` fall back to every installed font, not only to their script's default.
    fn shape(&mut self, max_width: f32, needs_system_fonts: bool, incomplete_spans: &HashSet<usize>) {
        let (font_context, layout_context) = &mut *CONTEXTS.lock().unwrap_or_else(PoisonError::into_inner);
        if needs_system_fonts {
            font_context.collection.load_system_fonts();
        }
        let to_family_name = |name| FontFamilyName::Named(Cow::Borrowed(name));
        // Without an explicit family, fontconfig selects a Rashi script for Hebrew.
        let families = [
            to_family_name(MONO_FAMILY),
            to_family_name(TEXT_FAMILY),
            to_family_name("Noto Sans Hebrew"),
            GenericFamily::SansSerif.into(),
        ];
        let locale = detect_han_locale(&self.inline.text);
        let mut builder = layout_context.style_run_builder(font_context, &self.inline.text, 1.0, false);
        builder.set_line_break_override(Some(CHROMIUM_LINE_BREAK_OVERRIDE));
        for (index, (range, marks)) in self.inline.spans().enumerate() {
            let (marks, font_size) = self.style.resolve_span(marks);
            let first_family = usize::from(Face::for_marks(marks) != Face::Mono);
            let last_family = if incomplete_spans.contains(&index) { 3 } else { 2 };
            let style_index = builder.push_style(parley::TextStyle {
                font_family: FontFamily::List(Cow::Borrowed(&families[first_family..=last_family])),
                font_size,
                font_weight: if marks.bold { FontWeight::SEMI_BOLD } else { FontWeight::NORMAL },
                font_style: if marks.italic { FontStyle::Italic } else { FontStyle::Normal },
                locale,
                brush: index,
                overflow_wrap: OverflowWrap::BreakWord,
                white_space_collapse: WhiteSpaceCollapse::Preserve,
                ..parley::TextStyle::default()
            });
            if let Some((formula, size)) = self.formulas.get(&index) {
                builder.push_inline_box(InlineBox {
                    id: index as u64,
                    kind: InlineBoxKind::InFlow,
                    index: range.start,
                    width: formula.width * size,
                    height: formula.height() * size,
                    baseline: Some(formula.ascent * size),
                    vertical_align: VerticalAlign::BASELINE,
                });
            }
            builder.push_style_run(style_index, range);
        }
        self.layout = builder.build(&self.inline.text);
        let alignment = match self.style.align {
            Align::Start => Alignment::Start,
            Align::Center => Alignment::Center,
            Align::Right => Alignment::Right,
        };
        self.layout.set_alignment(alignment, AlignmentOptions::default());
        self.layout.break_all_lines(Some(max_width).filter(|width| width.is_finite()));
    }

    fn get_line_box(&self, line: &Line<usize>) -> LineBox {
        let items = (!self.formulas.is_empty()).then(|| line.items()).into_iter().flatten();
        items.fold(self.style.get_line_box(), |line_box, item| match item {
            PositionedLayoutItem::InlineBox(inline_box) => {
                let (formula, size) = &self.formulas[&(inline_box.id as usize)];
                line_box.union(formula.get_line_box(*size))
            }
            PositionedLayoutItem::GlyphRun(_) => line_box,
        })
    }

    pub fn get_extent(&self) -> Extent {
        let height: f32 = self.layout.lines().map(|line| self.get_line_box(&line).height()).sum();
        let min_width = self.layout.calculate_content_widths().min;
        Extent { width: self.layout.width(), height: height.max(self.style.line_height), min_width }
    }

    /// Returns the items of the lines that start above `bottom`, for a paragraph whose top left corner is `x`, `y`.
    pub fn to_display_items(&self, x: f32, mut y: f32, bottom: f32) -> Vec<DisplayItem> {
        let mut items = Vec::new();
        for line in self.layout.lines() {
            if y > bottom {
                break;
            }
            let line_box = self.get_line_box(&line);
            let baseline = y + line_box.ascent;
            y += line_box.height();
            let mut previous_key = None;
            for item in line.items() {
                match item {
                    PositionedLayoutItem::InlineBox(inline_box) => {
                        let span_index = inline_box.id as usize;
                        let (formula, size) = self.formulas[&span_index].clone();
                        let rect = create_rect(
                            x + inline_box.x,
                            baseline - formula.ascent * size,
                            inline_box.width,
                            inline_box.height,
                        );
                        let (marks, color_role) = (self.inline.get_span(span_index).1, self.style.color_role);
                        items.push(DisplayItem::Formula(FormulaPlacement { formula, rect, size, marks, color_role }));
                        previous_key = None;
                    }
                    PositionedLayoutItem::GlyphRun(glyph_run) => {
                        let key = (glyph_run.style().brush, glyph_run.run().is_rtl());
                        let is_new_run = previous_key.replace(key) != Some(key);
                        items.extend(
                            is_new_run.then(|| {
                                DisplayItem::Text(create_run(self.inline, self.style, key.0, key.1, baseline))
                            }),
                        );
                        if let Some(DisplayItem::Text(run)) = items.last_mut() {
                            self.extend_run(run, &glyph_run, &line, x);
                        }
                    }
                }
            }
        }
        items
    }

    /// Appends `glyph_run`, which is the next part of `run` in visual order.
    fn extend_run(&self, run: &mut Run, glyph_run: &GlyphRun<usize>, line: &Line<usize>, paragraph_x: f32) {
        let font_run = glyph_run.run();
        let (span_range, font_range) = (self.inline.get_span(glyph_run.style().brush).0, font_run.text_range());
        let range = span_range.start.max(font_range.start)..span_range.end.min(font_range.end);
        let (mut left, mut width) = (paragraph_x + glyph_run.offset(), glyph_run.advance());
        let mut text = self.inline.text.get(range.clone()).unwrap_or_default().trim_end_matches('\n');
        if range.start + text.len() + 1 >= line.text_range().end && text.ends_with(' ') {
            let hanging_width = line.metrics().hanging_advance.min(width);
            (text, width) = (text.trim_end_matches(' '), width - hanging_width);
            left += if run.right_to_left { hanging_width } else { 0.0 };
        }
        if run.glyphs.is_empty() {
            run.x = left;
        }
        run.width = left + width - run.x;
        run.text.insert_str(if run.right_to_left { 0 } else { run.text.len() }, text);

        let positions = position_glyphs(glyph_run, range.clone(), paragraph_x + glyph_run.offset() - run.x);
        if positions.iter().any(|glyph| glyph.id == 0) {
            let clusters = font_run.clusters().filter(|cluster| cluster.glyphs().any(|glyph| glyph.id == 0));
            run.missing
                .extend(clusters.filter_map(|cluster| self.inline.text.get(cluster.text_range())?.chars().next()));
        }
        run.glyphs.push(Glyphs {
            font: font_run.font().clone(),
            axes: font_run.normalized_coords().iter().map(|coordinate| coordinate.to_bits()).collect(),
            embolden: font_run.synthesis().embolden(),
            slant: font_run.synthesis().skew().is_some(),
            text: self.inline.text.get(range).unwrap_or_default().to_owned(),
            positions,
        });
    }
}

fn to_glyph_run(item: PositionedLayoutItem<'_, usize>) -> Option<GlyphRun<'_, usize>> {
    if let PositionedLayoutItem::GlyphRun(run) = item { Some(run) } else { None }
}

/// Returns an empty run with the style of the span at `span_index`.
pub(super) fn create_run(
    inline: &Inline,
    style: TextStyle,
    span_index: usize,
    right_to_left: bool,
    baseline: f32,
) -> Run {
    let (marks, size) = style.resolve_span(inline.get_span(span_index).1);
    let baseline_shift = match marks.script {
        Some(Script::Superscript) => -style.size / 3.0,
        Some(Script::Subscript) => style.size / 5.0,
        None => 0.0,
    };
    Run {
        text: String::new(),
        x: 0.0,
        baseline: baseline + baseline_shift,
        width: 0.0,
        size,
        marks,
        color_role: marks.token.map_or(style.color_role, ColorRole::for_token),
        right_to_left,
        url: match inline.get_annotation(span_index) {
            Some(Annotation::Link(Target::Url(url))) => Some(url.clone()),
            _ => None,
        },
        glyphs: Vec::new(),
        missing: Vec::new(),
    }
}
