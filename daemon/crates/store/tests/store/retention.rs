//! What history deletes by age, by size and on request.

use crate::fixture::*;
use std::fs;
use store::ErrorKind;

fn prune_daily(fixture: &Fixture, day_count: usize) {
    for _ in 0..day_count {
        fixture.clock.advance(DAY);
        fixture.store().prune_history();
    }
}

#[test]
fn changes_expire_by_age_and_revision_numbers_continue() {
    let fixture = Fixture::new();
    fixture.add_card("old");
    prune_daily(&fixture, 20);
    fixture.add_card("recent");
    prune_daily(&fixture, 9);
    assert_eq!(fixture.list_summaries(PLAN).len(), 3);
    prune_daily(&fixture, 2);
    assert_eq!(fixture.list_summaries(PLAN), ["agent: Added node \"Card recent\"", "agent: Oldest revision kept"]);
    assert_eq!(fixture.read_revision(PLAN, 1).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(fixture.undo_as(&fixture.agent).unwrap().committed.revision, 4);
    assert_eq!(fixture.read_card_ids(), ["a", "old"]);
}

#[test]
fn a_clock_jump_deletes_nothing_until_the_clock_has_stayed_there_for_a_day() {
    let mut fixture = Fixture::new();
    fixture.add_card("b");
    for jump in [DAY * 400, DAY * -400, DAY * 400] {
        fixture.clock.advance(jump);
        for _ in 0..2 {
            fixture.restart();
            fixture.store().prune_history();
        }
        assert_eq!(fixture.list_summaries(PLAN).len(), 2);
    }
    prune_daily(&fixture, 1);
    assert_eq!(fixture.list_summaries(PLAN).len(), 1);
}

#[test]
fn the_size_limit_deletes_the_oldest_changes_and_keeps_the_rest_readable() {
    let mut fixture = Fixture::new();
    fixture.retention.max_bytes = 3 << 20;
    fixture.restart();
    let mut random = fastrand::Rng::with_seed(1);
    let mut generate_text =
        || serialize_cards(&["a"]).replace("Card a", &String::from_iter((0..200_000).map(|_| random.alphanumeric())));
    let texts: Vec<_> = (0..24).map(|_| generate_text()).collect();
    texts.iter().for_each(|text| drop(fixture.replace_text(&fixture.agent, text)));
    fixture.store().prune_history();
    assert!(fixture.store().get_status().history_bytes < 3 << 20);
    let revisions = fixture.list_revisions(PLAN, 0, 100).unwrap().revisions;
    assert!((3..20).contains(&revisions.len()), "{} revisions", revisions.len());
    for revision in revisions.iter().map(|revision| revision.revision) {
        assert!(fixture.read_revision(PLAN, revision).unwrap().document.text() == texts[revision as usize - 2]);
    }
}

#[test]
fn clearing_deletes_text_that_was_removed_while_no_store_was_open() {
    let mut fixture = Fixture::new();
    for name in ["deleted", "edited"] {
        fixture.create(name, &fixture.context(), create_document(&["a", "confidential"]), false).unwrap();
    }
    fixture.stop();
    fs::remove_file(fixture.root.join("deleted.canvas")).unwrap();
    fixture.save("edited.canvas", &serialize_cards(&["a", "public"]));
    let root = std::mem::replace(&mut fixture.root, "/unused".into());
    fixture.restart();
    assert_eq!(fixture.store().clear_history(None).unwrap(), 2);
    assert_eq!(fs::read_dir(fixture.resolve_config_path("history/snapshots")).unwrap().count(), 1);

    let workspace = fixture.store().open_workspace(&root).unwrap();
    for name in ["deleted", "edited"] {
        assert_eq!(workspace.read_revision(name, 1).unwrap_err().kind(), ErrorKind::NotFound);
    }
    assert_eq!(workspace.read("edited").unwrap().revision, 2);
}
