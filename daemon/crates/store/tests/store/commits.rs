//! An acknowledged write is on disk, and a failed one changed nothing.

use crate::fixture::*;
use std::io::ErrorKind as IoErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{fs, thread};
use store::failpoints::set_hook;
use store::{CommitWarning, ErrorKind, Event, IdempotencyKey, StoreError, WriteContext};

#[test]
fn a_commit_writes_the_file_records_a_revision_and_publishes_it() {
    let fixture = Fixture::new();
    let mut events = fixture.store().subscribe();
    let committed = fixture.add_card("b");
    assert_eq!((committed.revision, committed.summary.as_str()), (2, "Added node \"Card b\""));
    assert_eq!(fixture.read_text(PLAN), serialize_cards(&["a", "b"]));
    assert_eq!(fixture.list_files(), [PLAN]);
    assert_eq!(fixture.read_revision(PLAN, 1).unwrap().document.text(), serialize_cards(&["a"]));
    assert!(matches!(events.try_recv(), Ok(Event::Changed { revision: 2, .. })));
}

#[test]
fn an_error_at_any_step_changes_nothing() {
    let fixture = Fixture::new();
    for step in ["create", "write", "sync", "check", "rename"] {
        set_hook(step, || Err(IoErrorKind::StorageFull.into()));
        assert_eq!(fixture.try_add_card(&fixture.context(), "b").unwrap_err().kind(), ErrorKind::Io, "{step}");
        assert_eq!((fixture.read_card_ids(), fixture.list_files()), (vec!["a".into()], vec![PLAN.into()]), "{step}");
        assert_eq!(fixture.list_summaries(PLAN).len(), 1, "{step}");
    }
}

#[test]
fn a_failed_directory_sync_reports_an_unknown_outcome() {
    let fixture = Fixture::new();
    set_hook("sync_folder", || Err(IoErrorKind::Other.into()));
    assert_eq!(fixture.try_add_card(&fixture.context(), "b").unwrap_err().kind(), ErrorKind::OutcomeUnknown);
    assert_eq!(fixture.read(PLAN).unwrap().revision, 2);
}

#[test]
fn a_write_for_another_revision_is_refused() {
    let fixture = Fixture::new();
    fixture.save(PLAN, &serialize_cards(&["a", "external"]));
    let error =
        fixture.try_add_card(&WriteContext { expected_revision: Some(1), ..fixture.context() }, "b").unwrap_err();
    assert!(matches!(error, StoreError::RevisionConflict { revision: 2, expected_revision: 1, .. }), "{error}");
}

#[test]
fn a_resent_request_is_applied_once_across_a_restart() {
    let mut fixture = Fixture::new();
    for resent in [false, true] {
        let key = IdempotencyKey { key: "request".into(), resent };
        let committed = fixture.try_add_card(&WriteContext { idempotency_key: Some(&key), ..fixture.context() }, "b");
        assert_eq!(committed.unwrap().revision, 2);
        fixture.restart();
    }
    assert_eq!(fixture.read_card_ids(), ["a", "b"]);
}

#[test]
fn a_file_in_use_is_retried() {
    let fixture = Fixture::new();
    let mark_busy = || (0..3).for_each(|_| set_hook("rename", || Err(IoErrorKind::ResourceBusy.into())));
    mark_busy();
    assert_eq!(fixture.add_card("b").revision, 2);
    mark_busy();
    fixture.move_canvas(PLAN, "moved", &fixture.context()).unwrap();
    mark_busy();
    fixture.delete("moved", &fixture.context()).unwrap();
    assert_eq!(fixture.list_files(), [""; 0]);
}

#[test]
fn a_panic_in_a_change_leaves_the_canvas_writable() {
    let fixture = Fixture::new();
    let edit_with_panic = || fixture.edit::<StoreError>(PLAN, &fixture.context(), |_| panic!("injected panic"));
    assert!(catch_unwind(AssertUnwindSafe(edit_with_panic)).is_err());
    assert_eq!(fixture.add_card("b").revision, 2);
}

#[test]
fn two_stores_on_one_root_lose_no_acknowledged_edit() {
    let first = Fixture::new();
    let second = first.open_second_store();
    thread::scope(|scope| {
        for (prefix, fixture) in [("first", &first), ("second", &second)] {
            scope.spawn(move || (0..40).for_each(|index| drop(fixture.add_card(&format!("{prefix}{index}")))));
        }
    });
    assert_eq!((first.read_card_ids().len(), first.list_files()), (81, vec![PLAN.into()]));
}

#[test]
fn new_names_must_be_portable_and_existing_ones_need_not_be() {
    let fixture = Fixture::new();
    let create_empty_canvas = |name| fixture.create(name, &fixture.context(), create_document(&[]), true);
    assert_eq!(create_empty_canvas("sub/CON").unwrap_err().kind(), ErrorKind::InvalidInput);
    assert_eq!(fixture.list_files(), [PLAN]);
    assert!(matches!(
        create_empty_canvas("C# basics").unwrap().warnings[..],
        [CommitWarning::UnlinkableName { character: '#' }]
    ));
    if cfg!(unix) {
        fs::write(fixture.root.join("why?.canvas"), "{}").unwrap();
        create_empty_canvas("why?").unwrap();
    }
}

#[cfg(unix)]
#[test]
fn a_write_keeps_the_mode_and_extended_attributes_and_reports_hard_links() {
    use std::os::unix::fs::PermissionsExt;
    let fixture = Fixture::new();
    let path = fixture.root.join(PLAN);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    rustix::fs::setxattr(&path, "user.tag", b"red", rustix::fs::XattrFlags::empty()).unwrap();
    fs::hard_link(&path, fixture.root.join("link")).unwrap();
    assert!(matches!(fixture.add_card("b").warnings[..], [CommitWarning::HardLinksDetached { count: 1 }]));
    let mut value = [0; 3];
    rustix::fs::getxattr(&path, "user.tag", &mut value[..]).unwrap();
    assert_eq!((&value, path.metadata().unwrap().permissions().mode() & 0o777), (b"red", 0o640));
}

#[cfg(unix)]
#[test]
fn symlinks_are_followed_only_inside_the_root() {
    let fixture = Fixture::new();
    let outside = fixture.root.with_file_name("outside.canvas");
    fs::write(&outside, "{}").unwrap();
    let read_through_symlink = |name: &str, target: &std::path::Path| {
        std::os::unix::fs::symlink(target, fixture.root.join(name)).unwrap();
        fixture.read(name).map(|snapshot| snapshot.filename.to_string()).map_err(|error| error.kind())
    };
    assert_eq!(read_through_symlink("absolute.canvas", &fixture.root.join(PLAN)), Ok(PLAN.into()));
    assert_eq!(read_through_symlink("relative.canvas", PLAN.as_ref()), Ok(PLAN.into()));
    assert_eq!(read_through_symlink("escaping.canvas", &outside), Err(ErrorKind::InvalidInput));
    assert_eq!(
        read_through_symlink("dangling.canvas", &outside.with_file_name("missing.canvas")),
        Err(ErrorKind::InvalidInput)
    );
}
