//! Tests of edge styles, export options, slides and PDF structure. `tests/e2e/exports.test.js` reads the PDFs.

use super::*;
use crate::style;
use canvas::{Edge, Node, Rect};
use resvg::tiny_skia::Pixmap;
use resvg::usvg::roxmltree;

const LIMITS: Limits = Limits { max_side: 2000, max_bytes: usize::MAX };

fn create_group(id: &str, x: i32, y: i32) -> Node {
    Node::group(id, id).at(x, y).sized(400, 300)
}

fn create_canvas(nodes: impl IntoIterator<Item = Node>, edges: &[(&str, &str)]) -> Canvas {
    let edges = edges.iter().map(|&(from, to)| Edge::new(format!("{from}{to}"), from, to)).collect();
    Canvas { nodes: nodes.into_iter().collect(), edges }
}

fn list_slide_ids(canvas: &Canvas) -> String {
    order_slides(canvas).into_iter().map(|index| canvas.nodes[index].id.as_str()).collect()
}

fn extract_texts(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    document.descendants().filter(|node| node.has_tag_name("text")).map(|node| node.text().unwrap().into()).collect()
}

#[test]
fn slides_follow_edges_and_otherwise_reading_order() {
    // "a" is slightly lower than "b" but in the same row, and "n" is nested in it.
    let groups = [
        create_group("d", 500, 400),
        create_group("b", 500, 0),
        create_group("c", 0, 400),
        create_group("a", 0, 30),
        create_group("n", 10, 40).sized(300, 100),
    ];
    let members = [Node::text("inA", "").at(20, 200), Node::text("inD", "").at(520, 420)];
    let compute_slide_order =
        |edges: &[(&str, &str)]| list_slide_ids(&create_canvas(groups.iter().chain(&members).cloned(), edges));
    assert_eq!(compute_slide_order(&[]), "abcd");
    assert_eq!(compute_slide_order(&[("d", "c"), ("c", "b"), ("b", "a")]), "dcba");
    assert_eq!(compute_slide_order(&[("a", "d"), ("d", "c"), ("c", "b"), ("b", "a")]), "adcb", "a cycle");
    assert_eq!(compute_slide_order(&[("inD", "inA")]), "bcda");
    assert_eq!(compute_slide_order(&[("inD", "inA"), ("a", "c")]), "acbd", "edges between groups take precedence");
}

#[test]
fn each_slide_shows_only_its_group_and_omitted_cards_are_reported() {
    let nodes = [
        create_group("one", 0, 0),
        create_group("two", 410, 0),
        Node::text("a", "First").at(20, 20),
        Node::text("b", "Second").at(420, 20),
        Node::text("c", "Loose").at(0, 310),
    ];
    let rendered_slides = render_svg_slides(&create_canvas(nodes, &[("a", "b")]), &Options::default()).unwrap();
    assert_eq!(
        rendered_slides.content.iter().map(|svg| extract_texts(svg)).collect::<Vec<_>>(),
        [["one", "First", "1"], ["two", "Second", "2"]]
    );
    assert!(rendered_slides.warnings[0].contains("1 omitted"));
}

#[test]
fn decks_without_groups_or_with_too_many_are_rejected() {
    let render_slides = |count: i32| {
        render_pdf_slides(
            "",
            &create_canvas((0..count).map(|index| create_group("", index * 500, 0)), &[]),
            &Options::default(),
        )
    };
    assert_eq!(render_slides(0), Err(RenderError::NoGroups));
    assert!(render_slides(500).is_ok());
    assert!(matches!(render_slides(501), Err(RenderError::TooLarge(_))));
}

