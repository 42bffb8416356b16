//! Tests of the operations on a real store in a temporary directory. They are one binary, because linking is slow.

mod attachments;
mod dispatch;
mod exports;
mod history;
mod paging;
mod writes;

use operations::{Access, OperationError, RequestContext};
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::path::PathBuf;
use std::sync::Arc;
use store::{Author, Client, ClientId, Clock, Retention, Store, StoreOptions};
use tempfile::TempDir;

struct ManualClock(Mutex<jiff::Timestamp>);

impl Clock for ManualClock {
    fn now(&self) -> jiff::Timestamp {
        *self.0.lock()
    }
}

/// A workspace, and the context of an agent that has full access to it.
struct Fixture {
    context: RequestContext,
    clock: Arc<ManualClock>,
    root: PathBuf,
    _directory: TempDir,
}

impl Fixture {
    fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().join("vault");
        std::fs::create_dir(&root).unwrap();
        let clock = Arc::new(ManualClock(Mutex::new("2030-01-01T00:00:00Z".parse().unwrap())));
        let store = Store::open(StoreOptions {
            history_directory: directory.path().join("history"),
            backup_directory: directory.path().join("backups"),
            retention: Retention { max_age: std::time::Duration::from_secs(30 * 24 * 3600), max_bytes: 1 << 30 },
            clock: clock.clone(),
            on_idle: || {},
        });
        let client = Client { author: Author::from_agent_name("agent"), id: Some(ClientId::new("agent-1")) };
        let context = RequestContext::new(store, Arc::new(Access::unrestricted(root.clone())), client);
        Self { context, clock, root, _directory: directory }
    }

    /// A fixture with the canvas `plan`, which has the text card `a`, at revision 1.
    fn with_plan() -> Self {
        let fixture = Self::new();
        fixture.create("plan", vec![create_card("a", 0)], Vec::new());
        fixture
    }

    fn call(&self, name: &str, arguments: Value) -> Value {
        let output = operations::call(&self.context, name, &arguments.to_string()).unwrap();
        serde_json::from_str(&output.json).unwrap()
    }

    fn call_expecting_error(&self, name: &str, arguments: Value) -> OperationError {
        operations::call(&self.context, name, &arguments.to_string()).unwrap_err()
    }

    fn create(&self, filename: &str, nodes: Vec<Value>, edges: Vec<Value>) -> Value {
        self.call("create_canvas", json!({"filename": filename, "date_prefix": false, "nodes": nodes, "edges": edges}))
    }

    fn read_file(&self, name: &str) -> String {
        std::fs::read_to_string(self.root.join(name)).unwrap()
    }

    fn write_file(&self, name: &str, text: &str) {
        std::fs::write(self.root.join(name), text).unwrap();
    }

    fn read_node_ids(&self, filename: &str) -> Vec<String> {
        list_ids(&self.call("read_canvas", json!({"filename": filename}))["nodes"])
    }
}

/// A positioned text card in the given `row`, whose text is its id.
fn create_card(id: &str, row: usize) -> Value {
    json!({"id": id, "type": "text", "text": id, "x": 0, "y": row * 100, "width": 250, "height": 60})
}

fn list_ids(elements: &Value) -> Vec<String> {
    elements.as_array().unwrap().iter().map(|element| element["id"].as_str().unwrap().to_owned()).collect()
}
