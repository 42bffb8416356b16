//! Every format that was ever released must open whole. Each has a directory in `tests` that never changes.

use super::{Action, History};
use serde_json::{Value, json};
use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

/// Copies a directory, decompressing its `.zst` files.
fn unpack_fixture(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap() {
        let path = entry.unwrap().path();
        let copy = to.join(path.file_name().unwrap());
        if path.is_dir() {
            unpack_fixture(&path, &copy);
        } else if path.extension().is_some_and(|extension| extension == "zst") {
            fs::write(copy.with_extension(""), zstd::decode_all(fs::File::open(path).unwrap()).unwrap()).unwrap();
        } else {
            fs::copy(path, copy).unwrap();
        }
    }
}

#[test]
fn format_1_opens_whole() {
    let directory = tempfile::tempdir().unwrap();
    unpack_fixture(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/history-1"), directory.path());
    let history = History::open(&directory.path().join("history"), std::sync::Arc::new(crate::SystemClock));
    assert_eq!(history.describe_problem(), None);

    let ((head, _), mut records) = (history.load_head(Path::new("/vault/plan.canvas")), Vec::new());
    let collect_record = |revision, record| {
        records.push((revision, record));
        ControlFlow::<()>::Continue(())
    };
    history.walk(&head, head.revision, collect_record).unwrap();
    let revisions = records.iter().map(|(revision, record)| {
        let content = history.read_content(&head, *revision).unwrap();
        let text = content.document().map(|document| document.text());
        json!({"revision": revision, "author": record.author, "summary": record.summary, "text": text})
    });
    let expected: Vec<Value> =
        serde_json::from_slice(&fs::read(directory.path().join("revisions.json")).unwrap()).unwrap();
    assert_eq!(revisions.collect::<Vec<_>>(), expected);

    let actions: Vec<Action> = records.iter().rev().map(|(_, record)| record.action).collect();
    let (undo, redo) = (Action::Undo { reverts: 2 }, Action::Redo { reverts: 3 });
    assert_eq!(actions[..5], [Action::Baseline, Action::Edit, undo, redo, Action::External { based_on: Some(3) }]);
    assert_eq!(records[2].1.moved_from.as_deref(), Some(Path::new("/vault/old.canvas")));
    assert_eq!(history.compute_next_revision(&head), 9);
}
