//! Seeded, so that a failure repeats. `CANVASD_FUZZ_CASES` asks for a longer run.

use crate::{parse, to_fields};
use canvas::{Delta, Document, Kind, diff, merge};
use fastrand::Rng;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const TEXTS: [&str; 6] = ["", "plain", "\"quoted\" \\ back", "两行\n文字", "😀\u{0}\u{7f}", "},{\"id\":\"n0\"}"];

fn generate_value(rng: &mut Rng) -> Value {
    [json!(null), json!(1.5), json!([]), json!({}), json!([1, {"a": null}]), json!(TEXTS[2])][rng.usize(..6)].clone()
}

fn generate_node(rng: &mut Rng, id: String) -> Value {
    let (x, y, text) = (rng.i32(-500..500), rng.i32(-500..500), TEXTS[rng.usize(..6)]);
    match rng.u8(..4) {
        0 => json!({"id": id, "type": "group", "x": x, "y": y, "width": 700, "height": 700}),
        1 => {
            json!({"id": id, "type": "text", "text": text, "x": x, "y": y, "width": 9, "height": 9, "p": generate_value(rng)})
        }
        _ => json!({"id": id, "type": "text", "text": text, "x": x, "y": y, "width": 250, "height": 60}),
    }
}

/// Prints with random spacing.
fn print_with_random_spacing(value: &Value, rng: &mut Rng) -> String {
    let choose_whitespace = |rng: &mut Rng| ["", "", " ", "\n\t", "\r\n  "][rng.usize(..5)];
    let entries: Vec<String> = match value {
        Value::Array(items) => items.iter().map(|item| print_with_random_spacing(item, rng)).collect(),
        Value::Object(members) => members
            .iter()
            .map(|(key, value)| format!("{key:?}{}:{}", choose_whitespace(rng), print_with_random_spacing(value, rng)))
            .collect(),
        scalar => return format!("{}{scalar}{}", choose_whitespace(rng), choose_whitespace(rng)),
    };
    let (open, close) = if value.is_array() { ('[', ']') } else { ('{', '}') };
    let trailing = if !entries.is_empty() && rng.u8(..8) == 0 { "," } else { "" };
    format!(
        "{open}{}{}{trailing}{}{close}",
        choose_whitespace(rng),
        entries.join(&format!(",{}", choose_whitespace(rng))),
        choose_whitespace(rng)
    )
}

fn generate_file(rng: &mut Rng) -> (Value, String) {
    let count = rng.usize(..8);
    let nodes: Vec<_> = (0..count).map(|index| generate_node(rng, format!("n{index}"))).collect();
    let edges = (0..count / 2).map(|index| {
        json!({"id": format!("e{index}"), "fromNode": format!("n{}", rng.usize(..count)), "toNode": format!("n{index}")})
    });
    let mut value = json!({"nodes": nodes, "edges": edges.collect::<Vec<_>>(), "metadata": generate_value(rng)});
    value.as_object_mut().unwrap().retain(|_, value| value.as_array().is_none_or(|list| !list.is_empty()));
    let text = match rng.u8(..3) {
        0 => value.to_string(),
        1 => format!("{value:#}"),
        _ => print_with_random_spacing(&value, rng),
    };
    (value, text)
}

/// A few random edits, skipping those that are refused.
fn edit_randomly(document: &Document, rng: &mut Rng) -> Document {
    let mut document = document.clone();
    document.canvas();
    for _ in 0..rng.u8(1..5) {
        let mut editor = document.edit();
        for _ in 0..rng.u8(1..3) {
            let (id, edge) = (format!("n{}", rng.u8(..10)), format!("e{}", rng.u8(..5)));
            match rng.u8(..7) {
                0 | 1 => editor.add(Kind::Node, &to_fields(generate_node(rng, id))),
                2 => editor.add(Kind::Edge, &to_fields(json!({"id": edge, "fromNode": id, "toNode": "n0"}))),
                3 => editor.update(Kind::Node, &to_fields(json!({"id": id, "x": rng.i32(-99..99)}))),
                4 => editor.update(Kind::Node, &to_fields(json!({"id": id, "p": generate_value(rng)}))),
                5 => editor.remove(Kind::Edge, &edge),
                _ => editor.remove(Kind::Node, &id),
            };
        }
        document = editor.finish().unwrap_or_else(|_| document.clone());
    }
    document
}

