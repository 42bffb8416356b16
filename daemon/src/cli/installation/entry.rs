//! Reads and edits canvasd's entry in the text of a client's configuration, preserving the rest.

use canvasd_config::flags::FLAGS;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde::Deserialize;
use serde_json::Value;
use std::collections::HashMap;
use toml_edit::{Array, DocumentMut, Item, Table};

const NAME: &str = "canvasd";
const TOML_SERVERS: &str = "mcp_servers";

/// The error describes the problem without quoting the text, because these files contain keys.
type Result<T> = std::result::Result<T, String>;

#[derive(Debug, Default, Deserialize)]
pub struct Entry {
    pub command: String,
    #[serde(default)]
    pub args: Vec<String>,
    /// Added by the user. It is read, but never written.
    #[serde(default, deserialize_with = "deserialize_variables")]
    pub env: HashMap<String, String>,
}

impl Entry {
    /// Returns the value that the entry's arguments or environment give to the setting `--name`.
    pub fn get_setting(&self, name: &str) -> Option<&str> {
        let flag = format!("--{name}");
        let inline_value = self.args.iter().find_map(|argument| argument.strip_prefix(&flag)?.strip_prefix('='));
        let get_flag_value = || self.args.iter().skip_while(|&argument| *argument != flag).nth(1);
        let get_variable =
            || FLAGS.iter().find(|flag| flag.name == name)?.env.iter().find_map(|name| self.env.get(*name));
        inline_value.or_else(|| get_flag_value().or_else(get_variable).map(String::as_str))
    }
}

/// Entries are equal if `setup` would write the same fields for them.
impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.command == other.command && self.args == other.args
    }
}

/// Some clients also accept numbers and `null` as values.
fn deserialize_variables<'a, D: serde::Deserializer<'a>>(
    input: D,
) -> std::result::Result<HashMap<String, String>, D::Error> {
    let variables = Value::deserialize(input)?.as_object().cloned().unwrap_or_default();
    let to_text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    Ok(variables
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| (name, to_text(value)))
        .collect())
}

#[derive(Clone, Copy)]
pub enum Format {
    /// With comments and trailing commas, as editors allow.
    Json {
        servers_key: &'static str,
        has_type_field: bool,
    },
    Toml,
}

impl Format {
    /// Also returns `None` for an entry without a command, such as one for HTTP.
    pub fn read_entry(self, text: &str) -> Result<Option<Entry>> {
        let text = text.trim_start_matches('\u{feff}');
        Ok(match self {
            Self::Json { servers_key, .. } => {
                let document = parse_json(text)?.to_serde_value().unwrap_or_default();
                Entry::deserialize(&document[servers_key][NAME]).ok()
            }
            Self::Toml => parse_toml(text)?.get(TOML_SERVERS).and_then(|servers| {
                let entry = servers.get(NAME)?;
                let args = entry.get("args").and_then(Item::as_array).into_iter().flatten();
                let args = args.filter_map(|arg| Some(arg.as_str()?.to_owned())).collect();
                let variables =
                    entry.get("env").and_then(Item::as_table_like).into_iter().flat_map(|table| table.iter());
                let env =
                    variables.filter_map(|(name, value)| Some((name.to_owned(), value.as_str()?.to_owned()))).collect();
                Some(Entry { command: entry.get("command")?.as_str()?.to_owned(), args, env })
            }),
        })
    }

    /// Returns `text` with `entry` set, or removed if it is `None`. Fields that the user added, such as `env`, remain.
    pub fn write_entry(self, text: &str, entry: Option<&Entry>) -> Result<String> {
        let existing = self.read_entry(text)?;
        if entry.is_some() && existing.as_ref() == entry {
            return Ok(text.to_owned());
        }
        let body = text.trim_start_matches('\u{feff}');
        let keeps_other_fields = entry.is_some() && existing.is_some();
        let edited = match self {
            Self::Json { servers_key, has_type_field } => {
                edit_json(body, servers_key, has_type_field, entry, keeps_other_fields)?
            }
            Self::Toml => edit_toml(body, entry, keeps_other_fields)?,
        };
        // With a duplicate key, the client could read a different entry from the edited one.
        if self.read_entry(&edited)?.as_ref() != entry {
            return Err("it names its servers, or canvasd, twice".into());
        }
        Ok(text[..text.len() - body.len()].to_owned() + &edited)
    }
}

fn parse_json(text: &str) -> Result<CstRootNode> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    CstRootNode::parse(text, &options).map_err(|error| format!("it is not valid JSON ({error})"))
}

fn edit_json(
    text: &str,
    key: &str,
    has_type_field: bool,
    entry: Option<&Entry>,
    keeps_other_fields: bool,
) -> Result<String> {
    let root = parse_json(text)?;
    let old = root.object_value().and_then(|top| top.object_value(key)?.get(NAME));
    if let Some(old) = old.filter(|_| !keeps_other_fields) {
        old.remove();
    }
    if let Some(entry) = entry {
        let top = root.object_value_or_create().ok_or("it is not a JSON object")?;
        let servers = top.object_value_or_create(key).ok_or(format!("its {key} is not an object"))?;
        let fields = servers.object_value_or_set(NAME);
        let set_field = |name: &str, value: CstInputValue| match fields.get(name) {
            Some(field) => field.set_value(value),
            None => _ = fields.append(name, value),
        };
        if has_type_field {
            set_field("type", "stdio".into());
        }
        set_field("command", entry.command.clone().into());
        set_field("args", entry.args.clone().into());
    }
    Ok(root.to_string())
}

