//! What the store keeps in memory.

use crate::fixture::*;
use canvas::Document;
use std::sync::{Arc, Weak};
use store::Store;

fn count_alive(documents: &[Weak<Document>]) -> usize {
    documents.iter().filter(|document| document.strong_count() > 0).count()
}

#[test]
fn the_cache_counts_created_canvases() {
    let fixture = Fixture::new();
    let text = serialize_cards(&["a"]).replace("Card a", &"x".repeat(4 << 20));
    let create_large_canvas = |index| {
        let committed =
            fixture.create(&format!("large{index}"), &fixture.context(), Document::parse(&text).unwrap(), false);
        Arc::downgrade(committed.unwrap().content.document().unwrap())
    };
    let documents: Vec<_> = (0..12).map(create_large_canvas).collect();
    assert!((1..=8).contains(&count_alive(&documents)), "{} are cached", count_alive(&documents));
    assert!(fixture.read("large0").unwrap().document.text() == text);
}

#[test]
fn a_detached_store_caches_a_bounded_number_of_files_and_frees_them() {
    let fixture = Fixture::new();
    let root = fixture.root.with_file_name("many");
    (0..300).for_each(|index| save_by_rename(&root.join(format!("{index}.canvas")), "{}"));
    let store = Store::open_detached(fixture.resolve_config_path("backups"));
    let read_weak_document =
        |index| Arc::downgrade(&store.open_workspace(&root).unwrap().read(&format!("{index}")).unwrap().document);
    let documents: Vec<_> = (0..300).map(read_weak_document).collect();
    assert_eq!(count_alive(&documents), 256);
    drop(store);
    assert_eq!(count_alive(&documents), 0);
}

#[test]
fn dropping_a_store_ends_its_threads_and_frees_its_documents() {
    let mut fixture = Fixture::new();
    let document = Arc::downgrade(fixture.add_card("b").content.document().unwrap());
    fixture.stop();
    wait_until(|| document.strong_count() == 0);
}
