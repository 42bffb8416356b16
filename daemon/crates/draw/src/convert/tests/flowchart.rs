use super::*;
use crate::layout::{Algorithm, Direction};
use crate::style::{self, Shape};
use canvas::{Color, End};

#[test]
fn subgraphs_labels_shapes_and_directions_are_kept() {
    let import = import_mermaid(
        "flowchart LR
           web-app([Browser]) -->|HTTPS| gate{Signed in?}
           subgraph back [Back end]
             direction TB
             subgraph data [数据]
               db[(Orders)]
             end
             gate -. no .-> log@{ shape: doc, label: \"Audit\" }
           end
           gate <--> db
           web-app --- back
           classDef hot fill:#fee,stroke:#c00;
           class db hot",
    );
    let canvas = &import.draft.canvas;
    assert_eq!((import.options.algorithm, import.options.direction), (Algorithm::Layered, Some(Direction::Right)));
    assert_eq!(list_texts(&import), ["Back end", "数据", "Browser", "Signed in?", "Orders", "Audit"]);
    assert_eq!(list_parents(&import), ["", "back", "", "back", "data", "back"]);
    let directions: Vec<_> = import.draft.requests[..2].iter().map(|group| group.arrangement.direction).collect();
    assert_eq!(directions, [Some(Direction::Down), None]);
    let shapes: Vec<_> = canvas.nodes[2..].iter().map(Shape::from_node).collect();
    assert_eq!(shapes, [Shape::Pill, Shape::Diamond, Shape::Database, Shape::Document]);
    assert_eq!([&canvas.nodes[3].color, &canvas.nodes[4].color], [&None, &Some("#cc0000".into())]);
    assert_eq!(list_edges(&import), ["web_app>gate: HTTPS", "gate>log: no", "gate>db", "web_app>back"]);
    assert_eq!(style::get_attribute(&canvas.edges[1].extra, "path"), Some("dotted"));
    assert_eq!((canvas.edges[2].from_end, canvas.edges[3].to_end), (End::Arrow, End::None));
    assert_eq!(import.warnings, []);
}

#[test]
fn labels_keep_every_character() {
    let literal = [
        "a < b & c > d",
        "1. __init__ of a*b*c",
        "- m[[0]] # x",
        "a==b and c==d",
        "50%% of 20%% x",
        "2**3**4",
        "f(*args, **kwargs)",
        "Map<S, V>",
        "Option<B>",
        "<p> or <a>",
        "Set direction LR here",
        "lifestyle:#x; y",
        "$a$ and $5, #tag ^id",
        "C:\\new\\table",
    ];
    let interpreted = [
        ("one<br/>two\\nthree", "one\ntwo\nthree"),
        ("say #quot;hi#quot; #9829; &amp;lt;", "say \"hi\" ♥ &lt;"),
        ("fa:fa-car Car", "Car"),
        ("`**bold** _too_`", "bold too"),
        ("**Note:** this", "Note: this"),
        ("<b>Map</b><K, V> of Vec<String>", "Map<K, V> of Vec<String>"),
        ("List#lt;T#gt;", "List<T>"),
    ];
    for (label, expected) in literal.map(|label| (label, label)).into_iter().chain(interpreted) {
        let import = import_mermaid(&format!("graph TD\nA[\"{label}\"] -->|\"{label}\"| B"));
        assert_eq!(list_visible_texts(&import)[0], expected);
        assert_eq!(import.draft.canvas.edges[0].label.as_deref(), Some(expected));
    }
}

#[test]
fn simple_html_becomes_markdown() {
    let cases = [
        ("R & D: x > 1 in my_file, ~5 ms [draft]", "R & D: x > 1 in my_file, ~5 ms [draft]"),
        ("<b>Shed</b><hr>spade<br>rake", "**Shed**\n\n---\n\nspade\nrake"),
        ("<ul><li>oil</li><li>twine</li></ul>", "- oil\n- twine"),
        ("Steps<ol><li>a<li><i>b</i></ol>", "Steps\n\n1. a\n2. *b*"),
        ("H<sub>2</sub>O un<b>tie</b>", "H<sub>2</sub>O un<b>tie</b>"),
        ("<a href=\"https://example.com/#x\">docs</a>", "[docs](<https://example.com/#x>)"),
        ("<a href='javascript:x()'>run</a> <script>", "run \\<script>"),
        ("$$x^2$$", "$x^2$"),
    ];
    for (label, expected) in cases {
        assert_eq!(list_texts(&import_mermaid(&format!("graph TD\nA[\"{label}\"]"))), [expected]);
    }
}

#[test]
fn common_mistakes_are_read_as_meant_with_a_warning() {
    let cases: [(&str, &[&str], &str); 8] = [
        ("a[Kettle (electric)] -->|pour()| b[Cup]", &["Kettle (electric)", "Cup"], "a>b: pour()"),
        (r#"a["Say \"when\" to stop"] --> b"#, &["Say \"when\" to stop", "b"], "a>b"),
        (r#"a[Click "Save"] --> b{x[0] > 1?}"#, &["Click \"Save\"", "x[0] > 1?"], "a>b"),
        ("a(f(g(x))) --> b[(Users (v2))]", &["f(g(x))", "Users (v2)"], "a>b"),
        ("a[GET /users/{id}] --> b[/api/(v1)]", &["GET /users/{id}", "/api/(v1)"], "a>b"),
        ("a --> end[Done]", &["a", "Done"], "a>End"),
        ("a--No-->b", &["a", "b"], "a>b: No"),
        ("subgraph Data (raw)\na --> b\nend", &["Data (raw)", "a", "b"], "a>b"),
    ];
    for (statement, texts, edge) in cases {
        let import = import_mermaid(&format!("flowchart LR\n{statement}"));
        assert_eq!(list_visible_texts(&import), texts);
        assert_eq!(list_edges(&import), [edge]);
        assert_eq!(import.warnings, [Warning::RepairedSyntax { lines: vec![2] }], "{statement}");
    }
    let warnings = import_mermaid("graph LR\na o--o b\ndev---ops").warnings;
    assert_eq!(warnings, [Warning::AmbiguousLink { line: 3, word: "ops".into() }]);
}

#[test]
fn the_title_is_kept_and_everything_dropped_is_listed() {
    let import = import_mermaid(
        "---\ntitle: Watering round\nconfig:\n  theme: dark\n---\nflowchart LR
           tap[fa:fa-faucet] ==> can{{Fill the can}} --> bed>Dry bed]
           tap ~~~ bed
           click can callback \"Ten litres\"",
    );
    assert_eq!(list_texts(&import), ["faucet", "Fill the can", "Dry bed", "# Watering round"]);
    let expected = [
        create_dropped_warning(Feature::Configuration, &[]),
        create_dropped_warning(Feature::Icon, &["tap"]),
        create_dropped_warning(Feature::Shape, &["can", "bed"]),
        create_dropped_warning(Feature::Tooltip, &["can"]),
        create_dropped_warning(Feature::ThickLine, &["tap->can"]),
        create_dropped_warning(Feature::InvisibleLink, &["tap->bed"]),
    ];
    for warning in expected {
        assert!(import.warnings.contains(&warning), "{warning} is not in {:?}", import.warnings);
    }
}

#[test]
fn pale_and_dark_colours_keep_their_hue_at_a_visible_lightness() {
    for (fill, strongest_channel) in [("#f0f8ff", 2), ("#f0fff0", 1), ("#ffe0e0", 0), ("#001a33", 2)] {
        let import = import_mermaid(&format!("graph TD\na\nstyle a fill:{fill},stroke:#333"));
        let rgb = style::parse_css_color(import.draft.canvas.nodes[0].color.as_ref().unwrap().as_str()).unwrap();
        let (min, max) = (*rgb.iter().min().unwrap(), *rgb.iter().max().unwrap());
        assert!(max == rgb[strongest_channel] && max > 150 && min < 90, "{fill} became {rgb:?}");
    }
}

#[test]
fn the_palette_applies_by_default_only_to_a_source_without_colours() {
    let list_colors = |styles: &str, palette| {
        let source = format!("graph TD\nsubgraph g\na\nend\nsubgraph h\nb{{?}}\nend\nc[(C)]\n{styles}");
        let import = import_source(&source, &ImportOptions { palette, ..ImportOptions::default() }).unwrap();
        let colors = import.draft.canvas.nodes.iter().map(|node| node.color.as_ref().map_or("-", Color::as_str));
        colors.collect::<Vec<_>>().join(" ")
    };
    assert_eq!(list_colors("", None), "6 5 6 3 5");
    assert_eq!(list_colors("", Some(Palette::None)), "- - - - -");
    assert_eq!(list_colors("style a fill:#c00", None), "- - #cc0000 - -");
    assert_eq!(list_colors("style a fill:#c00", Some(Palette::Auto)), "6 5 #cc0000 3 5");
}
