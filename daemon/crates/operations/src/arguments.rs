//! Deserializes a request from JSON text without building a tree of values, so memory stays proportional to the text.
//!
//! One pass copies the text, and on the way unquotes what clients stringify and checks the schema's bounds. The request
//! type then decides what is acceptable. If it rejects the copy, the schema is used to name the field at fault.

use crate::{OperationError, Result};
use canvas::Json;
use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::fmt::Write;
use store::name::truncate_for_message;

/// For an array or object that the schema does not describe, such as the value of a plugin's key in a node.
const MAX_UNTYPED_BYTES: usize = 1 << 20;

/// The validation keywords of a schema.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Rule {
    #[serde(rename = "type")]
    json_type: Option<JsonType>,
    #[serde(rename = "enum")]
    choices: Vec<Value>,
    properties: HashMap<String, Rule>,
    required: Vec<String>,
    items: Option<Box<Rule>>,
    unique_items: bool,
    minimum: Option<f64>,
    maximum: Option<f64>,
    #[serde(alias = "minItems")]
    min_length: Option<f64>,
    #[serde(alias = "maxItems")]
    max_length: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum JsonType {
    Array,
    Boolean,
    Integer,
    Number,
    Object,
    String,
}

impl JsonType {
    fn matches(self, value: Json) -> bool {
        match self {
            Self::Array => value.is_array(),
            Self::Boolean => matches!(value.source(), "true" | "false"),
            Self::Integer => value.as_f64().is_some_and(|number| number.fract() == 0.0),
            Self::Number => value.as_f64().is_some(),
            Self::Object => value.is_object(),
            Self::String => value.is_string(),
        }
    }

    fn describe(self) -> &'static str {
        ["an array", "a boolean", "an integer", "a number", "an object", "a string"][self as usize]
    }
}

/// `names` are the arguments that `rule` describes, in order.
pub fn parse_arguments<Request: DeserializeOwned>(arguments: &str, rule: &Rule, names: &[&str]) -> Result<Request> {
    let root = Json::parse(arguments).filter(|root| root.is_object()).ok_or_else(|| {
        OperationError::invalid_request("The arguments must be a JSON object that nests at most 64 levels.")
    })?;
    let mut normalized = String::with_capacity(arguments.len());
    normalized.push('{');
    // Models pass null for the arguments that they omit, and some clients invent one for an operation that has none.
    for member in root.members().filter(|member| !member.value.is_null() && !names.is_empty()) {
        let name = member.name();
        // A misspelled `expected_revision` must not pass for a call that did what was requested.
        let Some(rule) = rule.properties.get(&*name) else {
            let name = truncate_for_message(&name).into_owned();
            let message = format!("There is no argument `{name}`. The arguments are: {}.", names.join(", "));
            return Err(OperationError::InvalidArgument { field: Some(name), id: None, message });
        };
        normalize_member(&name, member.value, Some(rule), &mut normalized)?;
    }
    close_container(&mut normalized, '}');
    serde_json::from_str(&normalized).map_err(|error| {
        match Json::parse(&normalized).and_then(|root| find_type_violation(root, rule)) {
            Some(violation) => violation.into(),
            None => {
                OperationError::invalid_request(format!("The arguments are not valid: {:.300}.", error.to_string()))
            }
        }
    })
}

#[derive(Default)]
struct Violation {
    /// Such as `.add_nodes[2].x`.
    path: String,
    element_id: Option<String>,
    message: String,
    is_too_large: bool,
}

type ValidationResult = std::result::Result<(), Box<Violation>>;

impl Violation {
    fn new(message: impl Into<String>) -> Box<Self> {
        Box::new(Self { message: message.into(), ..Self::default() })
    }

    fn too_large(message: String) -> Box<Self> {
        Box::new(Self { message, is_too_large: true, ..Self::default() })
    }

    fn in_member(mut self: Box<Self>, name: &str) -> Box<Self> {
        self.path.insert_str(0, &format!(".{}", truncate_for_message(name)));
        self
    }

    fn in_item(mut self: Box<Self>, index: usize, item: Json) -> Box<Self> {
        self.path.insert_str(0, &format!("[{index}]"));
        self.element_id =
            self.element_id.or_else(|| Some(truncate_for_message(&item.get("id")?.as_str()?).into_owned()));
        self
    }
}

impl From<Box<Violation>> for OperationError {
    fn from(violation: Box<Violation>) -> Self {
        let Violation { path, element_id: id, message, is_too_large } = *violation;
        let field = path.trim_start_matches('.').to_owned();
        let element = id.as_ref().map(|id| format!(" (id {id:?})")).unwrap_or_default();
        let message = format!("`{field}`{element} {message}.");
        if is_too_large { Self::TooLarge(message) } else { Self::InvalidArgument { field: Some(field), id, message } }
    }
}

