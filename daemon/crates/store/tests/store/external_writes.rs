//! A save by another program during a commit ends up in the file or in history.

use crate::fixture::*;
use store::failpoints::set_hook;

fn save_at_step(fixture: &Fixture, step: &'static str, text: String) {
    let path = fixture.root.join(PLAN);
    set_hook(step, move || {
        save_by_rename(&path, &text);
        Ok(())
    });
}

#[test]
fn a_save_before_or_after_the_final_check_is_merged() {
    for step in ["sync", "check", "rename"] {
        let fixture = Fixture::new();
        save_at_step(&fixture, step, serialize_cards(&["a", "external"]));
        fixture.add_card("own");
        assert_eq!(fixture.read_card_ids(), ["a", "external", "own"], "{step}");
        assert_eq!(fixture.list_files(), [PLAN], "{step}");
    }
}

#[test]
fn a_save_during_a_delete_recreates_the_canvas() {
    let fixture = Fixture::new();
    save_at_step(&fixture, "rename", serialize_cards(&["a", "external"]));
    fixture.delete(PLAN, &fixture.context()).unwrap();
    assert_eq!(fixture.read_card_ids(), ["a", "external"]);
}

#[test]
fn a_displaced_save_that_cannot_be_merged_is_recorded() {
    let fixture = Fixture::new();
    let text = "<<<<<<< conflict markers";
    save_at_step(&fixture, "rename", text.into());
    fixture.add_card("own");
    wait_until(|| fixture.read_revision_content(PLAN, 3).is_ok_and(|content| content.bytes() == Some(text.as_bytes())));
    assert_eq!(list_card_ids(&fixture.read(PLAN).unwrap().document), ["a", "own"]);
}

#[cfg(unix)]
#[test]
fn late_writes_through_an_old_descriptor_are_merged() {
    use std::os::unix::fs::FileExt;
    for has_exchange in [true, false] {
        let fixture = Fixture::new();
        let descriptor = std::fs::File::options().write(true).open(fixture.root.join(PLAN)).unwrap();
        if !has_exchange {
            set_hook("exchange", || Err(std::io::Error::from_raw_os_error(libc::EINVAL)));
        }
        fixture.add_card("own");
        descriptor.set_len(0).unwrap();
        assert_eq!(list_card_ids(&fixture.read(PLAN).unwrap().document), ["a", "own"]);
        descriptor.write_all_at(serialize_cards(&["a", "first"]).as_bytes(), 0).unwrap();
        assert_eq!(list_card_ids(&fixture.read(PLAN).unwrap().document), ["a", "first", "own"]);

        // No call follows this one, so the background thread must find it.
        descriptor.write_all_at(serialize_cards(&["a", "first", "second"]).as_bytes(), 0).unwrap();
        drop(descriptor);
        wait_until(|| fixture.read_card_ids() == ["a", "first", "own", "second"] && fixture.list_files() == [PLAN]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_late_write_while_no_store_is_open_is_merged_at_the_next_start() {
    use std::os::unix::fs::FileExt;
    let mut fixture = Fixture::new();
    let descriptor = std::fs::File::options().write(true).open(fixture.root.join(PLAN)).unwrap();
    fixture.add_card("own");
    fixture.restart();
    descriptor.write_all_at(serialize_cards(&["a", "external"]).as_bytes(), 0).unwrap();
    drop(descriptor);
    assert_eq!(list_card_ids(&fixture.read(PLAN).unwrap().document), ["a", "external", "own"]);
    assert_eq!(fixture.list_files(), [PLAN]);
}

#[test]
fn a_directory_that_cannot_be_listed_is_reported() {
    let fixture = Fixture::new();
    fixture.save("sub/b.canvas", "{}");
    let store = store::Store::open_detached(fixture.resolve_config_path("backups"));
    let workspace = store.open_workspace(&fixture.root).unwrap();
    let inject_permission_error = || Err(std::io::ErrorKind::PermissionDenied.into());
    set_hook("list", inject_permission_error);
    assert!(workspace.list("", 0).is_err());
    set_hook("list", || Ok(()));
    set_hook("list", inject_permission_error);
    let listing = workspace.list("", 0).unwrap();
    assert_eq!((listing.total, listing.skipped_directories[0].filename.as_str()), (1, "sub"));
    assert_eq!(workspace.list("", 0).unwrap().total, 2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_canvas_in_the_cloud_is_downloaded_only_by_reading_it() {
    use std::os::unix::fs::PermissionsExt;
    let fixture = Fixture::new();
    let path = fixture.root.join(".evicted");
    std::fs::write(&path, serialize_cards(&["remote"])).unwrap();
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o1644)).unwrap();
    std::fs::rename(path, fixture.root.join("evicted.canvas")).unwrap();
    assert!(matches!(
        fixture.list("", 0).unwrap().canvases.next().unwrap().counts,
        Err(store::StoreError::NotDownloaded { .. })
    ));
    let results = fixture.search("remote", None, 0..10, false).unwrap();
    assert_eq!((results.total, results.skipped.len()), (0, 1));
    assert_eq!(list_card_ids(&fixture.read("evicted").unwrap().document), ["remote"]);
}
