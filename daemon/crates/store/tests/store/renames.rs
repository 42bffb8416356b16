//! Which file a history belongs to, and who may read it.

use crate::fixture::*;
use std::fs;
use store::{ErrorKind, RevertRequest, StoreError};

#[test]
fn history_follows_a_rename_and_the_old_name_leads_to_the_new() {
    let mut fixture = Fixture::new();
    fixture.add_card("b");
    fixture.move_canvas(PLAN, "second", &fixture.context()).unwrap();
    fixture.stop();
    fs::remove_file(fixture.root.join("second.canvas")).unwrap();
    fixture.save("sub/third.canvas", &serialize_cards(&["a", "b", "c"]));
    fixture.restart();
    let Err(StoreError::CanvasNotFound { details, .. }) = fixture.read(PLAN) else { panic!("plan still exists") };
    assert_eq!(details.moved_to.as_deref(), Some("sub/third.canvas"));
    assert_eq!(list_card_ids(&fixture.read_revision("sub/third", 1).unwrap().document), ["a"]);
}

#[test]
fn a_change_of_letter_case_is_a_move() {
    let fixture = Fixture::new();
    let moved = fixture.move_canvas(PLAN, "Plan", &fixture.context()).unwrap();
    assert_eq!((moved.committed.revision, fixture.list_files()), (2, vec!["Plan.canvas".into()]));
    fs::rename(fixture.root.join("Plan.canvas"), fixture.root.join("PLAN.canvas")).unwrap();
    assert_eq!(fixture.list_summaries("PLAN")[0], "outside: Moved from Plan.canvas");
}

#[test]
fn shared_ids_alone_are_no_rename() {
    let fixture = Fixture::new();
    fs::remove_file(fixture.root.join(PLAN)).unwrap();
    fixture.save("recipes.canvas", &serialize_cards(&["a"]).replace("Card a", "Soup"));
    assert_eq!(fixture.list_summaries("recipes"), ["outside: Found with 1 node and 0 edges"]);
    assert_eq!(fixture.list_deleted().unwrap()[0].filename.as_str(), PLAN);
    assert_eq!(fixture.read_revision(PLAN, 1).unwrap().document.text(), serialize_cards(&["a"]));
}

#[test]
fn history_stays_with_a_name_that_a_sync_tool_replaces() {
    for copy_name in ["plan.sync-conflict-1.canvas", "plan 2.canvas"] {
        let fixture = Fixture::new();
        fixture.add_card("local");
        fs::rename(fixture.root.join(PLAN), fixture.root.join(copy_name)).unwrap();
        assert_eq!(fixture.list_summaries(copy_name)[0], "outside: Moved from plan.canvas");
        fixture.save(PLAN, &serialize_cards(&["a", "remote"]));
        assert_eq!(list_card_ids(&fixture.read_revision(PLAN, 2).unwrap().document), ["a", "local"]);
        assert_eq!(list_card_ids(&fixture.read(copy_name).unwrap().document), ["a", "local"]);
        let revision = fixture.list_stale_writes(PLAN).unwrap()[0].revision;
        fixture.revert(PLAN, RevertRequest::Redo(Some(revision)), &fixture.context()).unwrap();
        assert_eq!(fixture.read_card_ids(), ["a", "local", "remote"]);
    }
}

#[test]
fn a_nested_root_cannot_read_revisions_that_precede_the_move_into_it() {
    let fixture = Fixture::new();
    fixture.add_card("private");
    fixture.undo_as(&fixture.agent).unwrap();
    let arrival = fixture.move_canvas(PLAN, "shared/plan", &fixture.context()).unwrap().committed.revision;
    let nested = fixture.store().open_workspace(&fixture.root.join("shared")).unwrap();
    assert_eq!(nested.read_revision(PLAN, 2).unwrap_err().kind(), ErrorKind::NotFound);
    for request in [RevertRequest::Restore(2), RevertRequest::Redo(Some(3)), RevertRequest::Undo(Some(arrival))] {
        assert!(nested.revert(PLAN, request, &fixture.context()).is_err(), "{request:?}");
    }
    let revisions = nested.list_revisions(PLAN, 0, 10).unwrap().revisions;
    assert_eq!(
        revisions.iter().map(|revision| &revision.summary).collect::<Vec<_>>(),
        ["Moved from outside this directory"]
    );
    fixture.read_revision("shared/plan", 2).unwrap();
}

#[test]
fn history_follows_a_root_that_is_renamed_or_moved_by_copying() {
    let mut fixture = Fixture::new();
    let revision = fixture.add_card("b").revision;
    for (name, is_copied) in [("x", false), ("y", false), ("z", true), ("vault", false)] {
        fixture.stop();
        let new_root = fixture.root.with_file_name(name);
        if is_copied {
            save_by_rename(&new_root.join(PLAN), &fixture.read_text(PLAN));
            wait_until(|| fs::remove_dir_all(&fixture.root).is_ok());
        } else {
            wait_until(|| fs::rename(&fixture.root, &new_root).is_ok());
        }
        fixture.root = new_root;
        fixture.restart();
        assert_eq!(fixture.read(PLAN).unwrap().revision, revision, "{name}");
        assert_eq!(list_card_ids(&fixture.read_revision(PLAN, 1).unwrap().document), ["a"]);
    }
}

#[test]
fn a_copy_of_a_root_starts_its_own_history() {
    let fixture = Fixture::new();
    fixture.add_card("b");
    let copy_root = fixture.root.with_file_name("copy");
    save_by_rename(&copy_root.join(PLAN), &fixture.read_text(PLAN));
    assert_eq!(fixture.store().open_workspace(&copy_root).unwrap().read(PLAN).unwrap().revision, 1);
    assert_eq!(fixture.list_summaries(PLAN).len(), 2);
}

#[test]
fn a_nested_root_reads_nothing_that_another_program_removed_before_moving_a_canvas_in() {
    let mut fixture = Fixture::new();
    fixture.replace_text(&fixture.agent, &serialize_cards(&["a", "b", "private"]));
    fixture.stop();
    fs::remove_file(fixture.root.join(PLAN)).unwrap();
    fixture.save("shared/plan.canvas", &serialize_cards(&["a", "b"]));
    fixture.restart();
    assert_eq!(fixture.list_summaries("shared/plan").len(), 4);
    let nested = fixture.store().open_workspace(&fixture.root.join("shared")).unwrap();
    assert_eq!(nested.list_revisions(PLAN, 0, 10).unwrap().revisions[0].summary, "Moved from outside this directory");
    assert_eq!(nested.read_revision(PLAN, 3).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(nested.list_stale_writes(PLAN).unwrap(), []);
}

#[cfg(unix)]
#[test]
fn history_follows_a_renamed_root_whose_old_path_was_created_again() {
    let fixture = Fixture::new();
    fixture.add_card("b");
    let new_root = fixture.root.with_file_name("renamed");
    fs::rename(&fixture.root, &new_root).unwrap();
    fixture.create("new", &fixture.context(), create_document(&["new"]), false).unwrap();
    assert_eq!(fixture.read(PLAN).unwrap_err().kind(), ErrorKind::NotFound);
    let renamed = fixture.store().open_workspace(&new_root).unwrap();
    assert_eq!(list_card_ids(&renamed.read_revision(PLAN, 1).unwrap().document), ["a"]);
    assert!(renamed.list_revisions("new", 0, 10).is_err());
    assert_eq!(fixture.list_summaries("new").len(), 1);
}