#[test]
fn selection_includes_members_and_the_edges_between_them() {
    let nodes = [
        create_group("g", 0, 0),
        Node::text("a", "").at(20, 20),
        Node::text("b", "").at(500, 0),
        Node::text("c", "").at(500, 100),
    ];
    let canvas = create_canvas(nodes, &[("a", "b"), ("b", "c")]);
    let select_ids = |ids: &[&str]| {
        let selection = extract_selection(&canvas, &ids.iter().map(|id| id.to_string()).collect::<Vec<_>>()).unwrap();
        selection
            .nodes
            .iter()
            .map(|node| node.id.clone())
            .chain(selection.edges.iter().map(|edge| edge.id.clone()))
            .collect::<Vec<_>>()
    };
    assert_eq!(select_ids(&["g", "b"]), ["g", "a", "b", "ab"]);
    assert_eq!(select_ids(&["bc"]), ["b", "c", "bc"]);
}

#[test]
fn scale_and_transparency_apply_and_an_excessive_scale_is_an_error() {
    let canvas = create_canvas([Node::text("a", "").sized(120, 20)], &[]);
    let options = Options { scale: Some(3.0), is_transparent: true, ..Options::default() };
    let pixmap = Pixmap::decode_png(&render_png(&canvas, &options, LIMITS).unwrap().content.bytes).unwrap();
    assert_eq!((pixmap.width(), pixmap.height()), (600, 300));
    assert_eq!([(0, 0), (300, 150)].map(|(x, y)| pixmap.pixel(x, y).unwrap().alpha()), [0, 255]);
    let svg = render_svg(&canvas, &options).unwrap().content;
    assert!(svg.contains(r#"width="600" height="300""#) && svg.matches("<rect").count() == 1);
    assert!(render_png(&canvas, &Options { scale: Some(10.0), ..options }, LIMITS).is_ok());
    let error = render_png(&canvas, &Options { scale: Some(10.1), ..options }, LIMITS).unwrap_err();
    assert!(error.to_string().contains("at most 10,"), "{error}");
}

#[test]
fn only_web_and_mail_addresses_become_links() {
    let urls = ["HTTPS://example.com/\"><script>?a=1&b=é", "javascript:alert(1)", "file:///etc/hosts"];
    let canvas = create_canvas(urls.map(|url| Node::link("a", url)), &[]);
    let svg = render_svg(&canvas, &Options::default()).unwrap().content;
    let document = roxmltree::Document::parse(&svg).unwrap();
    let links: Vec<&str> = document.descendants().filter_map(|node| node.attribute("href")).collect();
    assert_eq!(links, ["HTTPS://example.com/%22%3E%3Cscript%3E?a=1&b=%C3%A9"]);
}

#[test]
fn a_star_edges_avoid_cards_and_direct_edges_stay_straight() {
    let obstacle = Rect::new(400.0, 0.0, 250.0, 60.0);
    let mut canvas = create_canvas(
        [Node::text("a", ""), Node { rect: obstacle, ..Node::text("x", "") }, Node::text("b", "").at(800, 0)],
        &[("a", "b")],
    );
    let compute_routes = |canvas: &Canvas, edge_style| route_for_browser(canvas, edge_style, Control::default());
    assert_eq!(
        [EdgeStyle::Curved, EdgeStyle::Orthogonal].map(|edge_style| compute_routes(&canvas, edge_style).len()),
        [0, 1]
    );
    style::set_attribute(&mut canvas.edges[0].extra, "pathfindingMethod", "a-star");
    let points = compute_routes(&canvas, EdgeStyle::Curved).remove(0).points;
    assert!(points.iter().any(|&[_, y]| y < obstacle.y || y > obstacle.bottom()), "{points:?}");
    style::set_attribute(&mut canvas.edges[0].extra, "pathfindingMethod", "direct");
    assert_eq!(compute_routes(&canvas, EdgeStyle::Orthogonal), []);
}

#[test]
fn too_many_orthogonal_edges_are_rejected_unless_ids_select_fewer() {
    let nodes = (0..2_002).map(|index| Node::text(format!("n{index}"), "").at(index * 400, 0)).collect();
    let edges = (0..2_001)
        .map(|index| Edge::new(format!("e{index}"), format!("n{index}"), format!("n{}", index + 1)))
        .collect();
    let mut canvas = Canvas { nodes, edges };
    let options = Options { edge_style: EdgeStyle::Orthogonal, ..Options::default() };
    assert!(matches!(render_svg(&canvas, &options), Err(RenderError::TooLarge(_))));
    assert!(render_svg(&canvas, &Options { ids: &["n5".to_owned()], ..options }).is_ok());
    canvas.edges.pop();
    assert_eq!(render_svg(&canvas, &options).unwrap().warnings, [""; 0]);
}

#[test]
fn overview_shows_group_labels_at_a_legible_size() {
    let count_dark_pixels = |label: &str| {
        let canvas = create_canvas([Node::group("g", label).sized(60_000, 20_000)], &[]);
        let pixmap =
            Pixmap::decode_png(&render_png(&canvas, &Options::default(), LIMITS).unwrap().content.bytes).unwrap();
        pixmap.pixels().iter().filter(|pixel| pixel.red() < 100).count()
    };
    assert_eq!(count_dark_pixels(""), 0);
    assert!(count_dark_pixels("Payments and billing") > 100);
}

#[test]
fn large_svg_has_the_same_lines_as_a_small_one() {
    let text = "# Title\nSome **bold** words and `code` that wrap onto further lines, 网关负责校验令牌。\n\n- one\n  two $x^2$";
    let card = Node::text("a", text).sized(300, 400);
    let list_runs = |blank_count: usize| {
        let canvas = create_canvas(std::iter::repeat_n(Node::text("", ""), blank_count).chain([card.clone()]), &[]);
        let svg = render_svg(&canvas, &Options::default()).unwrap().content;
        let document = roxmltree::Document::parse(&svg).unwrap();
        let runs = document.descendants().filter(|node| node.has_tag_name("text"));
        runs.map(|run| {
            (
                run.text().unwrap().to_owned(),
                ["x", "y"].map(|name| run.attribute(name).unwrap().parse::<f64>().unwrap()),
            )
        })
        .collect::<Vec<_>>()
    };
    let (shaped, unshaped) = (list_runs(0), list_runs(MAX_SHAPED_SVG_NODES));
    assert_eq!(shaped.len(), unshaped.len());
    for ((text, [x, y]), (unshaped_text, [unshaped_x, unshaped_y])) in shaped.into_iter().zip(unshaped) {
        assert_eq!(text, unshaped_text);
        assert!((x - unshaped_x).abs() < 3.0 && (y - unshaped_y).abs() < 0.1, "{text}");
    }
}

#[test]
fn degenerate_geometry_is_routed_and_exported() {
    let numbers = [-1e13, -50.0, 0.0, 0.01, 1.0, 30.0, 60.0, 60.0, 250.0, 250.0, 400.0, 1e5, 1e13];
    let shapes = ["", "pill", "diamond", "circle", "parallelogram", "document", "database"];
    for seed in 0..100 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut canvas = Canvas::default();
        for index in 0..5 {
            let [x, y, width, height] = [(); 4].map(|()| random.choice(numbers).unwrap());
            let mut node = if index < 2 {
                Node::group(index.to_string(), "Group")
            } else {
                Node::text(index.to_string(), "a\0 b")
            };
            style::set_attribute(&mut node.extra, "shape", random.choice(shapes).unwrap());
            let edge = Edge::new("e", index.to_string(), random.usize(..5).to_string()).labelled("two words");
            canvas = canvas.with_node(node.at(x, y).sized(width, height)).with_edge(edge);
        }
        let options = Options { edge_style: EdgeStyle::Orthogonal, ..Options::default() };
        let svg = render_svg(&canvas, &options).unwrap().content;
        assert!(roxmltree::Document::parse(&svg).is_ok(), "seed {seed}");
        assert!(render_png(&canvas, &options, Limits { max_side: 100, ..LIMITS }).is_ok(), "seed {seed}");
        assert!(render_pdf("", &canvas, &options).is_ok(), "seed {seed}");
        assert!(matches!(render_pdf_slides("", &canvas, &options), Ok(_) | Err(RenderError::NoGroups)), "seed {seed}");
    }
}
