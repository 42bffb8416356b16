//! The rmcp server behind every transport and protocol revision.

use super::splice::{self, ResultSlot};
use super::subscriptions::Subscriptions;
use super::tool::{self, Tool};
use super::{limits, prompts, reply, resources};
use crate::browser::Bridge;
use axum::http::request::Parts;
use canvasd_config::ipc::{ClientHandshake, ClientKind};
use futures::future::{FutureExt, OptionFuture};
use operations::{Access, ProgressReporter, ResponseLimits};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, GetPromptRequestParams, GetPromptResponse, Implementation,
    ListPromptsResult, ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    ProgressNotificationParam, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, ServerCapabilities,
    ServerConfig, SubscribeRequestParams, SubscriptionFilter, UnsubscribeRequestParams,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use store::{Author, Client, ClientId, ClientProcess, ClientRegistration, IdempotencyKey, Store, Workspace};
use tokio::sync::watch;
use tokio::task::block_in_place;
use tokio_util::task::AbortOnDropHandle;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
const APPS_EXTENSION: &str = "io.modelcontextprotocol/ui";

/// The start of the JSON-RPC error message for a tool that does not exist.
pub const UNKNOWN_TOOL: &str = "Unknown tool";

/// The JSON text of a call's `arguments`. A transport puts it in the request's extensions, so that rmcp builds no tree.
#[derive(Clone)]
pub struct RawArguments(pub Arc<str>);

/// What every handler needs from the rest of the daemon.
#[derive(Clone)]
pub struct Services {
    pub store: Arc<Store>,
    pub bridge: Arc<Bridge>,
}

/// Serves one connection. Its messages must be written as [`splice`] describes.
pub struct Handler {
    services: Services,
    access: Arc<Access>,
    kind: ClientKind,
    /// Set for a socket client, and for an HTTP client once it has a session. A stateless request has no identity, and
    /// neither has `canvasd undo`, which acts for the directory's owner.
    registration: OnceLock<(ClientId, ClientRegistration)>,
    /// Holding it keeps it watched, so that history records external changes while a client is connected.
    workspace: Option<Arc<Workspace>>,
    /// For the protocol versions with `initialize`. In later ones, each `listen` has its own.
    subscriptions: Option<Arc<Subscriptions>>,
    notification_task: OnceLock<AbortOnDropHandle<()>>,
    canvas_watch_task: OnceLock<AbortOnDropHandle<()>>,
}

impl Handler {
    /// `handshake` is `None` for an HTTP client.
    pub fn new(services: Services, access: Access, handshake: Option<&ClientHandshake>) -> Self {
        let root = access.root.as_ref().filter(|_| access.tools.canvas);
        let workspace = root.and_then(|root| services.store.open_workspace(root).ok());
        let handler = Self {
            access: Arc::new(access),
            kind: handshake.map(|handshake| handshake.kind).unwrap_or_default(),
            registration: OnceLock::new(),
            subscriptions: workspace.clone().map(Subscriptions::new).map(Arc::new),
            notification_task: OnceLock::new(),
            canvas_watch_task: OnceLock::new(),
            workspace,
            services,
        };
        if let Some(ClientHandshake { client_id, started_at, pid, .. }) = handshake
            && handler.kind != ClientKind::UndoCommand
        {
            let started_at = jiff::Timestamp::try_from(*started_at).unwrap_or_else(|_| jiff::Timestamp::now());
            handler.register_client(ClientId::new(client_id), ClientProcess { started_at, pid: Some(*pid) });
        }
        handler
    }

    fn is_cli(&self) -> bool {
        self.kind != ClientKind::Agent
    }

    fn register_client(&self, id: ClientId, process: ClientProcess) {
        self.registration.get_or_init(|| (id.clone(), self.services.store.register_client(&id, process)));
    }

