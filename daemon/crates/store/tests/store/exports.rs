//! An export never destroys a file without a copy.

use crate::fixture::*;
use std::fs;
use store::ErrorKind;
use store::failpoints::set_hook;

#[test]
fn only_an_unmodified_export_is_replaced_without_a_backup() {
    let fixture = Fixture::new();
    let save_export = |text: &str| {
        let saved = fixture.save_export("diary.md", text.as_bytes(), true).unwrap();
        assert_eq!(fixture.read_text("diary.md"), text);
        saved.backup_path.map(|path| fs::read_to_string(path).unwrap())
    };
    fixture.save("diary.md", "A note");
    assert_eq!(fixture.save_export("diary.md", b"", false).unwrap_err().kind(), ErrorKind::AlreadyExists);
    assert_eq!(save_export("First export").as_deref(), Some("A note"));
    assert_eq!(save_export("Second export"), None);
    fixture.save("diary.md", "Second export, annotated");
    assert_eq!(save_export("Third export").as_deref(), Some("Second export, annotated"));

    let path = fixture.root.join("diary.md");
    set_hook("rename", move || fs::write(path, "Saved at the same moment"));
    assert_eq!(save_export("Fourth export").as_deref(), Some("Saved at the same moment"));
    assert_eq!(fixture.list_files(), ["diary.md", PLAN]);
}

#[test]
fn a_file_that_cannot_be_backed_up_is_not_replaced() {
    let fixture = Fixture::new();
    fixture.save("diary.md", "A note");
    fs::write(fixture.resolve_config_path("backups"), "").unwrap();
    assert_eq!(fixture.save_export("diary.md", b"Export", true).unwrap_err().kind(), ErrorKind::Io);
    assert_eq!((fixture.read_text("diary.md").as_str(), fixture.list_files().len()), ("A note", 2));
}