fn parse_toml(text: &str) -> Result<DocumentMut> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let line = text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|&byte| byte == b'\n').count();
        format!("it is not valid TOML ({} on line {})", error.message(), line + 1)
    })
}

fn edit_toml(text: &str, entry: Option<&Entry>, keeps_other_fields: bool) -> Result<String> {
    let mut document = parse_toml(text)?;
    let servers = document.get_mut(TOML_SERVERS).and_then(Item::as_table_like_mut);
    let removed = servers.filter(|_| !keeps_other_fields).and_then(|servers| servers.remove(NAME));
    match entry {
        None if removed.is_none() => return Ok(text.to_owned()),
        None => {}
        Some(entry) => {
            let mut implicit_table = Table::new();
            implicit_table.set_implicit(true);
            let servers = document.entry(TOML_SERVERS).or_insert(implicit_table.into());
            let servers = servers.as_table_like_mut().ok_or(format!("its {TOML_SERVERS} is not a table"))?;
            if !keeps_other_fields {
                servers.insert(NAME, toml_edit::table());
            }
            let fields = &mut document[TOML_SERVERS][NAME];
            fields["command"] = toml_edit::value(&entry.command);
            fields["args"] = toml_edit::value(Array::from_iter(&entry.args));
        }
    }
    // toml_edit removes the comments above a table with it, although they often belong to the preceding one.
    let prefix = removed.as_ref().and_then(|table| table.as_table()?.decor().prefix()?.as_str());
    let edited = document.to_string() + prefix.filter(|prefix| prefix.contains('#')).unwrap_or_default();
    // It also converts every line ending to LF.
    Ok(if text.contains("\r\n") { edited.replace("\r\n", "\n").replace('\n', "\r\n") } else { edited })
}

#[cfg(test)]
mod tests {
    use super::*;

    const JSON: Format = Format::Json { servers_key: "servers", has_type_field: true };

    fn create_entry(root: &str) -> Entry {
        Entry {
            command: r"C:\Program Files\canvasd-shim.exe".into(),
            args: vec!["--root".into(), root.into()],
            ..Entry::default()
        }
    }

    #[test]
    fn adding_and_removing_restores_the_original_bytes() {
        for (format, text) in [
            (JSON, "\u{feff}{\r\n\t// mine\r\n\t\"servers\": {\r\n\t\t\"a\": {\"n\": 1.50}, // kept\r\n\t},\r\n}\r\n"),
            (JSON, "{\n    \"servers\": {\n        \"a\": {}\n    },\n    \"z\": \"\\u00e9\"\n}"),
            (
                Format::Toml,
                "\u{feff}# mine\r\nmodel = 'x' # kept\r\n\r\n[mcp_servers.a]\r\nn = 1.50\r\n\r\n[z]\r\n# end\r\n",
            ),
            (Format::Toml, "model = 'x'\n"),
        ] {
            let expected = create_entry("/a \"b\"/'é'\\\t");
            let added = format.write_entry(text, Some(&expected)).unwrap();
            assert_eq!(format.read_entry(&added).unwrap().as_ref(), Some(&expected), "{added}");
            assert_eq!(added.matches('\r').count(), if text.contains('\r') { added.matches('\n').count() } else { 0 });
            assert_eq!(format.write_entry(&added, Some(&expected)).unwrap(), added);
            assert_eq!(format.write_entry(&added, None).unwrap(), text);
            assert_eq!(format.write_entry(text, None).unwrap(), text);
        }
    }

    #[test]
    fn an_entry_keeps_the_users_additions_unless_it_was_for_http() {
        for (format, text, kept, removed) in [
            (JSON, r#"{"servers":{"canvasd":{"command":"old","env":{"A":"b"}}}}"#, r#""env":{"A":"b"}"#, "old"),
            (JSON, r#"{"servers":{"canvasd":{"type":"http","url":"old"}}}"#, "stdio", "old"),
            (Format::Toml, "[mcp_servers.canvasd]\ncommand = 'old'\nenabled = true\n", "enabled = true", "old"),
            (Format::Toml, "# why\n[mcp_servers.canvasd]\nurl = 'old'\n", "# why", "old"),
            (Format::Toml, "mcp_servers = { a = { command = 'b' } }\n", "command = 'b'", "[mcp"),
        ] {
            let edited = format.write_entry(text, Some(&create_entry("new"))).unwrap();
            assert!(edited.contains(kept) && !edited.contains(removed), "{edited}");
        }
    }

    #[test]
    fn an_invalid_file_is_rejected_without_being_quoted() {
        for (format, text, cause) in [
            (JSON, "{\n\"key\": \"secret\" \"b\": 1}", "line 2"),
            (JSON, "[\"secret\"]", "not a JSON object"),
            (JSON, r#"{"servers": ["secret"]}"#, "servers is not an object"),
            (JSON, r#"{"servers": {}, "servers": {}}"#, "twice"),
            (Format::Toml, "a = 1\nkey = \"secret", "line 2"),
            (Format::Toml, "mcp_servers = 'secret'", "not a table"),
        ] {
            let error = format.write_entry(text, Some(&create_entry("a"))).unwrap_err();
            assert!(error.contains(cause) && !error.contains("secret"), "{error}");
        }
    }
}