/// Appends `"name":value,` to `output`.
fn normalize_member(name: &str, value: Json, rule: Option<&Rule>, output: &mut String) -> ValidationResult {
    match rule {
        Some(_) => output.extend(["\"", name, "\":"]),
        None => write!(output, "{}:", Value::from(name)).expect("writing to a String cannot fail"),
    }
    normalize_value(value, rule, output).map_err(|violation| violation.in_member(name))?;
    output.push(',');
    Ok(())
}

/// Replaces the comma after the last entry, if there is one, with `bracket`.
fn close_container(output: &mut String, bracket: char) {
    output.truncate(output.strip_suffix(',').unwrap_or(output).len());
    output.push(bracket);
}

fn normalize_value(value: Json, rule: Option<&Rule>, output: &mut String) -> ValidationResult {
    let (source, expected_type) = (value.source(), rule.and_then(|rule| rule.json_type));
    match source.as_bytes()[0] {
        b'"' => return normalize_string(value, rule, output),
        b'[' | b'{' => {
            let rule = rule.filter(|_| expected_type.is_some_and(|expected| expected.matches(value)));
            if rule.is_none() && source.len() > MAX_UNTYPED_BYTES {
                let expected = expected_type.map_or("at most 1 MiB", JsonType::describe);
                return Err(Violation::new(format!("must be {expected}, not {} bytes of JSON", source.len())));
            }
            return normalize_container(value, rule, output);
        }
        b't' | b'f' | b'n' => output.push_str(source),
        // Most numbers are short integers without bounds, which need not be parsed.
        b'0'..=b'9'
            if source.len() < 16
                && source.bytes().all(|byte| byte.is_ascii_digit())
                && rule.is_none_or(|rule| rule.minimum.or(rule.maximum).is_none()) =>
        {
            output.push_str(source);
        }
        _ => {
            let number = value.as_f64().ok_or_else(|| Violation::new("is out of the range of a 64-bit float"))?;
            rule.map_or(Ok(()), |rule| check_bounds(number, [rule.minimum, rule.maximum], "be", ""))?;
            let is_spelled_as_float = source == "-0" || source.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E'));
            if is_spelled_as_float && expected_type == Some(JsonType::Integer) && number as i64 as f64 == number {
                output.push_str(&(number as i64).to_string());
            } else {
                output.push_str(source);
            }
        }
    }
    Ok(())
}

fn normalize_string(value: Json, rule: Option<&Rule>, output: &mut String) -> ValidationResult {
    let source = value.source();
    let decode_string =
        || serde_json::from_str::<String>(source).map_err(|_| Violation::new("has an unpaired surrogate"));
    if let Some(rule) = rule {
        if let Some(expected_type) = rule.json_type.filter(|&expected_type| expected_type != JsonType::String) {
            if let Some(unquoted) = Json::parse(&decode_string()?).filter(|&unquoted| expected_type.matches(unquoted)) {
                return normalize_value(unquoted, Some(rule), output);
            }
        } else if rule.min_length.or(rule.max_length).is_some() {
            let length = decode_string()?.chars().count() as f64;
            check_bounds(length, [rule.min_length, rule.max_length], "have", " characters")?;
        }
    }
    // Elements are stored as they are spelled here, and Python's encoder escapes every non-ASCII character.
    if source.contains('\\') && (source.contains("\\u") || source.contains("\\/")) {
        output.push_str(&Value::from(decode_string()?).to_string());
    } else {
        output.push_str(source);
    }
    Ok(())
}

fn normalize_container(value: Json, rule: Option<&Rule>, output: &mut String) -> ValidationResult {
    if value.is_object() {
        // An object without described properties is a whole document, which its operation parses.
        if rule.is_some_and(|rule| rule.properties.is_empty()) {
            output.push_str(value.source());
            return Ok(());
        }
        output.push('{');
        for member in value.members() {
            let name = member.name();
            normalize_member(&name, member.value, rule.and_then(|rule| rule.properties.get(&*name)), output)?;
        }
        close_container(output, '}');
        return Ok(());
    }
    output.push('[');
    let (mut item_count, mut seen) = (0, HashSet::default());
    for item in value.items() {
        if item_count == canvas::MAX_ELEMENTS {
            return Err(Violation::too_large(format!("has more than {item_count} items")));
        }
        let start = output.len();
        normalize_value(item, rule.and_then(|rule| rule.items.as_deref()), output)
            .map_err(|violation| violation.in_item(item_count, item))?;
        if rule.is_some_and(|rule| rule.unique_items) && !seen.insert(output[start..].to_owned()) {
            return Err(Violation::new(format!("must not repeat {}", truncate_for_message(&output[start..]))));
        }
        output.push(',');
        item_count += 1;
    }
    close_container(output, ']');
    rule.map_or(Ok(()), |rule| check_bounds(item_count as f64, [rule.min_length, rule.max_length], "have", " items"))
}

