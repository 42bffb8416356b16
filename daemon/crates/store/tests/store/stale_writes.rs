//! A save that was made from an older copy is reported, and its dropped changes can be restored.

use crate::fixture::*;
use store::{Client, RevertRequest, Revision, StaleWrite};

/// Saves `text` as another program, and returns its revision.
fn save_externally(fixture: &Fixture, text: &str) -> Revision {
    fixture.save(PLAN, text);
    fixture.read(PLAN).unwrap().revision
}

fn take_notices(fixture: &Fixture, client: &Client) -> Vec<Revision> {
    let notices = fixture.take_stale_write_notices(&fixture.read(PLAN).unwrap().filename, client);
    notices.iter().map(|notice| notice.revision).collect()
}

fn restore(fixture: &Fixture, revision: Revision) {
    fixture.revert(PLAN, RevertRequest::Redo(Some(revision)), &fixture.context()).unwrap();
}

#[test]
fn each_client_is_notified_once_after_any_delay_and_restart() {
    let mut fixture = Fixture::new();
    fixture.add_card("own");
    save_externally(&fixture, &serialize_cards(&["a", "own", "external"]));
    fixture.clock.advance(DAY * 2);
    let revision = save_externally(&fixture, &serialize_cards(&["a"]));
    assert_eq!(take_notices(&fixture, &create_client("agent", Some("same name"))), [revision]);
    fixture.clock.advance(DAY * 2);
    for expected in [vec![revision], vec![]] {
        fixture.restart();
        assert_eq!(take_notices(&fixture, &fixture.agent), expected);
    }
    assert_eq!(take_notices(&fixture, &create_client("unaffected", Some("later"))), [0; 0]);
    assert_eq!(fixture.list_stale_writes(PLAN).unwrap(), [StaleWrite { revision, based_on: 1, last_dropped: 3 }]);
    restore(&fixture, revision);
    assert_eq!(
        (fixture.read_card_ids().join(" "), fixture.list_stale_writes(PLAN).unwrap()),
        ("a external own".into(), vec![])
    );
}

#[test]
fn restoring_keeps_both_versions_of_a_text_once() {
    for texts in [["Card a, agent's wording", "Card a, a person's wording"], ["卡片 甲乙", "卡片 丙丁"]] {
        let fixture = Fixture::new();
        let [own, external] = texts.map(|text| serialize_cards(&["a"]).replace("Card a", text));
        fixture.replace_text(&fixture.agent, &own);
        let revision = save_externally(&fixture, &external);
        restore(&fixture, revision);
        restore(&fixture, revision);
        assert!(
            texts.iter().all(|text| fixture.read_text(PLAN).matches(text).count() == 1),
            "{}",
            fixture.read_text(PLAN)
        );
        assert_eq!(fixture.list_stale_writes(PLAN).unwrap(), []);
    }
}

#[test]
fn the_base_is_found_behind_hundreds_of_revisions() {
    let fixture = Fixture::new();
    let mut base = (0, String::new());
    for index in 0..230 {
        let revision = fixture.add_card(&format!("card{index}")).revision;
        if index == 17 {
            base = (revision, fixture.read_text(PLAN));
        }
    }
    let revision = save_externally(&fixture, &base.1.replace("Card a", "Edited"));
    assert_eq!(fixture.list_stale_writes(PLAN).unwrap()[0].based_on, base.0);
    restore(&fixture, revision);
    assert_eq!(fixture.read_card_ids().len(), 231);
}

#[test]
fn work_that_another_program_saved_is_reported_until_it_returns() {
    let fixture = Fixture::new();
    save_externally(&fixture, &serialize_cards(&["a", "external"]));
    let revision = save_externally(&fixture, &serialize_cards(&["a"]));
    assert_eq!(take_notices(&fixture, &fixture.agent), [revision]);
    save_externally(&fixture, &serialize_cards(&["a", "external"]));
    assert_eq!(fixture.list_stale_writes(PLAN).unwrap(), []);
}

#[test]
fn ordinary_editing_in_another_program_is_not_reported() {
    let fixture = Fixture::new();
    let serialize_with_text = |text: &str| serialize_cards(&["a", "b"]).replace("Card a", text);
    fixture.replace_text(&fixture.agent, &serialize_with_text("The vendor ships the frist batch in May"));
    let saves = [
        serialize_with_text("The vendor ships the first batch in May"),
        serialize_with_text("The vendor ships the first batch in May, teh"),
        serialize_with_text("The vendor ships the first batch in May"),
        serialize_with_text("The vendor ships the first batch in May").replacen("\"x\":0", "\"x\":40", 1),
        serialize_with_text("The vendor ships the first batch in May"),
    ];
    for text in saves {
        save_externally(&fixture, &text);
        assert_eq!(fixture.list_stale_writes(PLAN).unwrap(), [], "{text}");
    }
}
