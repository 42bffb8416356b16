use notes::{find_tags, strip_hidden_text, to_plain_text};

#[test]
fn removes_every_kind_of_hidden_text() {
    let cases = [
        ("---\nSECRET: 1\n---\nshown", "shown"),
        ("\u{feff}---\r\nSECRET: 1\r\n---\r\nshown", "shown"),
        ("a %%SECRET%% b", "a  b"),
        ("a\n%%\nSECRET\n\n# SECRET\n%%\nb", "a\nb"),
        ("a\n%% SECRET to the end\n\nSECRET", "a\n"),
        ("a <!-- SECRET --> b", "a  b"),
        ("%% `SECRET %% a `b` %%SECRET%%", " a `b` "),
        ("%%\n```mermaid\n%% SECRET\n```\nSECRET\n%%\na", "a"),
        ("%%\n```\nSECRET\n%%\na %%SECRET%%", "a "),
        ("$x %%SECRET%% y$", "$x  y$"),
        ("> ```\n> code\n\n%%SECRET%%", "> ```\n> code\n\n"),
        ("a\n\n[//]: # (SECRET)", "a\n\n"),
        ("a[^1]\n\n[^1]: shown\n\n[^2]: SECRET", "a[^1]\n\n[^1]: shown\n\n"),
    ];
    for (source, expected) in cases {
        assert_eq!(strip_hidden_text(source), expected, "{source:?}");
        assert!(!to_plain_text(source).contains("SECRET"), "{source:?}");
    }
}

#[test]
fn keeps_text_that_only_resembles_hidden_text() {
    let sources = [
        "`%%a%%` and `<!-- b -->`",
        "- item\n  ```\n  %%a%%\n  ```",
        "100%% sure",
        "a\n---\nb\n---",
        "[site][1]\n\n[1]: https://example.com",
        r"\%%a\%%",
    ];
    for source in sources {
        assert_eq!(strip_hidden_text(source), source);
    }
}

#[test]
fn a_comment_that_spans_the_parse_limit_stays_hidden() {
    let source = format!("a %%{}%% b", "SECRET ".repeat(100));
    assert_eq!(notes::blocks_to_plain_text(&notes::parse_prefix(&source, 50)), "a b");
}

#[test]
fn finds_tags_in_properties_and_text_but_not_in_code() {
    let note =
        "---\ntags:\n  - Work/Plans\n  - \"#b\"\ntitle: x\n---\n# Heading\n#Idea, C# and #12 `#code`\n```\n#no\n```";
    assert_eq!(find_tags(note), ["b", "idea", "work/plans"]);
    assert_eq!(find_tags("---\r\ntags: [a, b]\r\n---\r\n"), ["a", "b"]);
}
