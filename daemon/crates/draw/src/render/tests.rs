use super::*;
use crate::style::{self, Rgb};
use canvas::{BackgroundStyle, Content, Document, Edge, Node};
use resvg::tiny_skia::{Color, Pixmap, Transform};
use resvg::usvg::{self, roxmltree};
use std::cell::RefCell;

const LIMITS: Limits = Limits { max_side: 2000, max_bytes: usize::MAX };
const BACKGROUND: Rgb = [248, 248, 250];
const RED: Rgb = [255, 0, 0];
const BLUE: Rgb = [0, 0, 255];

fn render_svg(canvas: &Canvas, options: &Options) -> Result<String, RenderError> {
    super::render_svg(canvas, options).map(|rendering| rendering.content)
}

fn render_png(canvas: &Canvas, options: &Options, limits: Limits) -> Result<Png, RenderError> {
    super::render_png(canvas, options, limits).map(|rendering| rendering.content)
}

/// A vault in which every link is an exact path.
pub(super) struct TestVault<F>(pub F);

impl<F: Fn(&str) -> Vec<u8>> notes::Vault for TestVault<F> {
    fn resolve_link(&self, link_path: &str, _: &str) -> Result<String, notes::Unavailable> {
        Ok(link_path.to_owned())
    }

    fn read_file(&self, path: &str) -> Result<Vec<u8>, notes::Unavailable> {
        Ok(self.0(path))
    }
}

fn create_canvas(node: Node) -> Canvas {
    Canvas::default().with_node(node)
}

/// Returns the content of each `<text>` element.
fn extract_text_lines(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    document.descendants().filter(|node| node.has_tag_name("text")).map(|node| node.text().unwrap().into()).collect()
}

/// Returns the colour at (`x`, `y`) in the PNG and in the SVG of a canvas whose top left corner is the origin.
fn sample_colors(canvas: &Canvas, options: &Options, x: f64, y: f64) -> [Rgb; 2] {
    let output = render_png(canvas, options, LIMITS).unwrap();
    let mut from_svg = Pixmap::new(output.width, output.height).unwrap();
    let tree = usvg::Tree::from_str(&render_svg(canvas, options).unwrap(), &usvg::Options::default()).unwrap();
    resvg::render(&tree, Transform::from_scale(output.scale as f32, output.scale as f32), &mut from_svg.as_mut());
    [Pixmap::decode_png(&output.bytes).unwrap(), from_svg].map(|pixels| {
        let pixel = pixels.pixel(((x + 40.0) * output.scale) as u32, ((y + 40.0) * output.scale) as u32).unwrap();
        [pixel.red(), pixel.green(), pixel.blue()]
    })
}

fn create_red_png() -> Vec<u8> {
    let mut pixels = Pixmap::new(20, 10).unwrap();
    pixels.fill(Color::from_rgba8(255, 0, 0, 255));
    pixels.encode_png().unwrap()
}

fn create_svg(content: &str) -> Vec<u8> {
    format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="100" height="100">{content}</svg>"#).into()
}

#[test]
fn png_and_svg_use_node_edge_and_theme_colors() {
    let canvas = create_canvas(Node::text("a", "").sized(100, 100).colored("#ff0000"))
        .with_node(Node::text("b", "").at(300, 0).sized(100, 100))
        .with_edge(Edge::new("e", "a", "b").colored("0,0,255"));
    let light = Options::default();
    assert_eq!(sample_colors(&canvas, &light, 0.0, 50.0), [RED; 2]);
    assert_eq!(sample_colors(&canvas, &light, 200.0, 50.0), [BLUE; 2]);
    assert_eq!(sample_colors(&canvas, &light, 290.0, 53.0), [BLUE; 2], "an arrowhead");
    assert_eq!(sample_colors(&canvas, &light, 110.0, 53.0), [BACKGROUND; 2], "none at the start");
    assert_eq!(sample_colors(&canvas, &Options { theme: Theme::Dark, ..light }, 350.0, 50.0), [[33, 33, 39]; 2]);
}

#[test]
fn diamond_does_not_fill_its_corners() {
    let mut node = Node::text("a", "").sized(200, 100);
    style::set_attribute(&mut node.extra, "shape", "diamond");
    assert_eq!(sample_colors(&create_canvas(node.clone()), &Options::default(), 20.0, 15.0), [BACKGROUND; 2]);
    assert_eq!(sample_colors(&create_canvas(node), &Options::default(), 100.0, 50.0), [[255; 3]; 2]);
}

