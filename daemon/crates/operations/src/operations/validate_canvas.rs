use crate::limits::get_next_offset;
use crate::warnings::find_warnings;
use crate::{Effect, JsonObject, Operation, OperationError, RequestContext, Response, Result, code};
use canvas::{Document, Problem};
use draw::lint::{self, Warning};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Check a stored canvas or inline JSON against JSON Canvas 1.0, with layout warnings (overlaps, clipped text, hidden
/// edges, missing files).
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ValidateCanvasRequest {
    pub filename: Option<String>,
    pub canvas: Option<JsonObject>,
    // Counts problems, and then warnings.
    pub offset: Option<usize>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ValidateCanvasResponse {
    pub valid: bool,
    /// The first problem.
    pub error: Option<String>,
    #[schemars(with = "Vec<Value>")]
    pub problems: Vec<ValidationProblem>,
    pub problem_count: usize,
    #[schemars(with = "Vec<Value>")]
    pub warnings: Vec<Warning>,
    pub warning_count: usize,
    pub next_offset: Option<usize>,
}

impl Response for ValidateCanvasResponse {}

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum ValidationProblem {
    Element(Problem),
    /// The text is not a canvas. `id` is there so that both variants have the same keys.
    Unreadable {
        code: &'static str,
        id: (),
        message: String,
        remedy: &'static str,
    },
}

impl ValidateCanvasResponse {
    /// The result for a document that belongs to no workspace, so that its cards' files cannot be checked.
    pub fn for_document(document: &Document) -> Self {
        Self::with_warnings(document, lint::lint_canvas(&document.canvas(), None, &|_| true))
    }

    fn with_warnings(document: &Document, warnings: Vec<Warning>) -> Self {
        let problems = document.validate();
        let error = problems.first().map(ToString::to_string);
        let problems = problems.into_iter().map(ValidationProblem::Element).collect();
        Self::new(error, problems, warnings)
    }

    /// The result for text that cannot be parsed, for the reason in `message`.
    pub fn for_unreadable(message: String) -> Self {
        let remedy = "Make it UTF-8 JSON: an object with the arrays `nodes` and `edges`.";
        let problem = ValidationProblem::Unreadable { code: "unreadable", id: (), message: message.clone(), remedy };
        Self::new(Some(message), vec![problem], Vec::new())
    }

    fn new(error: Option<String>, problems: Vec<ValidationProblem>, warnings: Vec<Warning>) -> Self {
        let (problem_count, warning_count) = (problems.len(), warnings.len());
        Self { valid: error.is_none(), error, problems, problem_count, warnings, warning_count, next_offset: None }
    }
}

impl Operation for ValidateCanvasRequest {
    const NAME: &str = "validate_canvas";
    const EFFECT: Effect = Effect::Read;
    type Response = ValidateCanvasResponse;

    fn execute(self, context: &RequestContext) -> Result<ValidateCanvasResponse> {
        let result = match (self.canvas, self.filename) {
            (Some(canvas), None) => validate_inline(canvas),
            (None, Some(filename)) => match context.read_snapshot(&filename, None) {
                Ok(snapshot) => {
                    let warnings = find_warnings(context, &snapshot.filename, &snapshot.document.canvas(), None)?;
                    ValidateCanvasResponse::with_warnings(&snapshot.document, warnings)
                }
                Err(error) if error.code() == code::UNREADABLE => {
                    ValidateCanvasResponse::for_unreadable(error.to_string())
                }
                Err(error) => return Err(error),
            },
            _ => return Err(OperationError::invalid_request("Give either `canvas` or `filename`.")),
        };
        let (offset, mut budget) = (self.offset.unwrap_or(0), context.limits.default_page);
        let problems = budget.take_items(result.problems.into_iter().skip(offset));
        let warnings = budget.take_items(result.warnings.into_iter().skip(offset.saturating_sub(result.problem_count)));
        let total = result.problem_count + result.warning_count;
        let next_offset = get_next_offset(offset, problems.len() + warnings.len(), total);
        Ok(ValidateCanvasResponse { problems, warnings, next_offset, ..result })
    }
}

fn validate_inline(mut canvas: JsonObject) -> ValidateCanvasResponse {
    // The specification allows both lists to be omitted; only a file without them is treated as another format.
    if canvas.as_json().get("nodes").is_none() {
        canvas.insert("nodes", Value::Null);
    }
    match Document::parse(canvas.into_text()) {
        Ok(document) => ValidateCanvasResponse::for_document(&document),
        Err(error) => {
            let mut message = format!("{}.", error.cause);
            message[..1].make_ascii_uppercase();
            ValidateCanvasResponse::for_unreadable(message)
        }
    }
}
