use notes::{Unavailable, extract_subpath, suggest_subpath};

const NOTE: &str = "\u{feff}---\ntitle: x\n---\n# Plan\nintro\n## Risks: big\n```\n# code\n```\n$$\na\n=\nb\n$$\n### Cost\n\
                    high[^1] ^cost\n%%\n## Hidden\n%%\n## Dates\n- May\n\t- first ^item\n\t\t- child\n- June\n\n\
                    | a |\n|---|\n\n^table\n\n# C++\nplus\n# C\nplain\n## Cost\nlow\n\n[^1]: in euros";

#[test]
fn selects_sections_and_blocks_with_either_line_ending() {
    let cases = [
        (
            "#Risks big",
            "## Risks: big\n```\n# code\n```\n$$\na\n=\nb\n$$\n### Cost\nhigh[^1] ^cost\n\n\n[^1]: in euros",
        ),
        ("#c#cost", "## Cost\nlow"),
        ("#C++", "# C++\nplus"),
        ("#^COST", "high[^1] ^cost\n\n\n[^1]: in euros"),
        ("#^item", "- first ^item\n\t- child"),
        ("#^table", "| a |\n|---|"),
    ];
    for note in [NOTE.to_owned(), NOTE.replace('\n', "\r\n")] {
        for (subpath, expected) in cases {
            assert_eq!(extract_subpath(&note, subpath).as_deref(), Ok(expected), "{subpath}");
        }
    }
}

#[test]
fn a_missing_subpath_selects_nothing() {
    for subpath in ["#Gone", "#Hidden", "#code", "#Dates#Cost", "#!!", "#title"] {
        assert_eq!(extract_subpath(NOTE, subpath), Err(Unavailable::HeadingNotFound), "{subpath}");
    }
    for subpath in ["#^gone", "#^cos"] {
        assert_eq!(extract_subpath(NOTE, subpath), Err(Unavailable::BlockNotFound), "{subpath}");
    }
    assert_eq!(extract_subpath("# Step 11\nx", "#Step 1.1"), Err(Unavailable::HeadingNotFound));
}

#[test]
fn headings_match_in_any_unicode_normalization() {
    assert_eq!(extract_subpath("# Cafe\u{301}\na\n# 🎉\nb", "#Café").unwrap(), "# Cafe\u{301}\na");
    assert_eq!(extract_subpath("# 🎈\na\n# 🎉\nb", "#🎉").unwrap(), "# 🎉\nb");
}

#[test]
fn suggests_the_most_similar_heading() {
    assert_eq!(suggest_subpath(NOTE, "#Date").as_deref(), Some("#Dates"));
    assert_eq!(suggest_subpath(NOTE, "#Unrelated"), None);
}
