//! Seeded, so that a failure is reproducible. `CANVASD_FUZZ_CASES` sets the number of cases.

use super::export::{create_cards, ends_with_heading};
use super::*;
use crate::convert::escape::escape_line;
use canvas::Edge;
use fastrand::Rng;

/// Syntax of Markdown, Obsidian, HTML and Mermaid.
#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    " ", " ", " ", "\n", "a", "x1", "é", "中", "😀", "*", "**", "_", "__", "`", "```", "~", "~~", "==", "%%", "%%{", "$", "$$",
    "#", "# ", "#35;", "#quot;", "&", "&amp;", "&#60;", ";", ":", ": ", "\"", "'", "\\", "\\n", "<", ">", "<b>", "</b>", "<B>",
    "<br>", "<T>", "<!--", "-->", "<pre>", "[", "]", "[[", "]]", "](", "[^1]", "^", "(", ")", "{", "}", "|", "-", "- ", "---",
    "+", "1. ", "=", "!", "@", "end", "direction LR", "style", "classDef", "fa:fa-car", "==x==", "$x$", "^[", "http://a.b", "[ ] ", "[!x]", "ﬂ°", "¶ß", "subgraph",
];

const DIAGRAMS: [&str; 9] = [
    "---\ntitle: T\n---\nflowchart LR\nsubgraph s[S]\na[\"A\"] -->|x| b{B}\nend\nb -. y .-> c((C))\nstyle a fill:#f9f",
    "sequenceDiagram\nbox B\nactor A\nend\nA->>+B: x\nalt y\nB-->>-A: z\nelse w\nB->>B: v\nend\nNote over A,B: n\ncreate participant C\nA->>C: u",
    "stateDiagram-v2\n[*] --> A\nstate A {\nb --> c: x\n--\nd\n}\nnote left of A: n\nstate f <<fork>>",
    "classDiagram\nnamespace N {\nclass A~T~ {\n+x int\n+f()\n}\n}\nA \"1\" <|-- B : x\nnote for A \"n\"",
    "erDiagram\nA ||--o{ B : x\nA {\nint id PK \"c\"\n}",
    "mindmap\n  r((R))\n    a[A]\n      b",
    "kanban\n  c[C]\n    a[A]@{ ticket: T }",
    "timeline\nsection S\n2020 : a : b\n2021 : c",
    "quadrantChart\nx-axis a --> b\nquadrant-1 Q\nP: [0.2, 0.7]",
];

fn run_cases(default_count: u64, mut check: impl FnMut(&mut Rng)) {
    let case_count = std::env::var("CANVASD_FUZZ_CASES").map_or(default_count, |count| count.parse().unwrap());
    (0..case_count).for_each(|seed| check(&mut Rng::with_seed(seed)));
}

fn generate_text(rng: &mut Rng) -> String {
    (0..rng.usize(1..10)).map(|_| FRAGMENTS[rng.usize(..FRAGMENTS.len())]).collect()
}

/// Text whose whitespace neither Markdown nor HTML would collapse.
fn generate_label(rng: &mut Rng) -> String {
    let lines: Vec<String> =
        generate_text(rng).lines().map(collapse_whitespace).filter(|line| !line.is_empty()).collect();
    if lines.is_empty() { "a".to_owned() } else { lines.join("\n") }
}

/// Random Markdown with unique words in it, and those words.
fn generate_marked_text(rng: &mut Rng, prefix: &str) -> (String, Vec<String>) {
    let line_starts =
        ["", "", "\n", "# ", "## ", "- ", "  - ", "1. ", "> ", "[r]: ", "[^1]: ", "---\n", "    ", "[r] "];
    let words: Vec<String> = (0..rng.usize(1..7)).map(|index| format!("{prefix}{index}w")).collect();
    let mut format_line = |word: &String| {
        let suffix = if rng.bool() { generate_text(rng) } else { String::new() };
        format!("{}{word}{suffix}\n", line_starts[rng.usize(..line_starts.len())])
    };
    (words.iter().map(&mut format_line).collect(), words)
}

#[test]
fn labels_survive_mermaid_export_and_import() {
    run_cases(1_000, |rng| {
        let [card, group, edge] = [(); 3].map(|()| generate_label(rng));
        let markdown = card.lines().map(escape_line).collect::<Vec<_>>().join("\n");
        assert_eq!(text::to_plain_text(&markdown), card, "{markdown:?}");
        let canvas = create_cards(&[&markdown, "B"])
            .with_node(Node::group("g", &group).at(-10, -10))
            .with_edge(Edge::new("e", "c0", "c1").labelled(&edge));
        let chart = to_mermaid(&canvas).text;
        let import = import_mermaid(&chart);
        assert_eq!(list_visible_texts(&import), [&group, &card, "B"], "{chart}");
        assert_eq!(list_edges(&import), [format!("c0>c1: {edge}")], "{chart}");
        assert_eq!(import.warnings, [], "{chart}");
    });
}

#[test]
fn every_word_survives_markdown_export_and_import() {
    run_cases(1_000, |rng| {
        let [(a, a_words), (b, b_words), (c, c_words)] =
            ["a", "b", "c"].map(|prefix| generate_marked_text(rng, prefix));
        let mut canvas = create_cards(&[&a, &b, &c, "Last"]);
        if rng.bool() {
            canvas.edges = vec![Edge::new("1", "c0", "c1"), Edge::new("2", "c0", "c2")];
        }
        let document = to_markdown("x", &canvas).text;
        let imported = list_texts(&import_markdown(&document)).join("\n");
        for word in [a_words, b_words, c_words].concat() {
            assert!(document.contains(&word), "{word} is not in the export of {canvas:?}");
            assert!(imported.contains(&word), "{word} is not in the import of {document:?}");
        }
        assert!(document.contains("\n## Connections\n") || ends_with_heading(&document), "{document:?}");
    });
}

#[test]
fn markdown_import_preserves_every_word_at_any_depth() {
    run_cases(1_000, |rng| {
        let (source, words) = generate_marked_text(rng, "a");
        let max_depth = rng.bool().then(|| rng.usize(1..4));
        let options = ImportOptions { format: Some(SourceFormat::Markdown), max_depth, ..ImportOptions::default() };
        let import = import_source(&source, &options).unwrap();
        let texts = list_texts(&import);
        assert!(words.iter().all(|word| texts.iter().any(|text| text.contains(word))), "{source:?} became {texts:?}");
        assert_eq!(import.draft.canvas.edges.len() + 1, texts.len(), "{source:?} is not one tree");
    });
}

#[test]
fn corrupted_diagrams_give_a_valid_canvas_or_an_error_inside_the_source() {
    run_cases(200, |rng| {
        let mut source = DIAGRAMS[rng.usize(..DIAGRAMS.len())].to_owned();
        for _ in 0..rng.usize(1..3) {
            let start = source.floor_char_boundary(rng.usize(..=source.len()));
            let end = source.floor_char_boundary(start + rng.usize(..4));
            source.replace_range(start..end, &if rng.bool() { generate_text(rng) } else { String::new() });
        }
        match try_import(&source, SourceFormat::Mermaid) {
            Ok(import) => assert_eq!(complete_layout(import).to_document().validate(), [], "{source}"),
            Err(error) => {
                assert!(error.position.is_none_or(|(line, _)| line <= source.lines().count()), "{error}\n{source}")
            }
        }
    });
}