/// The indexes and typed view that a splice reused must equal those of a new parse.
fn assert_matches_fresh_parse(document: &Document) {
    let reparsed = parse(document.text());
    assert_eq!(document.canvas(), reparsed.canvas());
    for kind in Kind::BOTH {
        let [spliced, parsed] = [document, &reparsed].map(|document| {
            let mut json = String::new();
            document.write_elements(kind, 0..document.count(kind), &mut json);
            json
        });
        assert_eq!(spliced, parsed);
        serde_json::from_str::<serde::de::IgnoredAny>(&spliced).unwrap();
    }
}

fn create_config() -> ProptestConfig {
    let cases = std::env::var("CANVASD_FUZZ_CASES").map_or(400, |cases| cases.parse().unwrap());
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(create_config())]

    #[test]
    fn parsing_keeps_the_text_and_its_meaning(seed: u64) {
        let (value, text) = generate_file(&mut Rng::with_seed(seed));
        let document = parse(&text);
        prop_assert_eq!(document.root().unwrap().to_value(), value);
        prop_assert_eq!(document.edit().finish().unwrap().text().to_owned(), text);
        prop_assert_eq!(document.canvas().to_document().canvas(), document.canvas());
    }

    #[test]
    fn a_change_applies_and_its_inverse_undoes_it(seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let before = parse(&generate_file(rng).1);
        let after = edit_randomly(&before, rng);
        assert_matches_fresh_parse(&after);
        prop_assert_eq!(after.validate(), []);
        let change = diff(&before, &after);
        prop_assert!(diff(&before.apply(&change).unwrap(), &after).is_empty());
        prop_assert!(diff(&after.apply(&change.inverse()).unwrap(), &before).is_empty());
        let deltas = [Delta::between(&before, &after), Delta::between(&after, &before)];
        prop_assert_eq!(Delta::replay(before.text().as_bytes(), &deltas[..1]).unwrap(), after.text().as_bytes());
        prop_assert_eq!(Delta::replay(before.text().as_bytes(), &deltas).unwrap(), before.text().as_bytes());
    }

    #[test]
    fn a_merge_of_valid_canvases_is_valid(seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let base = parse(&generate_file(rng).1);
        let (ours, theirs) = (edit_randomly(&base, rng), edit_randomly(&base, rng));
        let merged = merge(&base, &ours, &theirs).document;
        assert_matches_fresh_parse(&merged);
        prop_assert_eq!(merged.validate(), []);
        prop_assert_eq!(merge(&base, &ours, &base).document.text().to_owned(), ours.text());
    }

    #[test]
    fn corrupt_files_are_rejected_or_edited_consistently(seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let original = parse(&generate_file(rng).1);
        for _ in 0..12 {
            let mut bytes = original.text().as_bytes().to_vec();
            let offset = rng.usize(..bytes.len());
            let fragments = ["", "\"", "\\", "\\ud83d", ",", "{},", "null,", "\"id\":1,", "\"nodes\":[],", "e999", "0"];
            bytes.splice(offset..bytes.len().min(offset + rng.usize(..4)), fragments[rng.usize(..fragments.len())].bytes());
            let is_json = serde_json::from_slice::<Value>(&bytes).is_ok();
            match Document::from_bytes(bytes) {
                Ok(corrupt) => {
                    corrupt.validate();
                    assert_matches_fresh_parse(&edit_randomly(&corrupt, rng));
                    assert_matches_fresh_parse(&merge(&original, &edit_randomly(&original, rng), &corrupt).document);
                    let delta = Delta::between(&original, &corrupt);
                    prop_assert_eq!(Delta::replay(original.text().as_bytes(), [&delta]).unwrap(), corrupt.text().as_bytes());
                }
                Err((error, _)) => prop_assert!(!is_json || matches!(error.cause, canvas::Cause::OtherFormat(_))),
            }
        }
    }
}
