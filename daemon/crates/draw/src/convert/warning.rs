//! What a conversion could not carry over, or had to interpret.

use std::fmt;

/// A message lists at most this many ids or line numbers.
const MAX_LISTED: usize = 5;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Warning {
    /// The elements with these ids, or the whole diagram if there are none, lost `feature`.
    Dropped { feature: Feature, ids: Vec<String> },
    /// These lines are not valid Mermaid, or Mermaid would misread them, and were read as the author meant them.
    RepairedSyntax { lines: Vec<usize> },
    /// These lines have invalid style statements or comments.
    IgnoredStatements { lines: Vec<usize> },
    /// A link such as `a---old`, which Mermaid reads as a circle or cross marker and the node `ld`.
    AmbiguousLink { line: usize, word: String },
    /// The canvas is one card that holds the Mermaid block.
    UnconvertedDiagram { keyword: String },
    /// The source has this many Mermaid blocks after the one that was imported.
    IgnoredBlocks { count: usize },
    /// An export exceeds the default value of a Mermaid setting.
    MermaidLimit { setting: &'static str, limit: usize },
}

/// Something that the target format cannot express.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Feature {
    Shape,
    ThickLine,
    InvisibleLink,
    Animation,
    Icon,
    Image,
    Link,
    Callback,
    Tooltip,
    TextStyle,
    PointSize,
    CentralConnection,
    Configuration,
    AccessibleText,
    HiddenText,
    GroupBackground,
    DanglingEdge,
}

impl Feature {
    fn get_description(self) -> &'static str {
        match self {
            Feature::Shape => "shapes that a canvas does not have",
            Feature::ThickLine => "line thickness",
            Feature::InvisibleLink => "invisible links",
            Feature::Animation => "animation",
            Feature::Icon => "icons",
            Feature::Image => "images",
            Feature::Link => "link targets",
            Feature::Callback => "click callbacks",
            Feature::Tooltip => "tooltips",
            Feature::TextStyle => "text colours and fonts",
            Feature::PointSize => "point sizes",
            Feature::CentralConnection => "central connection markers",
            Feature::Configuration => "the Mermaid theme and configuration",
            Feature::AccessibleText => "accTitle and accDescr",
            Feature::HiddenText => "comments and front matter, which cards do not show",
            Feature::GroupBackground => "group background images",
            Feature::DanglingEdge => "edges to nodes that do not exist",
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Warning::Dropped { feature, ids } if ids.is_empty() => write!(f, "Dropped {}.", feature.get_description()),
            Warning::Dropped { feature, ids } => {
                write!(f, "Dropped {} ({}).", feature.get_description(), format_list(ids))
            }
            Warning::RepairedSyntax { lines } => {
                write!(f, "Imported as meant, although Mermaid would reject or misread it: {}.", format_lines(lines))
            }
            Warning::IgnoredStatements { lines } => {
                write!(f, "Ignored invalid styles or comments: {}.", format_lines(lines))
            }
            Warning::AmbiguousLink { line, word } => write!(
                f,
                "In line {line}, the first letter of \"{word}\" was read as an arrowhead, as in Mermaid. If it is part \
                 of the id, put a space before it."
            ),
            Warning::UnconvertedDiagram { keyword } => write!(
                f,
                "A \"{keyword}\" diagram is not converted to cards. The canvas has one card with its Mermaid block, \
                 which Obsidian draws."
            ),
            Warning::IgnoredBlocks { count } => {
                write!(f, "Only the first of {} Mermaid blocks was imported.", count + 1)
            }
            Warning::MermaidLimit { setting, limit } => {
                write!(f, "Mermaid draws this diagram only if its `{setting}` setting is raised from {limit}.")
            }
        }
    }
}

fn format_lines(lines: &[usize]) -> String {
    format!("line{} {}", if lines.len() == 1 { "" } else { "s" }, format_list(lines))
}

fn format_list(items: &[impl ToString]) -> String {
    let listed = items.iter().take(MAX_LISTED).map(|item| item.to_string().chars().take(60).collect::<String>());
    let rest = (items.len() > MAX_LISTED).then(|| format!("{} more", items.len() - MAX_LISTED));
    listed.chain(rest).collect::<Vec<_>>().join(", ").replace(char::is_control, " ")
}

/// All warnings as one line, or `None` if there are none.
pub fn summarize_warnings(warnings: &[Warning]) -> Option<String> {
    (!warnings.is_empty()).then(|| warnings.iter().map(Warning::to_string).collect::<Vec<_>>().join(" "))
}

/// Adds `id` to the one [`Warning::Dropped`] for `feature`. An empty `id` stands for the whole diagram.
pub(super) fn record_dropped(warnings: &mut Vec<Warning>, feature: Feature, id: &str) {
    let existing = warnings.iter_mut().find_map(|warning| match warning {
        Warning::Dropped { feature: other, ids } if *other == feature => Some(ids),
        _ => None,
    });
    let id = (!id.is_empty()).then(|| id.to_owned());
    match existing {
        Some(ids) if ids.last() == id.as_ref() => {}
        Some(ids) => ids.extend(id),
        None => warnings.push(Warning::Dropped { feature, ids: id.into_iter().collect() }),
    }
}
