//! The tools with which an agent inspects browser tabs and shows nodes in them.

use super::map::{NoParams, TabRequest, find_tab, forward_to_page, list_visible_tabs};
use crate::browser::editor_protocol::TabState;
use crate::browser::{Bridge, EditorLink, ShowRequest, Tab, launch_browser};
use crate::error::{Error, Result, code};
use crate::mcp::browser_tool::{BrowserTool, Set};
use canvas::Kind;
use operations::{Effect, Output, RequestContext};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::task::block_in_place;
use tokio::time::timeout;

/// For a browser to start, pair and show the canvas.
const SHOW_TIMEOUT: Duration = Duration::from_secs(10);
/// For a tab that already offers an earlier request, and whose state may therefore not change.
const REPEATED_OFFER_TIMEOUT: Duration = Duration::from_millis(500);

pub fn create_tools() -> [BrowserTool; 3] {
    [
        BrowserTool::new(
            "list_sessions",
            Effect::Read,
            Set::Both,
            "Lists connected browser tabs: canvas editors on this directory, and map pages.",
            list_sessions,
        ),
        BrowserTool::new(
            "get_state",
            Effect::Read,
            Set::Both,
            "What the user sees in a tab. Canvas: filename, revision, selected ids, viewport. Map: the \
             map_session_id and revision that writes need.",
            get_state,
        ),
        BrowserTool::new(
            "show_canvas",
            Effect::Read,
            Set::Canvas,
            "Shows a canvas in the user's browser editor, opening a tab if necessary.",
            show_canvas,
        ),
    ]
}

async fn list_sessions(bridge: Arc<Bridge>, context: RequestContext, _: NoParams) -> Result<Output> {
    let sessions: Vec<_> = list_visible_tabs(&bridge, &context).iter().map(|tab| tab.to_json()).collect();
    Ok(Output::from_value(&json!({"sessions": sessions})))
}

async fn get_state(bridge: Arc<Bridge>, context: RequestContext, request: TabRequest<NoParams>) -> Result<Output> {
    match find_tab(&bridge, &context, &request.browser_session_id)?.as_editor() {
        Some(editor) => Ok(Output::from_value(&TabState { offered: None, ..editor.state.borrow().0.clone() })),
        None => forward_to_page(&bridge, &context, "get_state", false, request).await,
    }
}

#[derive(Deserialize, JsonSchema)]
struct ShowCanvasRequest {
    filename: String,
    /// Nodes to select and zoom to.
    #[serde(default)]
    #[schemars(length(max = 1000))]
    ids: Vec<String>,
    browser_session_id: Option<String>,
}

async fn show_canvas(bridge: Arc<Bridge>, context: RequestContext, request: ShowCanvasRequest) -> Result<Output> {
    let workspace = context.open_workspace()?;
    let snapshot = block_in_place(|| workspace.read(&request.filename))?;
    let (filename, ids) = (snapshot.filename.as_str(), request.ids.as_slice());
    let is_missing = |id: &&String| Kind::BOTH.iter().all(|&kind| snapshot.document.position(kind, id).is_none());
    if let Some(id) = ids.iter().find(is_missing) {
        let message = format!("{filename} has no node \"{id:.80}\". read_canvas with view \"outline\" lists the ids.");
        return Err(Error::new(code::NOT_FOUND, message).with("id", id));
    }
    let root = &store::resolve_real_path(workspace.root());
    let link = EditorLink { address: bridge.address, root, code: None, canvas: Some(filename), ids };
    let build_response = |tab: Option<&Tab>, message: Option<String>| {
        let tab_id = tab.map(|tab| &tab.id);
        let mut response = json!({"shown": message.is_none(), "browser_session_id": tab_id, "url": link.to_string()});
        if let Some(message) = message {
            response["message"] = message.into();
        }
        Ok(Output::from_value(&response))
    };
    let path = workspace.to_absolute_path(filename);
    let add_advice = |cause: &str| Some(format!("{cause} The user can run `canvasd open` on {}.", path.display()));

    let connected_tab = match &request.browser_session_id {
        Some(id) => Some(find_tab(&bridge, &context, id)?),
        None => choose_tab(&bridge, &context, filename),
    };
    let tab = match connected_tab {
        Some(tab) => tab,
        None => {
            let code = block_in_place(|| bridge.pairings.issue_code(root))?;
            let pairing_link = EditorLink { code: Some(&code), ids: &[], ..link }.to_string();
            if block_in_place(|| launch_browser(&bridge.paths, &pairing_link)).is_err() {
                return build_response(None, add_advice("No browser could be opened."));
            }
            match timeout(SHOW_TIMEOUT, wait_for_tab(&bridge, &context, filename)).await {
                Ok(tab) => tab,
                Err(_) => {
                    return build_response(None, add_advice("A browser was started, but no tab has connected yet."));
                }
            }
        }
    };
    let editor =
        tab.as_editor().ok_or_else(|| Error::invalid(format!("{} is a map page, not a canvas tab.", tab.id)))?;

    let is_offered = |state: &TabState| state.offered == Some(true);
    let is_shown = |state: &TabState| {
        state.filename.as_deref() == Some(filename)
            && ids.iter().all(|id| state.selection.contains(id))
            && !is_offered(state)
    };
    let (requested_at, mut states) = (Instant::now(), editor.state.subscribe());
    let duration = if is_offered(&states.borrow().0) { REPEATED_OFFER_TIMEOUT } else { SHOW_TIMEOUT };
    let author = context.client.author.to_string();
    editor.request_show(ShowRequest { filename: filename.to_owned(), ids: ids.to_vec(), author });
    let confirmation = states.wait_for(|(state, time)| is_shown(state) || is_offered(state) && *time > requested_at);
    let _ = timeout(duration, tab.channel.closed.run_until_cancelled(confirmation)).await;
    let message = match &editor.state.borrow().0 {
        state if is_shown(state) => None,
        state if is_offered(state) => Some("The user is typing, so the tab offers to go there instead.".into()),
        _ => add_advice("The tab has not confirmed it."),
    };
    build_response(Some(&tab), message)
}

/// Prefers a tab that has `filename` open, then the focused one, then the one that reported last.
fn choose_tab(bridge: &Bridge, context: &RequestContext, filename: &str) -> Option<Arc<Tab>> {
    list_visible_tabs(bridge, context).into_iter().filter(|tab| tab.as_editor().is_some()).max_by_key(|tab| {
        let (state, reported_at) = &*tab.as_editor()?.state.borrow();
        Some((state.filename.as_deref() == Some(filename), state.is_focused == Some(true), *reported_at))
    })
}

async fn wait_for_tab(bridge: &Bridge, context: &RequestContext, filename: &str) -> Arc<Tab> {
    loop {
        let tab_added = bridge.tabs.tab_added.notified();
        match choose_tab(bridge, context, filename) {
            Some(tab) => return tab,
            None => tab_added.await,
        }
    }
}
