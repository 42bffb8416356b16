//! The trait that every operation implements, and dispatch by name.

use crate::schema::InputSchema;
use crate::{Access, OPERATIONS, OperationError, RequestContext, Result};
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

/// Implemented by each request type.
///
/// The type's doc comment is the operation's description, and its fields' doc comments describe the arguments. Both
/// are sent to every model, so keep them short and use plain comments for anything else.
pub trait Operation: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const EFFECT: Effect;
    const AUDIENCE: Audience = Audience::Everyone;
    type Response: Response;

    /// Whether a connection with `access` is offered this operation.
    fn is_available(access: &Access) -> bool {
        access.tools.canvas
    }

    fn execute(self, context: &RequestContext) -> Result<Self::Response>;
}

/// Serializes as a JSON object.
pub trait Response: Serialize + JsonSchema {
    /// A plain-text form that is shorter or easier to read than the JSON, if there is one.
    fn to_text(&self) -> Option<String> {
        None
    }

    /// Moves out an image that is not part of the JSON.
    fn take_png(&mut self) -> Option<Vec<u8>> {
        None
    }
}

/// What an operation does to the user's data.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Read,
    /// Writes, and may replace a file, only for some arguments. It then calls [`Access::require_writable`] itself.
    OptionalWrite,
    /// Writes, and replaces or removes nothing.
    AdditiveWrite,
    /// Writes, and may replace or remove data.
    DestructiveWrite,
}

impl Effect {
    /// Whether every call writes.
    pub fn is_write(self) -> bool {
        matches!(self, Self::AdditiveWrite | Self::DestructiveWrite)
    }
}

/// Who an operation is listed for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Everyone,
    /// The viewer that a chat host embeds, and the editor.
    InlineViewer,
    /// Agents can neither list nor call it.
    Editor,
}

/// A serialized [`Response`].
#[derive(Debug, Clone, Default)]
pub struct Output {
    /// A JSON object.
    pub json: String,
    pub text: Option<String>,
    pub png: Option<Vec<u8>>,
}

impl Output {
    pub fn from_value(value: &impl Serialize) -> Self {
        Self::from_json(serde_json::to_string(value).expect("responses have only string keys"))
    }

    pub fn from_json(json: String) -> Self {
        Self { json, ..Self::default() }
    }
}

/// An entry of the registry: an operation with its types erased.
pub struct Descriptor {
    pub name: &'static str,
    pub effect: Effect,
    pub audience: Audience,
    pub is_available: fn(&Access) -> bool,
    /// Generated on first use, so that a call pays only for its own schema.
    pub input_schema: LazyLock<InputSchema>,
    pub generate_request_schema: fn(&mut SchemaGenerator) -> schemars::Schema,
    pub generate_response_schema: fn(&mut SchemaGenerator) -> schemars::Schema,
    parse: fn(&str, &InputSchema) -> Result<Invocation>,
}

/// A parsed request, ready to execute.
type Invocation = Box<dyn FnOnce(&RequestContext) -> Result<Output>>;

impl Descriptor {
    pub fn new<Request: Operation + 'static>() -> Self {
        Self {
            name: Request::NAME,
            effect: Request::EFFECT,
            audience: Request::AUDIENCE,
            is_available: Request::is_available,
            input_schema: LazyLock::new(InputSchema::for_type::<Request>),
            generate_request_schema: SchemaGenerator::subschema_for::<Request>,
            generate_response_schema: SchemaGenerator::subschema_for::<Request::Response>,
            parse: |arguments, schema| {
                let request: Request = schema.parse(arguments)?;
                Ok(Box::new(|context| {
                    let mut response = request.execute(context)?;
                    Ok(Output { png: response.take_png(), text: response.to_text(), ..Output::from_value(&response) })
                }))
            },
        }
    }

    /// Runs the operation with `arguments`, the text of a JSON object. A panic fails this call and nothing else.
    pub fn call(&self, context: &RequestContext, arguments: impl AsRef<str>) -> Result<Output> {
        if self.effect.is_write() {
            context.access.require_writable()?;
        }
        let execute_operation = || {
            let invocation = (self.parse)(arguments.as_ref(), &self.input_schema)?;
            // The text can be as large as a canvas.
            drop(arguments);
            invocation(context)
        };
        catch_unwind(AssertUnwindSafe(execute_operation))
            .unwrap_or(Err(OperationError::Panicked { operation: self.name }))
    }
}

pub fn find_operation(access: &Access, name: &str) -> Option<&'static Descriptor> {
    OPERATIONS.iter().find(|operation| operation.name == name && (operation.is_available)(access))
}

/// Runs the operation called `name` with `arguments`, the text of a JSON object.
pub fn call(context: &RequestContext, name: &str, arguments: &str) -> Result<Output> {
    let operation = find_operation(&context.access, name);
    operation.ok_or_else(|| OperationError::UnknownOperation(name.to_owned()))?.call(context, arguments)
}
