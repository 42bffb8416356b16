use notes::{LinkResolver, MAX_EMBED_DEPTH, Unavailable, Vault, blocks_to_plain_text, expand_embeds, parse_prefix};
use std::cell::Cell;

struct MemoryVault {
    files: Vec<(String, String)>,
    read_count: Cell<usize>,
}

impl Vault for MemoryVault {
    fn resolve_link(&self, link_path: &str, source_path: &str) -> Result<String, Unavailable> {
        let resolver: LinkResolver = self.files.iter().map(|(path, _)| path).collect();
        resolver.resolve(link_path, source_path).map(str::to_owned).ok_or(Unavailable::FileNotFound)
    }

    fn read_file(&self, path: &str) -> Result<Vec<u8>, Unavailable> {
        self.read_count.set(self.read_count.get() + 1);
        Ok(self.files.iter().find(|(known, _)| known == path).unwrap().1.clone().into_bytes())
    }
}

/// Returns the visible text of `source` with its embeds, and the number of files read.
fn expand(source: &str, files: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> (String, usize) {
    let files = files.into_iter().map(|(path, text)| (path.into(), text.into())).collect();
    let vault = MemoryVault { files, read_count: Cell::new(0) };
    let mut blocks = parse_prefix(source, usize::MAX);
    expand_embeds(&mut blocks, "Board.canvas", &vault);
    (blocks_to_plain_text(&blocks), vault.read_count.get())
}

#[test]
fn links_in_an_embedded_note_resolve_against_that_note() {
    let files = [("a/Outer.md", "# Top\n![[./Inner#^id]]\n![[#End]]\n# End\nlast"), ("a/Inner.md", "no\n\nyes ^id")];
    assert_eq!(expand("![[Outer#Top]]", files).0, "Outer > Top\nTop\n./Inner > ^id\nyes\nEnd\nEnd\nlast");
}

#[test]
fn a_cycle_stops_at_its_first_repetition() {
    assert_eq!(expand("![[A]]", [("A.md", "a ![[B]]"), ("B.md", "b ![[A]]")]), ("A\na\nB\nb\nA".to_owned(), 2));
}

#[test]
fn depth_and_breadth_are_limited() {
    let create_chain =
        |fan_out| (0..20).map(move |index| (format!("{index}.md"), format!("![[{}]]", index + 1).repeat(fan_out)));
    assert_eq!(expand("![[0]]", create_chain(1)).1, MAX_EMBED_DEPTH);
    assert_eq!(expand("![[0]]", create_chain(50)).1, 200);
}
