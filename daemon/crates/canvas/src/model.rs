//! Typed nodes and edges. These hold a canvas's meaning; its exact text lives in a `Document`.

use crate::Rect;
use serde_json::{Map, Value};

/// Nodes in ascending z-order, and the edges between them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Canvas {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

/// A card or a group.
#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    pub id: String,
    pub rect: Rect,
    pub color: Option<Color>,
    pub content: Content,
    /// Keys outside the specification, such as a plugin's `styleAttributes`.
    pub extra: Map<String, Value>,
}

/// What a node shows, by its `type`.
#[derive(Debug, Clone, PartialEq)]
pub enum Content {
    /// Markdown.
    Text {
        text: String,
    },
    /// `file` is relative to the vault's root; `subpath` starts with `#`.
    File {
        file: String,
        subpath: Option<String>,
    },
    Link {
        url: String,
    },
    Group {
        label: Option<String>,
        background: Option<String>,
        background_style: Option<BackgroundStyle>,
    },
    /// A type that the specification does not know. Its fields are in [`Node::extra`].
    Unknown {
        type_name: String,
    },
}

/// A connection between two nodes.
#[derive(Debug, Clone, PartialEq)]
pub struct Edge {
    pub id: String,
    pub from_node: String,
    pub from_side: Option<Side>,
    pub from_end: End,
    pub to_node: String,
    pub to_side: Option<Side>,
    pub to_end: End,
    pub color: Option<Color>,
    pub label: Option<String>,
    /// Keys outside the specification.
    pub extra: Map<String, Value>,
}

/// A colour, as written in a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Color {
    /// 1 to 6: red, orange, yellow, green, cyan, purple. Each application picks the shades.
    Preset(u8),
    /// `#rgb` or `#rrggbb`.
    Hex(String),
    /// Anything else that files hold, such as `"0"` or `"red"`. Never safe to put into markup as it is.
    Other(String),
}

impl Color {
    pub fn as_str(&self) -> &str {
        match self {
            Color::Preset(number) => ["1", "2", "3", "4", "5", "6"][usize::from((*number).clamp(1, 6)) - 1],
            Color::Hex(text) | Color::Other(text) => text,
        }
    }
}

impl From<&str> for Color {
    fn from(text: &str) -> Self {
        match text.as_bytes() {
            [digit @ b'1'..=b'6'] => Color::Preset(digit - b'0'),
            [b'#', digits @ ..] if matches!(digits.len(), 3 | 6) && digits.iter().all(u8::is_ascii_hexdigit) => {
                Color::Hex(text.to_owned())
            }
            _ => Color::Other(text.to_owned()),
        }
    }
}

/// Defines an enum that files store as one of a few keywords.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $word:literal),+ }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum $name { $($variant),+ }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];
            /// Every spelling, in the order of [`Self::ALL`].
            pub const WORDS: &[&str] = &[$($word),+];

            pub fn as_str(self) -> &'static str {
                Self::WORDS[self as usize]
            }

            pub fn parse(word: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| variant.as_str() == word)
            }
        }
    };
}

keywords! {
    /// Where an edge meets a node.
    Side { Top = "top", Right = "right", Bottom = "bottom", Left = "left" }
}

keywords! {
    /// How an edge ends.
    End { None = "none", Arrow = "arrow" }
}

keywords! {
    /// How a group's background image fills it.
    BackgroundStyle { Cover = "cover", Ratio = "ratio", Repeat = "repeat" }
}

impl Node {
    /// A node at the origin, with the size that Obsidian gives a new one of its type.
    pub fn new(id: impl Into<String>, content: Content) -> Self {
        let (width, height) = if matches!(content, Content::Text { .. }) { (250.0, 60.0) } else { (400.0, 400.0) };
        Self { id: id.into(), rect: Rect::new(0.0, 0.0, width, height), color: None, content, extra: Map::new() }
    }

    pub fn text(id: impl Into<String>, markdown: impl Into<String>) -> Self {
        Self::new(id, Content::Text { text: markdown.into() })
    }

    pub fn file(id: impl Into<String>, path: impl Into<String>) -> Self {
        Self::new(id, Content::File { file: path.into(), subpath: None })
    }

    pub fn link(id: impl Into<String>, url: impl Into<String>) -> Self {
        Self::new(id, Content::Link { url: url.into() })
    }

    pub fn group(id: impl Into<String>, label: impl Into<String>) -> Self {
        let label = Some(label.into()).filter(|label| !label.is_empty());
        Self::new(id, Content::Group { label, background: None, background_style: None })
    }

    pub fn at(mut self, x: impl Into<f64>, y: impl Into<f64>) -> Self {
        (self.rect.x, self.rect.y) = (x.into(), y.into());
        self
    }

    pub fn sized(mut self, width: impl Into<f64>, height: impl Into<f64>) -> Self {
        (self.rect.width, self.rect.height) = (width.into(), height.into());
        self
    }

    pub fn colored(mut self, color: impl Into<Color>) -> Self {
        self.color = Some(color.into());
        self
    }

    pub fn is_group(&self) -> bool {
        matches!(self.content, Content::Group { .. })
    }

    /// The value of `type`.
    pub fn type_name(&self) -> &str {
        match &self.content {
            Content::Text { .. } => "text",
            Content::File { .. } => "file",
            Content::Link { .. } => "link",
            Content::Group { .. } => "group",
            Content::Unknown { type_name } => type_name,
        }
    }
}

impl Edge {
    /// An arrow from one node to another, attached to whichever sides face each other.
    pub fn new(id: impl Into<String>, from_node: impl Into<String>, to_node: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            from_node: from_node.into(),
            from_side: None,
            from_end: End::None,
            to_node: to_node.into(),
            to_side: None,
            to_end: End::Arrow,
            color: None,
            label: None,
            extra: Map::new(),
        }
    }

    pub fn sides(self, from: Side, to: Side) -> Self {
        Self { from_side: Some(from), to_side: Some(to), ..self }
    }

    pub fn ends(self, from_end: End, to_end: End) -> Self {
        Self { from_end, to_end, ..self }
    }

    pub fn labelled(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    pub fn colored(self, color: impl Into<Color>) -> Self {
        Self { color: Some(color.into()), ..self }
    }
}

impl Canvas {
    pub fn with_node(mut self, node: Node) -> Self {
        self.nodes.push(node);
        self
    }

    pub fn with_edge(mut self, edge: Edge) -> Self {
        self.edges.push(edge);
        self
    }

    /// The bounding rectangle of all nodes, or `None` for an empty canvas.
    pub fn bounds(&self) -> Option<Rect> {
        self.nodes.iter().map(|node| node.rect).reduce(|all, rect| all.union(&rect))
    }
}
