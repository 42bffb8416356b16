use notes::{LinkResolver, Relinker, find_links};

#[test]
fn resolves_by_obsidians_rules() {
    let paths = [
        "Root.md",
        "a/Root.md",
        "a/b/Note.md",
        "z/Note.md",
        "long/dir/Note.md",
        "a/C# basics.md",
        "v1.2.md",
        "x/Map.canvas",
        "Cafe\u{301}.md",
    ];
    let resolver: LinkResolver = paths.into_iter().collect();
    let cases = [
        ("Root", "a/c.canvas", Some("Root.md")),
        ("./Root", "a/c.canvas", Some("a/Root.md")),
        ("Note", "c.canvas", Some("z/Note.md")),
        ("note", "a/c.canvas", Some("a/b/Note.md")),
        ("dir/Note.md", "c.canvas", Some("long/dir/Note.md")),
        ("ir/Note", "c.canvas", None),
        ("/Note", "c.canvas", None),
        ("../x/map.CANVAS", "a/c.canvas", Some("x/Map.canvas")),
        ("../../Root", "a/c.canvas", None),
        ("Map", "c.canvas", None),
        ("C# basics", "c.canvas", Some("a/C# basics.md")),
        ("v1.2", "c.canvas", Some("v1.2.md")),
        ("CAFÉ", "c.canvas", Some("Cafe\u{301}.md")),
        ("", "z/Note.md", Some("z/Note.md")),
    ];
    for (link, source, expected) in cases {
        assert_eq!(resolver.resolve(link, source), expected, "{link} in {source}");
    }
    assert_eq!(resolver.find_by_name("old/map.canvas"), ["x/Map.canvas".into()]);
    assert_eq!(resolver.find_similar_file("C# basic", |_| true), Some("a/C# basics.md"));
    assert_eq!(resolver.find_similar_file("C# basic", |path| path.ends_with(".canvas")), None);
    assert_eq!(resolver.find_similar_file("Something else", |_| true), None);
}

#[test]
fn finds_each_link_syntax_outside_code() {
    let source = "[[A#h|x]] ![[b.png|9]] [c](C%20d.md#e%20f \"t\") [g](<G h.md>) `[[no]]` $[[x]]$ [w](https://a.b) ^[see [[F]]]\n\n\
                  |t|\n|-|\n|[[T\\|t]]|\n\n[r]\n\n[r]: R.md";
    let links = find_links(source);
    let actual: Vec<_> =
        links.iter().map(|link| (&*link.path, &*link.subpath, &source[link.path_range.clone()])).collect();
    let expected = [
        ("A", "#h", "A"),
        ("b.png", "", "b.png"),
        ("C d.md", "#e f", "C%20d.md"),
        ("G h.md", "", "G h.md"),
        ("F", "", "F"),
        ("T", "", "T"),
        ("R.md", "", "R.md"),
    ];
    assert_eq!(actual, expected);
}

#[test]
fn a_move_rewrites_each_link_in_its_own_style() {
    let resolver: LinkResolver = ["new/Big plan.canvas", "a/Hub.canvas"].into_iter().collect();
    let relinker = Relinker::for_move(&resolver, "a/Plan.canvas", "new/Big plan.canvas");
    let text = "[[plan.canvas|x]] ![[a/Plan.canvas#^n]] [y](./Plan.canvas) `[[Plan.canvas]]` Plan.canvas [[Other]]";
    let expected = "[[Big plan.canvas|x]] ![[new/Big plan.canvas#^n]] [y](../new/Big%20plan.canvas) `[[Plan.canvas]]` Plan.canvas [[Other]]";
    assert_eq!(relinker.relink_text(text, "a/Hub.canvas", "a/Hub.canvas").as_deref(), Some(expected));
    assert_eq!(relinker.relink_text(expected, "a/Hub.canvas", "a/Hub.canvas"), None);
}

#[test]
fn a_wikilink_becomes_a_markdown_link_if_it_cannot_contain_the_new_name() {
    let resolver: LinkResolver = ["Plan #1.canvas", "sub/Plan.canvas"].into_iter().collect();
    let relinker = Relinker::for_move(&resolver, "Plan.canvas", "Plan #1.canvas");
    assert_eq!(
        relinker.relink_text("[[Plan.canvas|the plan]] ![[Plan.canvas]]", "x.canvas", "x.canvas").unwrap(),
        "[the plan](Plan%20%231.canvas) ![Plan #1.canvas](Plan%20%231.canvas)"
    );
}

#[test]
fn a_move_preserves_the_targets_of_other_links() {
    let resolver: LinkResolver =
        ["Plan.canvas", "old/Plan.canvas", "a/N.md", "b/N.md", "a/i.png"].into_iter().collect();
    let relinker = Relinker::for_move(&resolver, "b/Draft.canvas", "Plan.canvas");
    // The new name would capture this link.
    assert_eq!(relinker.relink_text("[[Plan.canvas]]", "x.canvas", "x.canvas").unwrap(), "[[old/Plan.canvas]]");
    // The moved canvas's own links depend on its directory.
    assert_eq!(
        relinker.relink_text("[[N]] ![](../a/i.png)", "b/Draft.canvas", "Plan.canvas").unwrap(),
        "[[b/N]] ![](./a/i.png)"
    );
}
