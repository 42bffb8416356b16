//! Conversion between the typed model and JSON.

use crate::splice::{InsertPosition, Splicer};
use crate::{BackgroundStyle, Canvas, Color, Content, Document, Edge, End, Json, Kind, Node, Rect, Side};
use serde_json::{Map, Value};

/// The specification's keys, in the order that Obsidian writes them.
pub(crate) const NODE_KEYS: [&str; 14] = [
    "id",
    "type",
    "text",
    "file",
    "subpath",
    "url",
    "x",
    "y",
    "width",
    "height",
    "color",
    "label",
    "background",
    "backgroundStyle",
];
pub(crate) const EDGE_KEYS: [&str; 9] =
    ["id", "fromNode", "fromSide", "fromEnd", "toNode", "toSide", "toEnd", "color", "label"];

fn split_known_keys<'a, const N: usize>(
    element: Json<'a>,
    keys: [&str; N],
) -> ([Option<Json<'a>>; N], Map<String, Value>) {
    let (mut known, mut extra) = ([None; N], Map::new());
    for member in element.members() {
        let name = member.name();
        match keys.iter().position(|key| *key == name) {
            Some(index) => known[index] = Some(member.value),
            None => drop(extra.insert(name.into_owned(), member.value.to_value())),
        }
    }
    (known, extra)
}

/// Numbers count as text, since files have `"color":1` and `"id":7`.
fn read_string(value: Option<Json>) -> Option<String> {
    value?.as_id().map(Into::into)
}

fn read_non_empty_string(value: Option<Json>) -> Option<String> {
    read_string(value).filter(|text| !text.is_empty())
}

fn read_keyword<T>(value: Option<Json>, parse: fn(&str) -> Option<T>) -> Option<T> {
    parse(&value?.as_str()?)
}

/// The specification's fields that are set, then the others.
fn build_object<const N: usize>(keys: [&str; N], values: [Value; N], extra: &Map<String, Value>) -> Map<String, Value> {
    let known = keys.into_iter().map(str::to_owned).zip(values).filter(|(_, value)| !value.is_null());
    known.chain(extra.clone()).collect()
}

fn to_json_number(value: f64) -> Value {
    if value.fract() == 0.0 { Value::from(value as i64) } else { Value::from(value) }
}

impl Node {
    pub(crate) fn read(element: Json) -> Self {
        let ([id, type_name, text, file, subpath, url, x, y, width, height, color, label, background, style], extra) =
            split_known_keys(element, NODE_KEYS);
        let content = match &*type_name.and_then(Json::as_str).unwrap_or_default() {
            "text" => Content::Text { text: read_string(text).unwrap_or_default() },
            "file" => {
                Content::File { file: read_string(file).unwrap_or_default(), subpath: read_non_empty_string(subpath) }
            }
            "link" => Content::Link { url: read_string(url).unwrap_or_default() },
            "group" => Content::Group {
                label: read_non_empty_string(label),
                background: read_non_empty_string(background),
                background_style: read_keyword(style, BackgroundStyle::parse),
            },
            other => Content::Unknown { type_name: other.to_owned() },
        };
        let mut node = Node { extra, ..Node::new(read_string(id).unwrap_or_default(), content) };
        if matches!(node.content, Content::Unknown { .. }) {
            let named = [("text", text), ("file", file), ("url", url), ("label", label)];
            node.extra.extend(named.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?.to_value()))));
        }
        let parse_coordinate = |value: Option<Json>| value.and_then(Json::as_coordinate).unwrap_or(0.0);
        let parse_size = |value, default| Some(parse_coordinate(value)).filter(|size| *size > 0.0).unwrap_or(default);
        node.rect = Rect::new(
            parse_coordinate(x),
            parse_coordinate(y),
            parse_size(width, node.rect.width),
            parse_size(height, node.rect.height),
        );
        node.color = read_non_empty_string(color).as_deref().map(Color::from);
        node
    }

    /// The node as a JSON object.
    pub fn to_fields(&self) -> Map<String, Value> {
        let [mut text, mut file, mut subpath, mut url, mut label, mut background, mut style] = [const { None }; 7];
        match &self.content {
            Content::Text { text: markdown } => text = Some(markdown.as_str()),
            Content::File { file: path, subpath: part } => (file, subpath) = (Some(path.as_str()), part.as_deref()),
            Content::Link { url: target_url } => url = Some(target_url.as_str()),
            Content::Group { label: name, background: image, background_style } => {
                (label, background) = (name.as_deref(), image.as_deref());
                style = background_style.map(BackgroundStyle::as_str);
            }
            Content::Unknown { .. } => {}
        }
        let Rect { x, y, width, height } = self.rect;
        let color = self.color.as_ref().map(Color::as_str);
        #[rustfmt::skip]
        let values = [
            self.id.as_str().into(), self.type_name().into(), text.into(), file.into(), subpath.into(), url.into(),
            to_json_number(x), to_json_number(y), to_json_number(width), to_json_number(height), color.into(),
            label.into(), background.into(), style.into(),
        ];
        build_object(NODE_KEYS, values, &self.extra)
    }
}

impl Edge {
    pub(crate) fn read(element: Json) -> Self {
        let ([id, from_node, from_side, from_end, to_node, to_side, to_end, color, label], extra) =
            split_known_keys(element, EDGE_KEYS);
        Edge {
            id: read_string(id).unwrap_or_default(),
            from_node: read_string(from_node).unwrap_or_default(),
            from_side: read_keyword(from_side, Side::parse),
            from_end: read_keyword(from_end, End::parse).unwrap_or(End::None),
            to_node: read_string(to_node).unwrap_or_default(),
            to_side: read_keyword(to_side, Side::parse),
            to_end: read_keyword(to_end, End::parse).unwrap_or(End::Arrow),
            color: read_non_empty_string(color).as_deref().map(Color::from),
            label: read_non_empty_string(label),
            extra,
        }
    }

    /// The edge as a JSON object. Default ends are left out, as Obsidian does.
    pub fn to_fields(&self) -> Map<String, Value> {
        let format_non_default_end = |end: End, default: End| (end != default).then(|| end.as_str());
        let values = [
            Some(self.id.as_str()),
            Some(self.from_node.as_str()),
            self.from_side.map(Side::as_str),
            format_non_default_end(self.from_end, End::None),
            Some(self.to_node.as_str()),
            self.to_side.map(Side::as_str),
            format_non_default_end(self.to_end, End::Arrow),
            self.color.as_ref().map(Color::as_str),
            self.label.as_deref(),
        ];
        build_object(EDGE_KEYS, values.map(Value::from), &self.extra)
    }
}

impl Canvas {
    /// The canvas as a new file in Obsidian's style. [`Document::validate`] tells whether it is valid.
    pub fn to_document(&self) -> Document {
        let empty = Document::empty();
        let mut splicer = Splicer::new(&empty);
        let nodes = self.nodes.iter().map(|node| (Kind::Node, node.to_fields()));
        for (kind, fields) in nodes.chain(self.edges.iter().map(|edge| (Kind::Edge, edge.to_fields()))) {
            splicer.add(kind, Json(&Value::Object(fields).to_string()), InsertPosition::Last);
        }
        splicer.finish()
    }

    /// The text of [`Canvas::to_document`].
    pub fn to_json(&self) -> String {
        self.to_document().text
    }
}
