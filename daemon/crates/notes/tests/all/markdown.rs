use notes::{Block, Marker, parse_prefix, to_plain_text};

fn list_formulas(source: &str) -> Vec<notes::Formula> {
    let mut formulas = Vec::new();
    for block in &parse_prefix(source, usize::MAX) {
        block.walk(&mut |block| match block {
            Block::Formula(formula) => formulas.push(formula.clone()),
            Block::Paragraph(inline) => {
                formulas.extend((0..inline.spans().len()).filter_map(|index| inline.get_formula(index).cloned()))
            }
            _ => {}
        });
    }
    formulas
}

#[test]
fn recognizes_formulas_whose_source_resembles_markdown() {
    let cases: [(&str, &[&str]); 8] = [
        ("$a_1 * b_1$ and $c^*$", &["a_1 * b_1", "c^*"]),
        ("$a$$b$", &["a", "b"]),
        ("设$x$为**$y$**的", &["x", "y"]),
        (r"$\text{if $x$}$ and $\$5$", &[r"\text{if $x$}", r"\$5"]),
        ("a\n$$\nx\n=\n\n- y ^2\n$$\nb", &["\nx\n=\n\n- y ^2\n"]),
        ("> $$\r\n> x > y\r\n> $$", &["\n x > y\n "]),
        ("|a|\n|-|\n|$|x|$|", &["|x|"]),
        ("<div>$a<b$</div>", &["a<b"]),
    ];
    for (source, expected) in cases {
        assert_eq!(
            list_formulas(source).iter().map(|formula| &formula.tex).collect::<Vec<_>>(),
            expected,
            "{source:?}"
        );
    }
}

#[test]
fn prices_and_code_stay_text() {
    let sources = [
        "$5 or $6",
        "$5-$10 and $5/$6",
        "US$5, or 6 $",
        "5$ and 6$",
        "$ x $",
        "$$ - $$$",
        "$5\nor 6$",
        "https://a.b/$x$y",
        "$HOME and $PATH",
    ];
    for source in sources {
        assert_eq!(list_formulas(source), [], "{source:?}");
        assert_eq!(to_plain_text(source), source);
    }
    assert_eq!(to_plain_text("`$a$` \\$b\\$\n\n    $c$ \\# ^[d]"), "$a$ $b$\n$c$ \\# ^[d]");
}

#[test]
fn macro_definitions_carry_over_to_later_formulas() {
    let formulas = list_formulas(r"$\newcommand{\v}[1]{\vec{#1}} x \def\R{y}$ then $\v a$");
    assert_eq!(&*formulas[1].definitions, r"\newcommand{\v}[1]{\vec{#1}}\def\R{y}");
}

#[test]
fn escapes_disable_highlights_and_tags() {
    let [Block::Paragraph(inline)] = &parse_prefix(r"\#x a=\=b and c=\=d", usize::MAX)[..] else { panic!() };
    assert_eq!((&*inline.text, inline.spans().len()), ("#x a==b and c==d", 1));
}

#[test]
fn a_task_knows_its_source_line() {
    let blocks = parse_prefix(
        "---\na: 1\n---\n%%\n- [ ] hidden\n%%\n$$\nx\n$$\n- [/] one\n- [x] two\n- \\[x] three",
        usize::MAX,
    );
    let Block::List(items) = &blocks[1] else { panic!("{blocks:?}") };
    let markers: Vec<Marker> = items.iter().map(|(marker, _)| *marker).collect();
    assert_eq!(markers, [Marker::Task { state: '/', line: 9 }, Marker::Task { state: 'x', line: 10 }, Marker::Bullet]);
}

#[test]
fn a_cell_that_spans_rows_keeps_the_later_cells_in_their_columns() {
    let table = "<table><tr><td>a<td rowspan=2>b<td>c<tr><td>d<td>e<tr><td>f<td>g</table>";
    assert_eq!(to_plain_text(table), "a | b | c\nd |  | e\nf | g");
}

/// Each of these would take minutes if an unclosed construct made the parser search the rest of the text again.
#[test]
fn repeated_unclosed_constructs_are_parsed() {
    for fragment in ["%%\n~~~a\n%%", "a <!--", "<div><a x=\"<a \"", "<div><pre>", "${", "^[", "[["] {
        let source = fragment.repeat(300_000 / fragment.len()) + "\n\nend";
        assert!(to_plain_text(&source).ends_with("end"), "{fragment}");
    }
}

#[test]
fn random_syntax_never_panics() {
    let fragments = [
        "$",
        "$$",
        "%%",
        "<!--",
        "-->",
        "`",
        "```",
        "\n",
        "\r\n",
        "\n\n",
        "> ",
        "- ",
        "\t",
        "[",
        "]",
        "[[",
        "]]",
        "![[",
        "](",
        ")",
        "^",
        "^[",
        "[^1]",
        "]: ",
        "#",
        "# ",
        "|",
        "\n|-|\n",
        "\\",
        "=",
        "==",
        "**",
        "é",
        "字",
        " ",
        "a",
        "<td>",
        "<tr>",
        "<table>",
        "<li>",
        "</div>",
        "<details>",
        "<pre>",
        "<a href=",
        ">",
        "[!x]",
        "[ ] ",
        "---\n",
        "\u{fdd0}",
        "\u{fdd2}",
        "0",
        "{",
        "}",
        "://",
        "\\def",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let source: String = (0..random.usize(..24)).map(|_| fragments[random.usize(..fragments.len())]).collect();
        let result = std::panic::catch_unwind(|| {
            notes::find_links(&source).iter().for_each(|link| _ = &source[link.path_range.clone()]);
            (
                to_plain_text(&source),
                notes::strip_hidden_text(&source),
                notes::find_tags(&source),
                ["#a", "#^a"].map(|subpath| notes::extract_subpath(&source, subpath)),
            )
        });
        assert!(result.is_ok(), "{source:?}");
    }
}