#[test]
fn svg_escapes_markup_in_text() {
    let markup = "<script>a</script> ]]> \"&\0\u{1}\u{b}\u{ffff}'";
    let canvas = create_canvas(Node::text(markup, markup).sized(600, 60).colored("\"/><script/>"))
        .with_node(Node::group("g", markup).at(0, 200).sized(600, 60))
        .with_node(Node::file("f", markup.replace('/', "")).at(0, 400).sized(600, 60))
        .with_edge(Edge::new("e", markup, "g").labelled("<a>\u{8}&amp;"));
    let expected = "<script>a</script> ]]> \"&'";
    let output = render_svg(&canvas, &Options::default()).unwrap();
    assert_eq!(extract_text_lines(&output), [expected, expected, &expected.replace('/', ""), "<a>&amp;"]);
    assert!(!output.contains("<script"));
}

#[test]
fn markdown_is_wrapped_and_overflow_is_omitted() {
    let card = Node::text("a", "# Title\nsome **bold** words\n\n1. one\n\nthe last line").sized(300, 140);
    let output = render_svg(&create_canvas(card), &Options::default()).unwrap();
    assert_eq!(extract_text_lines(&output), ["Title", "some ", "bold", " words", "1.", "one"]);
    assert!(output.contains(r#"font-size="26" font-weight="600" textLength="#));
}

#[test]
fn ids_select_the_frame() {
    let canvas = create_canvas(Node::text("near", "Near")).with_node(Node::text("far", "Far").at(5000, 0));
    let ids = ["far".to_owned()];
    let output = render_png(&canvas, &Options { ids: &ids, ..Options::default() }, LIMITS).unwrap();
    assert_eq!((output.width, output.height, output.node_indices), (660, 280, vec![1]));
    let ids = ["nope".to_owned()];
    assert_eq!(
        render_svg(&canvas, &Options { ids: &ids, ..Options::default() }),
        Err(RenderError::UnknownId("nope".into()))
    );
}

#[test]
fn attachments_are_drawn_only_with_a_vault() {
    let requested_paths = RefCell::new(Vec::new());
    let files = TestVault(|name: &str| {
        requested_paths.borrow_mut().push(name.to_owned());
        if name == "a.png" { create_red_png() } else { b"---\nk: v\n---\n# One\nfirst\n# Two\nsecond".to_vec() }
    });
    let note = Content::File { file: "n/Note.md".into(), subpath: Some("#Two".into()) };
    let background = Some("a.png".into());
    let group = Content::Group { label: None, background, background_style: Some(BackgroundStyle::Repeat) };
    let canvas = create_canvas(Node::file("image", "a.png").sized(200, 100))
        .with_node(Node::new("note", note).at(0, 200))
        .with_node(Node::new("group", group).at(500, 0).sized(100, 100))
        .with_node(Node::text("remote", "![web](https://example.com/b.png)").at(500, 200))
        .with_node(Node::file("other", "secret.txt").at(500, 400).sized(200, 50));
    let shared = Options { vault: Some(&files), ..Options::default() };
    assert_eq!(
        extract_text_lines(&render_svg(&canvas, &shared).unwrap()),
        ["Note > Two", "Two", "second", "web", "secret.txt"]
    );
    assert_eq!(*requested_paths.borrow(), ["a.png", "n/Note.md"]);
    assert_eq!(sample_colors(&canvas, &shared, 100.0, 50.0), [RED; 2]);
    assert_eq!(sample_colors(&canvas, &shared, 570.0, 75.0), [RED; 2]);
    assert_eq!(
        extract_text_lines(&render_svg(&canvas, &Options::default()).unwrap()),
        ["a.png", "Note > Two", "n", "web", "secret.txt"]
    );
}

#[test]
fn svg_attachment_cannot_read_files_or_embed_scripts() {
    let secret = std::env::temp_dir().join(format!("canvasd-secret-{}.png", std::process::id()));
    std::fs::write(&secret, create_red_png()).unwrap();
    let content = format!(
        r##"<rect width="100" height="100" fill="#00f"/><image href="{}" width="100" height="100"/><script>x</script>"##,
        secret.display()
    );
    let files = TestVault(|_: &str| create_svg(&content));
    let canvas = create_canvas(Node::file("a", "a.svg").sized(100, 100));
    let colors = sample_colors(&canvas, &Options { vault: Some(&files), ..Options::default() }, 50.0, 50.0);
    let embedded = image::Image::decode(create_svg(&content)).unwrap().to_sanitized_svg();
    std::fs::remove_file(secret).unwrap();
    assert_eq!(colors, [BLUE; 2]);
    assert!(!embedded.contains("script") && !embedded.contains("<image"));
}

#[test]
fn oversized_and_corrupt_images_become_placeholders() {
    let mut oversized_png = create_red_png();
    oversized_png[16..24].copy_from_slice(&[0, 1, 0, 0, 0, 1, 0, 0]);
    let pattern = r#"<pattern id="p" width="90000" height="90000" patternUnits="userSpaceOnUse"><rect width="9" height="9"/></pattern><rect width="9" height="9" fill="url(#p)"/>"#;
    let layers = r#"<g opacity=".9"><rect width="99" height="99"/>"#.repeat(40) + &"</g>".repeat(40);
    for bytes in [oversized_png, create_svg(pattern), create_svg(&layers), b"not an image".to_vec(), Vec::new()] {
        let files = TestVault(|_: &str| bytes.clone());
        let options = Options { vault: Some(&files), ..Options::default() };
        assert_eq!(
            extract_text_lines(&render_svg(&create_canvas(Node::file("a", "a.png")), &options).unwrap()),
            ["a.png"]
        );
    }
}

#[test]
fn extreme_coordinates_are_scaled_or_rejected() {
    let wide = create_canvas(Node::text("a", "A")).with_node(Node::group("b", "B").at(1e12, -1e9).sized(1e9, 1e9));
    let wide = wide.with_edge(Edge::new("e", "a", "b")).with_node(Node::text("flat", "x").sized(-5, 0));
    let output = render_png(&wide, &Options::default(), LIMITS).unwrap();
    assert_eq!((output.width, output.height), (2000, 2));
    let ids = ["a".to_owned()];
    assert!(render_png(&wide, &Options { ids: &ids, ..Options::default() }, LIMITS).is_ok());
    let error = render_svg(&create_canvas(Node::text("far", "").at(1e300, 0)), &Options::default()).unwrap_err();
    assert!(error.to_string().contains("\"far\""));
    let overlapping = Canvas { nodes: vec![Node::text("a", "").sized(5000, 5000); 2000], edges: Vec::new() };
    assert!(matches!(render_png(&overlapping, &Options::default(), LIMITS), Err(RenderError::TooLarge(_))));
    assert_eq!(extract_text_lines(&render_svg(&Canvas::default(), &Options::default()).unwrap()).len(), 0);
}

#[test]
fn png_is_scaled_down_to_max_bytes() {
    let canvas = create_canvas(Node::text("a", "The quick brown fox. ".repeat(20)).sized(400, 300));
    let output = render_png(&canvas, &Options::default(), Limits { max_side: 600, max_bytes: 8_000 }).unwrap();
    assert!(output.bytes.len() <= 8_000 && output.width < 600);
}

#[test]
fn missing_glyphs_are_reported_with_a_font() {
    let collect_warnings = |text: &str| {
        super::render_png(&create_canvas(Node::text("a", text)), &Options::default(), LIMITS).unwrap().warnings.pop()
    };
    assert_eq!(collect_warnings("Plain, Київ"), None);
    assert!(
        collect_warnings("\u{3fffd}")
            .unwrap()
            .contains("Noto Sans CJK (Debian: fonts-noto-cjk) for \u{3fffd} (U+3FFFD)")
    );
}

#[test]
fn cancellation_stops_rendering() {
    let control = Control { cancelled: Some(&|| true), progress: None };
    assert_eq!(
        render_svg(&create_canvas(Node::text("a", "")), &Options { control, ..Options::default() }),
        Err(RenderError::Cancelled)
    );
}

#[test]
fn fuzzed_text_and_geometry_are_sized_rendered_and_converted() {
    let parts: Vec<&str> = "\n¦\n\n¦ ¦\t¦\r¦- ¦1. ¦- [ ] ¦> ¦[!tip]¦# ¦```¦`¦**¦_¦==¦%%¦|¦|-|-|¦---¦[[¦]]¦![¦](¦)¦#a¦<b>¦</b>¦<br>¦<¦&¦\
        word¦é¦\u{301}¦字¦שלום¦عربي¦👩\u{200d}💻¦\u{200d}¦\u{202e}¦\u{a0}¦\u{3000}¦\u{c}¦\0¦\"¦\\¦[a]: b¦[a]¦-->¦end¦http://a"
        .split('¦')
        .collect();
    let numbers = [-1e13, -50.0, 0.0, 0.01, 1.0, 30.0, 60.0, 250.0, 400.0, 1e5, 1e13];
    let styles = [("shape", "database"), ("shape", "parallelogram"), ("border", "dotted"), ("textAlign", "right")];
    let lines = [("path", "dotted"), ("pathfindingMethod", "square"), ("pathfindingMethod", "direct")];
    let rounds = std::env::var("CANVASD_FUZZ_ROUNDS").map_or(150, |rounds| rounds.parse().unwrap());
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let text: String = (0..random.usize(1..30)).map(|_| *random.choice(&parts).unwrap()).collect();
        let mut canvas = create_canvas(Node::text("a", &text));
        (canvas.nodes[0].rect.width, canvas.nodes[0].rect.height) = crate::size::fit_node(&canvas.nodes[0], None, None);
        assert_eq!(crate::size::compute_required_height(&canvas.nodes[0]), None, "{text:?}");
        for mut node in [Node::text("b", &text), Node::group("c", &text), Node::file("d", &text)] {
            let [x, y, width, height] = [(); 4].map(|()| random.choice(numbers).unwrap());
            let (style, line) = (random.choice(styles).unwrap(), random.choice(lines).unwrap());
            let mut edge = Edge::new("e", "a", &node.id).labelled(&text);
            style::set_attribute(&mut node.extra, style.0, style.1);
            style::set_attribute(&mut edge.extra, line.0, line.1);
            canvas = canvas.with_node(node.at(x, y).sized(width, height)).with_edge(edge);
        }
        let ids = ["a".to_owned()];
        let options = Options { ids: &ids[..seed as usize % 2], ..Options::default() };
        let output = render_svg(&canvas, &options).unwrap();
        assert!(roxmltree::Document::parse(&output).is_ok() && !output.contains("NaN"), "{text:?}");
        assert!(render_png(&canvas, &options, Limits { max_side: 200, ..LIMITS }).is_ok(), "{text:?}");
        let chart = crate::convert::to_mermaid(&canvas).text;
        let import = crate::convert::import_source(&chart, &Default::default());
        assert_eq!(import.map(|import| import.draft.requests.len()), Ok(4), "{chart}");
        assert!(crate::convert::to_markdown("x", &canvas).text.contains("\n## Connections\n"));
    }
}

#[test]
#[ignore = "requires CANVASD_CORPUS"]
fn every_corpus_file_renders_and_converts() {
    let corpus = std::env::var_os("CANVASD_CORPUS").expect("CANVASD_CORPUS names a directory of canvases");
    let (mut paths, mut count) = (vec![std::path::PathBuf::from(corpus)], 0);
    while let Some(path) = paths.pop() {
        paths.extend(std::fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()));
        if path.extension().is_none_or(|extension| extension != "canvas") {
            continue;
        }
        let Ok(document) = Document::parse(std::fs::read_to_string(&path).unwrap()) else { continue };
        let (canvas, name) = (document.canvas(), path.display());
        roxmltree::Document::parse(&render_svg(&canvas, &Options::default()).unwrap()).unwrap();
        Pixmap::decode_png(
            &render_png(&canvas, &Options::default(), Limits { max_side: 400, ..LIMITS }).unwrap().bytes,
        )
        .unwrap();
        if !canvas.nodes.is_empty() {
            let imported =
                crate::convert::import_source(&crate::convert::to_mermaid(&canvas).text, &Default::default());
            let imported = imported.unwrap_or_else(|error| panic!("{name}: {error}")).draft.canvas;
            let edges = crate::convert::resolve_edges(&canvas).count();
            assert_eq!((imported.nodes.len(), imported.edges.len()), (canvas.nodes.len(), edges), "{name}");
        }
        let markdown = crate::convert::to_markdown("name", &canvas).text;
        for node in canvas.nodes.iter().filter(|node| matches!(node.content, Content::Text { .. })) {
            let text = crate::convert::get_node_text(node);
            let lost = text.split(|character: char| !character.is_alphanumeric()).find(|word| !markdown.contains(word));
            assert_eq!(lost, None, "{name}");
        }
        count += 1;
    }
    assert!(count > 0);
}
