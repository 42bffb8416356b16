use crate::write::commit_edit;
use crate::{Effect, JsonObject, Operation, OperationError, RequestContext, Result, WriteResponse};
use canvas::{Document, Kind};
use draw::layout::{self, Algorithm, Control, Direction, Options};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Rearrange a canvas, or only `ids`; groups keep their members, and rows, columns and captions their order. tidy only
/// removes overlaps and straightens rows; edges only reroutes. fit_text first resizes cards to their text.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct LayoutCanvasRequest {
    pub filename: String,
    pub algorithm: Option<Algorithm>,
    pub direction: Option<Direction>,
    pub columns: Option<usize>,
    pub ids: Option<Vec<String>>,
    pub fit_text: Option<bool>,
    pub expected_revision: Option<u64>,
    pub include_canvas: Option<bool>,
}

impl Operation for LayoutCanvasRequest {
    const NAME: &str = "layout_canvas";
    const EFFECT: Effect = Effect::DestructiveWrite;
    type Response = WriteResponse;

    fn execute(self, context: &RequestContext) -> Result<WriteResponse> {
        if self.ids.as_ref().is_some_and(Vec::is_empty) {
            let message = "`ids` is empty. List the nodes to lay out, or omit `ids` for the whole canvas.";
            return Err(OperationError::invalid_argument("ids", message));
        }
        let options = Options {
            algorithm: self.algorithm.unwrap_or_default(),
            direction: self.direction,
            columns: self.columns,
            ids: self.ids,
            fit_text: self.fit_text.unwrap_or_default(),
        };
        // The layout runs before the commit takes the canvas's write lock, so that other writers do not wait for it.
        let base = context.read_snapshot(&self.filename, None)?.document;
        let arranged = context.with_control(|control| layout::arrange_canvas(&base.canvas(), &options, control))?;
        let committed = commit_edit(context, &self.filename, self.expected_revision, |current| {
            if current.text() == base.text() {
                return Ok(add_missing_geometry(current.with_geometry(&arranged, &[])));
            }
            let rebased = layout::rebase_layout(&base.canvas(), &arranged, current.to_canvas(), Control::default())?;
            Ok(add_missing_geometry(current.with_geometry(&rebased, &[])))
        })?;
        WriteResponse::for_elements(context, &committed, Default::default(), self.include_canvas)
    }
}

/// `document` with an explicit value for each coordinate and size that a node lacks. A layout writes only the values
/// that it changes, which would leave such a node invalid.
fn add_missing_geometry(document: Document) -> Document {
    const KEYS: [&str; 4] = ["x", "y", "width", "height"];
    let (canvas, mut editor) = (document.canvas(), None);
    for (node, element) in canvas.nodes.iter().zip(document.elements(Kind::Node)) {
        let values = [node.rect.x, node.rect.y, node.rect.width, node.rect.height];
        let missing = KEYS.into_iter().zip(values).zip(element.pick(KEYS)).filter(|(_, stored)| stored.is_none());
        let mut missing = missing.map(|((key, value), _)| (key, serde_json::Value::from(value as i64))).peekable();
        if missing.peek().is_some() {
            let fields = JsonObject::from_fields(missing.chain([("id", node.id.as_str().into())]));
            editor.get_or_insert_with(|| document.edit()).update_json(Kind::Node, fields.as_json());
        }
    }
    // A file with missing or duplicate ids cannot be updated by id, and is invalid anyway.
    let completed = editor.and_then(|editor| editor.finish().ok());
    completed.unwrap_or(document)
}
