use super::*;

/// Each node's visible text and each edge's label, without blank cards and the copies at the end of lifelines.
fn summarize_import(import: &Import) -> String {
    let canvas = &import.draft.canvas;
    let texts = canvas.nodes.iter().filter(|node| !node.id.ends_with("_end")).map(get_visible_text);
    let labels = canvas.edges.iter().filter_map(|edge| edge.label.clone());
    texts.chain(labels).filter(|text| !text.is_empty()).collect::<Vec<_>>().join(" / ")
}

#[test]
fn mistakes_in_each_diagram_type_are_read_as_meant() {
    let cases: [(&str, &str, &[usize]); 15] = [
        ("Graph td\na -> b[] %% note\nb => graph>x (y)]", "a / x (y)", &[1, 2, 3]),
        ("graph TD\ntitle Plan\na[\"one\ntwo (2)\"]\nb[f(x)]", "one\ntwo (2) / f(x) / Plan", &[2, 5]),
        (
            "sequenceDiagram\nA->>+B: x\nalt a\nB-->>-A: y\nelse b\nB-->>-A: z\nend",
            "alt: a / else: b / A / B / x / y / z",
            &[4],
        ),
        ("sequenceDiagram\nA->>B: f(x,\n  y)", "A / B / f(x, y)", &[2, 3]),
        ("sequenceDiagram\nA->>B: x\ndeactivate B", "A / B / x", &[3]),
        ("sequenceDiagram\nparticipant A\nparticipant B\nNote over A,B,C: n", "A / B / C / n", &[4]),
        ("stateDiagram-v2\nWaiting for input --> In-Progress: go", "Waiting for input / In-Progress / go", &[2]),
        ("stateDiagram-v2\nA\nnote right of A : key: value", "A / key: value", &[3]),
        (
            "classDiagram\ninterface A {\n+map: { a: 1 }\n}\nenum B",
            "«interface»\nA\n+map: { a: 1 } / «enumeration»\nB",
            &[2, 3, 5],
        ),
        (
            "erDiagram\nA {\nint id PK FK NOT NULL\n}",
            "A\nAttribute | Type | Key | Comment\nid | int | PK, FK | NOT NULL",
            &[3],
        ),
        ("erDiagram\nA ||--o{ B", "A / B / 1 to 0..*", &[2]),
        ("mindmap\n  Root\n    Machine learning (ML)\n    id(Round)", "Root / Machine learning (ML) / Round", &[3]),
        ("mindmap\n  root((Main (topic)))\n    f(x) = y", "Main (topic) / f(x) = y", &[2, 3]),
        ("kanban\n  Todo\n    Fix it (urgent)", "Todo / Fix it (urgent)", &[3]),
        ("quadrantChart\nA (new): [1.0, 0.0]", "A (new)", &[2]),
    ];
    for (source, expected, lines) in cases {
        let import = import_mermaid(source);
        assert_eq!(summarize_import(&import), expected);
        assert_eq!(import.warnings[0], Warning::RepairedSyntax { lines: lines.into() }, "{source}");
    }
    assert_eq!(summarize_import(&import_mermaid("timeline\n10:30 : Talk at 11:00")), "10:30 / Talk at 11:00");
}

#[test]
fn invalid_styles_and_comments_are_ignored_with_a_warning() {
    let cases: [(&str, &[usize]); 2] = [
        ("graph TD\n// note\na --> b\nlinkStyle 7 stroke:#f00", &[2, 4]),
        ("sequenceDiagram\na->>b: x\nstyle a fill:#f99", &[3]),
    ];
    for (source, lines) in cases {
        assert_eq!(import_mermaid(source).warnings, [Warning::IgnoredStatements { lines: lines.into() }]);
    }
}