    /// The command line is identified by its handshake, so no client name grants its privileges.
    fn create_operation_context(&self, context: &RequestContext<RoleServer>) -> operations::RequestContext {
        let (author, limits) = if self.is_cli() {
            (Author::Cli, ResponseLimits::NONE)
        } else {
            let name = context.client_info().map(|client| client.name).unwrap_or_default();
            (Author::from_agent_name(&name), limits::get_model_limits(supports_apps(context)))
        };
        operations::RequestContext {
            store: self.services.store.clone(),
            access: self.access.clone(),
            client: Client { author, id: self.registration.get().map(|(id, _)| id.clone()) },
            idempotency_key: context.extensions.get::<IdempotencyKey>().cloned(),
            cancellation: context.ct.clone(),
            progress: None,
            limits,
        }
    }
}

fn supports_apps(context: &RequestContext<RoleServer>) -> bool {
    let extensions = context.client_capabilities().and_then(|capabilities| capabilities.extensions);
    extensions.is_some_and(|extensions| extensions.contains_key(APPS_EXTENSION))
}

/// A list that is always returned whole issues no cursor, so any cursor is invalid.
fn reject_cursor(page: Option<PaginatedRequestParams>) -> Result<(), ErrorData> {
    page.and_then(|page| page.cursor).map_or(Ok(()), |_| Err(resources::create_cursor_error()))
}

/// Turns a panic in `handler` into an error response. rmcp would leave the request unanswered.
async fn catch_panic<T>(handler: impl Future<Output = Result<T, ErrorData>>) -> Result<T, ErrorData> {
    let result = AssertUnwindSafe(async {
        let _ = store::failpoints::check("mcp_request");
        handler.await
    });
    let message = "Internal error in canvasd. If this was a write, read the canvas again before you retry.";
    result.catch_unwind().await.unwrap_or_else(|_| Err(ErrorData::internal_error(message, None)))
}