fn check_bounds(actual: f64, [minimum, maximum]: [Option<f64>; 2], verb: &str, unit: &str) -> ValidationResult {
    let (word, bound) = match (minimum, maximum) {
        (Some(minimum), _) if actual < minimum => ("least", minimum),
        (_, Some(maximum)) if actual > maximum => ("most", maximum),
        _ => return Ok(()),
    };
    Err(Violation::new(format!("must {verb} at {word} {bound}{unit}, not {actual}")))
}

/// The first value, at or under `value`, that is missing, has the wrong type or is none of its choices.
fn find_type_violation(value: Json, rule: &Rule) -> Option<Box<Violation>> {
    let create_type_violation =
        |expected: &str| Violation::new(format!("must be {expected}, not {}", truncate_for_message(value.source())));
    if !rule.choices.is_empty() && !value.as_str().is_some_and(|text| rule.choices.iter().any(|name| *name == *text)) {
        let choices: Vec<_> = rule.choices.iter().map(Value::to_string).collect();
        return Some(create_type_violation(&format!("one of {}", choices.join(", "))));
    }
    if let Some(expected_type) = rule.json_type.filter(|expected_type| !expected_type.matches(value)) {
        return Some(create_type_violation(expected_type.describe()));
    }
    if let Some(missing) = rule.required.iter().find(|name| value.get(name).is_none_or(Json::is_null)) {
        return Some(Violation::new("is required").in_member(missing));
    }
    let in_items = value
        .items()
        .enumerate()
        .find_map(|(index, item)| Some(find_type_violation(item, rule.items.as_ref()?)?.in_item(index, item)));
    in_items.or_else(|| {
        value.members().filter(|member| !member.value.is_null()).find_map(|member| {
            Some(find_type_violation(member.value, rule.properties.get(&*member.name())?)?.in_member(&member.name()))
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::InputSchema;
    use schemars::JsonSchema;
    use serde::Serialize;
    use serde_json::json;

    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Request {
        name: String,
        #[schemars(range(min = 1, max = 500))]
        limit: Option<u32>,
        flag: Option<bool>,
        side: Option<Side>,
        cards: Option<Vec<Card>>,
    }

    #[derive(Deserialize, Serialize, JsonSchema)]
    #[serde(rename_all = "lowercase")]
    enum Side {
        /// Documented, so that schemars makes a union.
        Top,
        Left,
    }

    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Card {
        id: String,
        x: f64,
    }

    fn parse(arguments: impl ToString) -> Result<Value> {
        InputSchema::for_type::<Request>().parse::<Request>(&arguments.to_string()).map(|request| json!(request))
    }

    #[test]
    fn stringified_values_are_accepted_and_strings_stay_strings() {
        let sent = json!({"name": "12", "limit": "5.0", "flag": "true", "side": null, "cards": r#"["{\"id\":\"[]\",\"x\":\"1.5\"}"]"#});
        let expected = json!({"name": "12", "limit": 5, "flag": true, "side": null, "cards": [{"id": "[]", "x": 1.5}]});
        assert_eq!(parse(sent).unwrap(), expected);
    }

    #[test]
    fn errors_name_the_field() {
        for (arguments, message) in [
            (json!({}), "`name` is required."),
            (json!({"name": 1}), "`name` must be a string, not 1."),
            (json!({"name": "", "limit": 501}), "`limit` must be at most 500, not 501."),
            (json!({"name": "", "limit": "0"}), "`limit` must be at least 1, not 0."),
            (json!({"name": "", "limit": 1.5}), "`limit` must be an integer, not 1.5."),
            (json!({"name": "", "side": "up"}), r#"`side` must be one of "left", "top", not "up"."#),
            (json!({"name": "", "cards": "[{"}), r#"`cards` must be an array, not "[{"."#),
            (
                json!({"name": "", "cards": [{"id": "a", "x": "far"}]}),
                r#"`cards[0].x` (id "a") must be a number, not "far"."#,
            ),
            (json!({"name": "", "cards": [{"id": "a"}]}), r#"`cards[0].x` (id "a") is required."#),
            (
                json!({"name": "", "card": []}),
                "There is no argument `card`. The arguments are: name, limit, flag, side, cards.",
            ),
        ] {
            assert_eq!(parse(arguments).unwrap_err().to_string(), message);
        }
    }

    #[test]
    fn values_that_other_parsers_reject_are_errors() {
        let nested = format!("{}{}", "[".repeat(70), "]".repeat(70));
        for (cards, message) in [
            (r#"[{"id":"\ud83d"}]"#, "`cards[0].id` (id \"\u{fffd}\") has an unpaired surrogate."),
            (r#"[{"id":"a","x":1e400}]"#, r#"`cards[0].x` (id "a") is out of the range of a 64-bit float."#),
            (&nested, "The arguments must be a JSON object that nests at most 64 levels."),
        ] {
            assert_eq!(parse(format!(r#"{{"name":"","cards":{cards}}}"#)).unwrap_err().to_string(), message);
        }
    }
}
