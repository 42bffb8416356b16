//! The Map Engine's tools. Each validates its arguments, and the page executes the action of the same name.

use crate::browser::{Bridge, MapRequest, Tab, TabKind, mark_outcome_unknown};
use crate::error::{Error, Result, code};
use crate::mcp::browser_tool::{BrowserTool, Set};
use operations::{Effect, Output, RequestContext};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use store::resolve_real_path;

/// The largest integer that JavaScript represents exactly.
const MAX_SAFE_INTEGER: i64 = (1 << 53) - 1;

pub fn create_tools() -> [BrowserTool; 8] {
    [
        create_tool::<ListItems>(
            "list_items",
            Effect::Read,
            "Lists the items that can be placed on a map page, with their item_id.",
        ),
        create_tool::<ListActors>(
            "list_actors",
            Effect::Read,
            "Lists the actors on a page's map. Their editor_id is what actor_ids take, and is valid for one \
             map_session_id only. Pass map_session_id and expected_revision to page through one unchanged map.",
        ),
        create_tool::<WriteParams<SelectActors>>(
            "select_actors",
            Effect::AdditiveWrite,
            "Sets a map page's selection. An empty list clears it.",
        ),
        create_tool::<WriteParams<PlaceActor>>(
            "place_actor",
            Effect::AdditiveWrite,
            "Places an item in a map cell. As with every map write: after REVISION_CONFLICT or STALE_SESSION, call \
             get_state again; after an error with outcome \"unknown\" it may have happened, so check before repeating.",
        ),
        create_tool::<WriteParams<MoveActors>>(
            "move_actors",
            Effect::DestructiveWrite,
            "Moves map actors by whole cells. After outcome \"unknown\", check with list_actors before repeating.",
        ),
        create_tool::<WriteParams<DeleteActors>>(
            "delete_actors",
            Effect::DestructiveWrite,
            "Deletes map actors. After outcome \"unknown\", check with list_actors before repeating.",
        ),
        create_tool::<WriteParams<NoParams>>(
            "undo",
            Effect::DestructiveWrite,
            "With browser_session_id, map_session_id and expected_revision, undoes a map page's latest edit, whoever made it.",
        ),
        create_tool::<WriteParams<NoParams>>(
            "redo",
            Effect::DestructiveWrite,
            "With browser_session_id, map_session_id and expected_revision, redoes a map page's latest undone edit.",
        ),
    ]
}

fn create_tool<Params>(action: &'static str, effect: Effect, description: &'static str) -> BrowserTool
where
    Params: Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static,
{
    BrowserTool::new(
        action,
        effect,
        Set::Map,
        description,
        move |bridge, context, request: TabRequest<Params>| async move {
            forward_to_page(&bridge, &context, action, effect.is_write(), request).await
        },
    )
}

/// Map pages need the map tools. Editor tabs need the canvas tools and the same root.
pub fn list_visible_tabs(bridge: &Bridge, context: &RequestContext) -> Vec<Arc<Tab>> {
    let mut tabs = bridge.tabs.list();
    let root = context.access.root.as_deref().filter(|_| context.access.tools.canvas);
    tabs.retain(|tab| match tab.as_editor() {
        Some(editor) => root.is_some_and(|root| resolve_real_path(root) == resolve_real_path(editor.root())),
        None => context.access.tools.map,
    });
    tabs
}

pub fn find_tab(bridge: &Bridge, context: &RequestContext, id: &str) -> Result<Arc<Tab>> {
    list_visible_tabs(bridge, context).into_iter().find(|tab| tab.id == id).ok_or_else(|| {
        let message = format!("No tab \"{id:.128}\" is connected. list_sessions lists the connected tabs.");
        Error::new(code::BROWSER_NOT_CONNECTED, message)
    })
}

pub async fn forward_to_page(
    bridge: &Bridge,
    context: &RequestContext,
    action: &str,
    is_write: bool,
    request: TabRequest<impl Serialize>,
) -> Result<Output> {
    if is_write && context.idempotency_key.as_ref().is_some_and(|key| key.resent) {
        let error = Error::new(code::BROWSER_DISCONNECTED, "The page disconnected when the daemon restarted.");
        return Err(mark_outcome_unknown(error));
    }
    let tab = find_tab(bridge, context, &request.browser_session_id)?;
    let TabKind::Map(page) = &tab.kind else {
        let message = format!("{action} needs a map page, and {} is a canvas tab. Use the canvas tools.", tab.id);
        return Err(Error::invalid(message));
    };
    let (timeout, cancellation) = (bridge.request_timeout, &context.cancellation);
    let request = MapRequest { action, params: &request.params, is_write, timeout, cancellation };
    page.send_request(&tab.channel, request).await.map(Output::from_json)
}

#[derive(Deserialize, JsonSchema)]
pub struct TabRequest<Params> {
    /// From list_sessions.
    pub browser_session_id: String,
    #[serde(flatten)]
    params: Params,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct NoParams {}

#[derive(Serialize, Deserialize, JsonSchema)]
struct WriteParams<Params> {
    /// From get_state.
    map_session_id: String,
    /// The revision from get_state or your last write.
    expected_revision: Count,
    #[serde(flatten)]
    params: Params,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Integer(#[schemars(range(min = -MAX_SAFE_INTEGER, max = MAX_SAFE_INTEGER))] i64);

#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct Count(#[schemars(range(max = MAX_SAFE_INTEGER))] u64);

#[derive(Serialize, Deserialize, JsonSchema)]
struct Limit(#[schemars(range(min = 1, max = 500))] u16);

impl Default for Limit {
    fn default() -> Self {
        Self(100)
    }
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct ListItems {
    #[schemars(length(max = 200))]
    query: String,
    offset: Count,
    limit: Limit,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct ListActors {
    offset: Count,
    limit: Limit,
    selected_only: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    item_id: Option<Integer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    map_session_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expected_revision: Option<Count>,
}

/// editor_id values from list_actors.
#[derive(Serialize, Deserialize, JsonSchema)]
struct ActorIds(#[schemars(length(max = 256), extend("uniqueItems" = true))] Vec<Integer>);

#[derive(Serialize, Deserialize, JsonSchema)]
struct SelectActors {
    actor_ids: ActorIds,
    #[serde(default)]
    mode: SelectionMode,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum SelectionMode {
    #[default]
    Replace,
    Add,
    Toggle,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct PlaceActor {
    /// From list_items.
    item_id: Integer,
    /// [x, y, z], with z up.
    cell: [Integer; 3],
    /// Quarter turns.
    #[serde(default)]
    #[schemars(range(max = 3))]
    rotation_index: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    color_linear_rgb: Option<[f64; 3]>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct MoveActors {
    #[schemars(length(min = 1))]
    actor_ids: ActorIds,
    /// [x, y, z] in cells, with z up.
    delta: [Integer; 3],
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct DeleteActors {
    #[schemars(length(min = 1))]
    actor_ids: ActorIds,
}