/// Runs a blocking `handler` under [`catch_panic`].
async fn run_blocking<T>(handler: impl FnOnce() -> Result<T, ErrorData>) -> Result<T, ErrorData> {
    catch_panic(async { block_in_place(handler) }).await
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_prompts().enable_tools().enable_resources();
        let config =
            ServerConfig::new(capabilities.enable_resources_subscribe().enable_resources_list_changed().build())
                .with_server_info(Implementation::new("canvasd", env!("CARGO_PKG_VERSION")));
        if self.access.tools.canvas { config.with_instructions(include_str!("instructions.md")) } else { config }
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        reject_cursor(page)?;
        Ok(ListToolsResult::with_all_items(tool::list_tools(&self.access, supports_apps(&context))))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let raw_arguments = context.extensions.remove::<RawArguments>();
        let http_extensions = context.extensions.get::<Parts>().map(|parts| &parts.extensions);
        let arguments = match raw_arguments.or_else(|| http_extensions?.get().cloned()) {
            Some(RawArguments(arguments)) => arguments,
            None => serde_json::Value::Object(request.arguments.unwrap_or_default()).to_string().into(),
        };
        let Some(tool) = Tool::find(&self.access, &request.name, &arguments) else {
            return Err(ErrorData::invalid_params(format!("{UNKNOWN_TOOL}: {:.80}", request.name), None));
        };
        let (progress, _progress_task) = forward_progress(&context).unzip();
        let operation_context = operations::RequestContext { progress, ..self.create_operation_context(&context) };
        let outcome = catch_panic(tool.call(&self.services.bridge, operation_context, arguments).map(Ok)).await?;
        let members =
            if self.is_cli() { reply::serialize_for_cli(outcome) } else { reply::serialize_for_model(outcome) };
        Ok(splice::wrap_members(members, http_extensions.and_then(|extensions| extensions.get::<ResultSlot>())).into())
    }

    async fn list_prompts(
        &self,
        page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        reject_cursor(page)?;
        Ok(ListPromptsResult::with_all_items(prompts::list_prompts(&self.access)))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _context: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        prompts::get_prompt(&self.access, &request.name, &request.arguments.unwrap_or_default()).map(Into::into)
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        run_blocking(|| resources::list_resources(self.workspace.as_deref(), page.and_then(|page| page.cursor))).await
    }

    async fn list_resource_templates(
        &self,
        page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        reject_cursor(page)?;
        Ok(ListResourceTemplatesResult::with_all_items(resources::list_templates()))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let contents = run_blocking(|| resources::read_resource(self.workspace.as_deref(), &request.uri)).await?;
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let process = ClientProcess { started_at: jiff::Timestamp::now(), pid: None };
        self.register_client(ClientId::new(uuid::Uuid::new_v4()), process);
        let Some(subscriptions) = self.subscriptions.clone() else { return };
        let (events, peer) = (self.services.store.subscribe_to_list_changes(), context.peer);
        self.notification_task.get_or_init(|| {
            AbortOnDropHandle::new(tokio::spawn(async move {
                let send = async |notification| peer.send_notification(notification).await.is_ok();
                tokio::select! {
                    () = subscriptions.watch_list(events) => {}
                    () = subscriptions.send_notifications(send) => {}
                }
            }))
        });
    }

    async fn subscribe(
        &self,
        request: SubscribeRequestParams,
        _context: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        let Some(subscriptions) = &self.subscriptions else { return Ok(()) };
        run_blocking(|| subscriptions.add(request.uri)).await?;
        self.canvas_watch_task.get_or_init(|| {
            let (subscriptions, events) = (subscriptions.clone(), self.services.store.subscribe());
            AbortOnDropHandle::new(tokio::spawn(async move { subscriptions.watch_canvases(events).await }))
        });
        Ok(())
    }

    async fn unsubscribe(
        &self,
        request: UnsubscribeRequestParams,
        _context: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        self.subscriptions.iter().for_each(|subscriptions| subscriptions.remove(&request.uri));
        Ok(())
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(requested.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let Some(subscriptions) = self.workspace.clone().map(Subscriptions::new) else {
            context.cancelled().await;
            return Ok(());
        };
        let (events, list_events) = (self.services.store.subscribe(), self.services.store.subscribe_to_list_changes());
        let accepted = context.accepted();
        let mut uris = accepted.resource_subscriptions.iter().flatten();
        run_blocking(|| uris.try_for_each(|uri| subscriptions.add(uri.clone()))).await?;
        let list_events = (accepted.resources_list_changed == Some(true)).then_some(list_events);
        tokio::select! {
            () = subscriptions.watch_canvases(events) => {}
            Some(()) = OptionFuture::from(list_events.map(|events| subscriptions.watch_list(events))) => {}
            () = subscriptions.send_notifications(async |notification| context.sink().send(notification).await.is_ok()) => {}
            () = context.cancelled() => {}
        }
        Ok(())
    }
}

/// If the client requested progress, returns a reporter and the task that sends its latest report at intervals.
fn forward_progress(context: &RequestContext<RoleServer>) -> Option<(ProgressReporter, AbortOnDropHandle<()>)> {
    let token = context.meta.get_progress_token()?;
    let peer = context.peer.clone();
    let (sender, mut reports) = watch::channel((0, 0));
    let reporter: ProgressReporter = Arc::new(move |done, total| {
        // The protocol requires progress to increase.
        sender.send_if_modified(|latest| {
            let has_increased = done > latest.0;
            if has_increased {
                *latest = (done, total);
            }
            has_increased
        });
    });
    let task = tokio::spawn(async move {
        while reports.changed().await.is_ok() {
            let (done, total) = *reports.borrow_and_update();
            let report = ProgressNotificationParam::new(token.clone(), done as f64).with_total(total as f64);
            if peer.notify_progress(report).await.is_err() {
                break;
            }
            tokio::time::sleep(PROGRESS_INTERVAL).await;
        }
    });
    Some((reporter, AbortOnDropHandle::new(task)))
}
