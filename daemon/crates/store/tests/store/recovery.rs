//! History and the files agree after a crash at any step.
//!
//! A crash is simulated by copying the root and the history at that step, and restoring the copy afterwards.

use crate::fixture::*;
use std::path::{Path, PathBuf};
use std::{fs, io};
use store::failpoints::set_hook;
use store::{CommitWarning, ErrorKind, RevertRequest};

fn copy_directory(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for path in fs::read_dir(from).unwrap().map(|entry| entry.unwrap().path()) {
        let copy = to.join(path.file_name().unwrap());
        // A checkpoint in the background may remove its temporary file meanwhile.
        if path.is_dir() { copy_directory(&path, &copy) } else { drop(fs::copy(&path, copy)) }
    }
}

/// Runs `operation`, and restarts from the state in which it reached `step` for the `occurrence`th time.
fn crash_at(fixture: &mut Fixture, step: &'static str, occurrence: usize, operation: impl FnOnce(&Fixture)) {
    let get_copy_path = |path: &PathBuf| path.with_extension("crashed");
    let directories = [fixture.root.clone(), fixture.resolve_config_path("")];
    (1..occurrence).for_each(|_| set_hook(step, || Ok(())));
    let copied = directories.clone();
    set_hook(step, move || {
        copied.iter().for_each(|path| copy_directory(path, &get_copy_path(path)));
        Ok(())
    });
    operation(fixture);
    fixture.stop();
    for path in &directories {
        wait_until(|| fs::remove_dir_all(path).is_ok());
        fs::rename(get_copy_path(path), path).unwrap();
    }
    fixture.restart();
}

#[test]
fn an_edit_is_applied_and_recorded_or_neither() {
    for (step, is_applied) in
        [("write", false), ("check", false), ("rename", false), ("replaced", true), ("sync_folder", true)]
    {
        let mut fixture = Fixture::new();
        crash_at(&mut fixture, step, 1, |fixture| drop(fixture.add_card("b")));
        let expected_count = 1 + usize::from(is_applied);
        assert_eq!(
            (fixture.list_summaries(PLAN).len(), fixture.read_card_ids().len()),
            (expected_count, expected_count),
            "{step}"
        );
        assert_eq!(fixture.list_files(), [PLAN], "{step}");
    }
}

#[test]
fn a_delete_is_applied_and_recorded_or_neither() {
    for (step, expected_files) in [("rename", &[PLAN][..]), ("sync_folder", &[])] {
        let mut fixture = Fixture::new();
        crash_at(&mut fixture, step, 1, |fixture| drop(fixture.delete(PLAN, &fixture.context())));
        assert_eq!(fixture.list_summaries(PLAN)[0] == "agent: Deleted", expected_files.is_empty(), "{step}");
        assert_eq!(fixture.list_files(), expected_files, "{step}");
    }
}

#[test]
fn a_save_that_was_displaced_just_before_a_crash_is_merged() {
    let mut fixture = Fixture::new();
    let path = fixture.root.join(PLAN);
    set_hook("rename", move || fs::write(path, serialize_cards(&["a", "external"])));
    crash_at(&mut fixture, "replaced", 1, |fixture| drop(fixture.add_card("own")));
    assert_eq!(list_card_ids(&fixture.read(PLAN).unwrap().document), ["a", "external", "own"]);
}

#[test]
fn relinking_finishes_after_a_crash() {
    let mut fixture = Fixture::new();
    let link = canvas::Canvas::default().with_node(canvas::Node::file("link", PLAN)).to_document();
    let names: Vec<_> = (0..5).map(|index| format!("index{index}.canvas")).collect();
    names.iter().for_each(|name| fixture.save(name, link.text()));
    crash_at(&mut fixture, "write", 3, |fixture| drop(fixture.move_canvas(PLAN, "moved", &fixture.context())));
    fixture.read("moved").unwrap();
    assert!(names.iter().all(|name| fixture.read_text(name).contains("moved.canvas")));
}

#[test]
fn a_temporary_file_restored_from_a_backup_removes_no_revision() {
    let mut fixture = Fixture::new();
    let (root, backup) = (fixture.root.clone(), fixture.root.with_extension("backup"));
    let backup_path = backup.clone();
    set_hook("rename", move || {
        copy_directory(&root, &backup_path);
        fs::remove_file(backup_path.join(PLAN))
    });
    for id in ["b", "c", "d"] {
        fixture.add_card(id);
    }
    fixture.stop();
    copy_directory(&backup, &fixture.root);
    fixture.restart();
    let card_counts =
        (1..=4).map(|revision| list_card_ids(&fixture.read_revision(PLAN, revision).unwrap().document).len());
    assert_eq!((card_counts.collect::<Vec<_>>(), fixture.list_files()), (vec![1, 2, 3, 4], vec![PLAN.into()]));
}

#[test]
fn a_missing_or_corrupt_snapshot_is_written_again_before_a_delete() {
    let corruptions: [fn(PathBuf) -> io::Result<()>; 2] = [fs::remove_file, |path| fs::write(path, "garbage")];
    for corrupt_file in corruptions {
        let fixture = Fixture::new();
        fixture.add_card("b");
        fs::read_dir(fixture.resolve_config_path("history/snapshots"))
            .unwrap()
            .for_each(|entry| corrupt_file(entry.unwrap().path()).unwrap());
        fixture.delete(PLAN, &fixture.context()).unwrap();
        assert_eq!(list_card_ids(&fixture.read_revision(PLAN, 2).unwrap().document), ["a", "b"]);
        let mut fixture = fixture;
        fixture.restart();
        fixture.undo_as(&fixture.agent).unwrap();
        assert_eq!(fixture.read_card_ids(), ["a", "b"]);
    }
}

#[test]
fn history_reopens_after_a_full_disk() {
    let fixture = Fixture::new();
    set_hook("record", || Err(io::ErrorKind::StorageFull.into()));
    let unrecorded = fixture.add_card("b");
    assert!(matches!(unrecorded.warnings[..], [CommitWarning::NotRecorded(_)]));
    assert_eq!(fixture.delete(PLAN, &fixture.context()).unwrap_err().kind(), ErrorKind::HistoryUnavailable);

    wait_until(|| fixture.store().get_status().history_problem.is_none());
    let recorded = fixture.add_card("c");
    assert!(recorded.warnings.is_empty() && recorded.revision > unrecorded.revision);
    fixture.undo_as(&fixture.agent).unwrap();
    assert_eq!(fixture.read_card_ids(), ["a", "b"]);
    fixture.revert(PLAN, RevertRequest::Restore(1), &fixture.context()).unwrap();
    assert_eq!(fixture.read_card_ids(), ["a"]);
}
