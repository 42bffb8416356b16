//! A store on a temporary directory, with a clock that only the test advances.

use canvas::{Canvas, Document, Kind, Node};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, thread};
use store::{
    Author, Client, ClientId, ClientProcess, ClientRegistration, Clock, Committed, Result, Retention, RevertRequest,
    Reverted, Store, StoreError, StoreOptions, Workspace, WriteContext,
};

pub const PLAN: &str = "plan.canvas";
pub const DAY: SignedDuration = SignedDuration::from_hours(24);

/// Advances by one millisecond at each reading, so that events have distinct times.
pub struct TestClock(Mutex<Timestamp>);

impl Clock for TestClock {
    fn now(&self) -> Timestamp {
        self.advance(SignedDuration::from_millis(1))
    }
}

impl TestClock {
    pub fn advance(&self, duration: SignedDuration) -> Timestamp {
        let mut now = self.0.lock();
        *now += duration;
        *now
    }
}

/// Dereferences to the workspace at `root`.
pub struct Fixture {
    opened: Option<(Arc<Workspace>, Arc<Store>)>,
    pub root: PathBuf,
    pub clock: Arc<TestClock>,
    pub retention: Retention,
    pub agent: Client,
    directory: Arc<tempfile::TempDir>,
    config_directory: PathBuf,
}

impl Deref for Fixture {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        &self.opened.as_ref().unwrap().0
    }
}

impl Fixture {
    /// A workspace whose `plan` has the one card `a`, recorded as revision 1.
    pub fn new() -> Self {
        let fixture = Self::open(Arc::new(tempfile::tempdir().unwrap()), "config");
        fixture.save(PLAN, &serialize_cards(&["a"]));
        assert_eq!(fixture.read(PLAN).unwrap().revision, 1);
        fixture
    }

    /// Another store on the same root, as a daemon with its own configuration directory has.
    pub fn open_second_store(&self) -> Self {
        Self::open(self.directory.clone(), "second-config")
    }

    fn open(directory: Arc<tempfile::TempDir>, config_name: &str) -> Self {
        let base = directory.path().canonicalize().unwrap();
        let mut fixture = Self {
            opened: None,
            root: base.join("vault"),
            clock: Arc::new(TestClock(Mutex::new(Timestamp::now()))),
            retention: Retention { max_age: (DAY * 30).unsigned_abs(), max_bytes: 512 << 20 },
            agent: create_client("agent", Some("first")),
            config_directory: base.join(config_name),
            directory,
        };
        fs::create_dir_all(&fixture.root).unwrap();
        fixture.restart();
        fixture
    }

    pub fn stop(&mut self) {
        self.opened.take().inspect(|(_, store)| store.close());
    }

    /// Stops the store if it is running, and opens `root` in a new one.
    pub fn restart(&mut self) {
        self.stop();
        let store = Store::open(StoreOptions {
            history_directory: self.resolve_config_path("history"),
            backup_directory: self.resolve_config_path("backups"),
            retention: self.retention,
            clock: self.clock.clone(),
            on_idle: || {},
        });
        self.opened = Some((store.open_workspace(&self.root).unwrap(), store));
    }

    pub fn store(&self) -> &Store {
        &self.opened.as_ref().unwrap().1
    }

    pub fn resolve_config_path(&self, name: &str) -> PathBuf {
        self.config_directory.join(name)
    }

    pub fn context(&self) -> WriteContext<'_> {
        WriteContext::new(&self.agent)
    }

    /// Registers a client that starts now. `pid` is set for one that outlives its connection.
    pub fn connect(&self, name: &str, id: &str, pid: Option<u32>) -> (Client, ClientRegistration) {
        let process = ClientProcess { started_at: self.clock.now(), pid };
        (create_client(name, Some(id)), self.store().register_client(&ClientId::new(id), process))
    }

    /// Saves as another program does, by renaming a complete file into place.
    pub fn save(&self, name: &str, text: &str) {
        save_by_rename(&self.root.join(name), text);
    }

    pub fn add_card(&self, id: &str) -> Committed {
        self.add_card_as(&self.agent, id)
    }

    pub fn add_card_as(&self, client: &Client, id: &str) -> Committed {
        self.try_add_card(&WriteContext::new(client), id).unwrap()
    }

    pub fn try_add_card(&self, context: &WriteContext, id: &str) -> Result<Committed> {
        self.edit(PLAN, context, |document| {
            let mut editor = document.edit();
            editor.add_node(&create_card(id));
            Ok::<_, StoreError>(editor.finish().unwrap())
        })
    }

    /// Commits `text` as the whole of `plan`.
    pub fn replace_text(&self, client: &Client, text: &str) -> Committed {
        self.edit(PLAN, &WriteContext::new(client), |_| Ok::<_, StoreError>(Document::parse(text).unwrap())).unwrap()
    }

    pub fn undo_as(&self, client: &Client) -> Result<Reverted> {
        self.revert(PLAN, RevertRequest::Undo(None), &WriteContext::new(client))
    }

    pub fn read_text(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    /// The ids of the cards that are in the file `plan`, sorted.
    pub fn read_card_ids(&self) -> Vec<String> {
        list_card_ids(&Document::parse(self.read_text(PLAN)).unwrap())
    }

    /// Each revision as `author: summary`, newest first.
    pub fn list_summaries(&self, name: &str) -> Vec<String> {
        let revisions = self.list_revisions(name, 0, usize::MAX).unwrap().revisions;
        revisions.iter().map(|revision| format!("{}: {}", revision.author, revision.summary)).collect()
    }

    /// Everything in the root, hidden files included, sorted.
    pub fn list_files(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.root).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

pub fn create_client(name: &str, id: Option<&str>) -> Client {
    Client { author: Author::from_agent_name(name), id: id.map(ClientId::new) }
}

pub fn create_card(id: &str) -> Node {
    Node::text(id, format!("Card {id}"))
}

pub fn create_document(ids: &[&str]) -> Document {
    ids.iter().fold(Canvas::default(), |canvas, id| canvas.with_node(create_card(id))).to_document()
}

pub fn serialize_cards(ids: &[&str]) -> String {
    create_document(ids).text().to_owned()
}

pub fn list_card_ids(document: &Document) -> Vec<String> {
    let mut ids: Vec<_> = document.elements(Kind::Node).map(|node| node.id().into_owned()).collect();
    ids.sort();
    ids
}

pub fn save_by_rename(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let temporary_path = path.with_file_name(".saving");
    fs::write(&temporary_path, text).unwrap();
    fs::rename(temporary_path, path).unwrap();
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !condition() {
        assert!(Instant::now() < deadline, "the condition did not become true");
        thread::sleep(Duration::from_millis(10));
    }
}
