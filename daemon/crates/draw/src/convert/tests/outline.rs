use super::*;

#[test]
fn headings_and_items_become_a_tree_with_all_other_text() {
    let import = import_markdown(
        "# Plan\nWhy, see [docs].\n\n## Build\n- API\n  in two lines\n\t- [x] auth\n\t- limits\n\n  \
         ```\n  code\n    more\n  ```\n1. First\n\n> - quoted\n\n## Ship\n\n[docs]: https://example.com\n",
    );
    let expected = [
        "# Plan\n\nWhy, see [docs].\n\n[docs]: https://example.com",
        "## Build\n\n> - quoted",
        "API\nin two lines\n\n```\ncode\n  more\n```",
        "- [x] auth",
        "limits",
        "1. First",
        "## Ship",
    ];
    assert_eq!(list_texts(&import), expected);
    assert_eq!(list_edges(&import), ["n1>n2", "n2>n3", "n3>n4", "n3>n5", "n2>n6", "n1>n7"]);
    assert!(try_import("\n\n", SourceFormat::Markdown).is_err());
}

#[test]
fn front_matter_rules_and_definitions_lose_no_text() {
    let cases: [(&str, &[&str]); 6] = [
        ("---\n# First\ntext\n\n---\n# Second", &["# Name", "# First\n\ntext", "# Second"]),
        ("# H\n\n[unused]: https://example.com/x", &["# H\n\n[unused]: https://example.com/x"]),
        ("# H\n- a\n\n[u]: /one\n[u]: /two", &["# H\n\n[u]: /one\n\n[u]: /two", "a"]),
        ("# H\n[a]\n## I\n\n[a]: /x \"The title\"", &["# H\n\n[a]\n\n[a]: /x \"The title\"", "## I"]),
        ("---\ntags: [x]\n---\n# H", &["---\ntags: [x]\n---\n# H"]),
        ("# H\nSo[^1].\n## I\n[^1]: Why", &["# H\n\nSo[^1].\n\n[^1]: Why", "## I"]),
    ];
    for (source, expected) in cases {
        assert_eq!(list_texts(&import_markdown(source)), expected);
    }
}

#[test]
fn formulas_and_comments_contain_no_headings_or_items() {
    let source = "# H\n\n$$\na\n=\n- b\n$$\n\n%%\n## Hidden\n\n- c\n%%";
    assert_eq!(list_texts(&import_markdown(source)), [source]);
}

#[test]
fn a_note_without_a_single_top_heading_is_one_tree_under_its_name() {
    let import = import_markdown("What to do.\n\n## 1. Dig\n- North bed\n\n## 2. Sow\nLater.");
    assert_eq!(list_texts(&import), ["# Name\n\nWhat to do.", "## 1. Dig", "North bed", "## 2. Sow\n\nLater."]);
    assert_eq!(list_edges(&import), ["n1>n2", "n2>n3", "n1>n4"]);
    assert_eq!(list_texts(&import_markdown("- a\n- b")), ["# Name", "a", "b"]);
    assert_eq!(list_texts(&import_markdown("- a\n  - b")), ["a", "b"]);
}

#[test]
fn a_lead_in_line_is_the_parent_of_its_list() {
    let import = import_markdown("# Cycling\n\nFor:\n- Cheap\n- Quick\n\n**Against**\n- Rain\n\nIt depends.\n- Hills");
    assert_eq!(
        list_texts(&import),
        ["# Cycling\n\nIt depends.", "For:", "Cheap", "Quick", "**Against**", "Rain", "Hills"]
    );
    assert_eq!(list_edges(&import), ["n1>n2", "n2>n3", "n2>n4", "n1>n5", "n5>n6", "n1>n7"]);
    assert_eq!(list_texts(&import_markdown("Topics\n- a\n- b")), ["Topics", "a", "b"]);
}

#[test]
fn levels_below_max_depth_stay_in_their_ancestors_text() {
    let list_folded_texts = |max_depth| {
        let options = ImportOptions { max_depth: Some(max_depth), ..ImportOptions::default() };
        list_texts(&import_source("# A\n## B\nWith:\n- c\n  - d\n### E\n## F\n- g\n  - h", &options).unwrap())
    };
    assert_eq!(list_folded_texts(2), ["# A", "## B\n\nWith:\n\n- c\n  - d\n\n### E", "## F\n\n- g\n  - h"]);
    assert_eq!(list_folded_texts(3), ["# A", "## B", "With:\n\n- c\n  - d", "### E", "## F", "g\n- h"]);
}
