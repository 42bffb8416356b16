//! The registry. MCP's tool list, `canvasd call` and the editor's TypeScript types all derive from it.

pub mod canvas_history;
pub mod create_canvas;
pub mod delete_canvas;
pub mod download_export;
pub mod edit_canvas;
pub mod export_canvas;
pub mod get_slide_order;
pub mod import_diagram;
pub mod layout_canvas;
pub mod list_activity;
pub mod list_canvas_links;
pub mod list_canvases;
pub mod move_canvas;
pub mod preview_edit;
pub mod read_canvas;
pub mod redo;
pub mod relink_files;
pub mod render_canvas;
pub mod render_cards;
pub mod resolve_link;
pub mod route_edges;
pub mod save_attachment;
pub mod save_viewer_edit;
pub mod search_canvases;
pub mod search_notes;
pub mod undo;
pub mod validate_canvas;
pub mod view_canvas;

use crate::Descriptor;
use std::sync::LazyLock;

/// Every operation, in the order in which clients list them.
pub static OPERATIONS: LazyLock<Vec<Descriptor>> = LazyLock::new(|| {
    vec![
        Descriptor::new::<create_canvas::CreateCanvasRequest>(),
        Descriptor::new::<edit_canvas::EditCanvasRequest>(),
        Descriptor::new::<read_canvas::ReadCanvasRequest>(),
        Descriptor::new::<layout_canvas::LayoutCanvasRequest>(),
        Descriptor::new::<validate_canvas::ValidateCanvasRequest>(),
        Descriptor::new::<list_canvases::ListCanvasesRequest>(),
        Descriptor::new::<search_canvases::SearchCanvasesRequest>(),
        Descriptor::new::<render_canvas::RenderCanvasRequest>(),
        Descriptor::new::<export_canvas::ExportCanvasRequest>(),
        Descriptor::new::<canvas_history::CanvasHistoryRequest>(),
        Descriptor::new::<undo::UndoRequest>(),
        Descriptor::new::<redo::RedoRequest>(),
        Descriptor::new::<move_canvas::MoveCanvasRequest>(),
        Descriptor::new::<relink_files::RelinkFilesRequest>(),
        Descriptor::new::<delete_canvas::DeleteCanvasRequest>(),
        Descriptor::new::<search_notes::SearchNotesRequest>(),
        Descriptor::new::<view_canvas::ViewCanvasRequest>(),
        Descriptor::new::<save_viewer_edit::SaveViewerEditRequest>(),
        Descriptor::new::<download_export::DownloadExportRequest>(),
        Descriptor::new::<route_edges::RouteEdgesRequest>(),
        Descriptor::new::<get_slide_order::GetSlideOrderRequest>(),
        Descriptor::new::<render_cards::RenderCardsRequest>(),
        Descriptor::new::<resolve_link::ResolveLinkRequest>(),
        Descriptor::new::<list_canvas_links::ListCanvasLinksRequest>(),
        Descriptor::new::<list_activity::ListActivityRequest>(),
        Descriptor::new::<save_attachment::SaveAttachmentRequest>(),
        Descriptor::new::<import_diagram::ImportDiagramRequest>(),
        Descriptor::new::<preview_edit::PreviewEditRequest>(),
    ]
});
