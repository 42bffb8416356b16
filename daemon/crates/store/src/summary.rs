//! A change in one line, for history and for replies.

use crate::Content;
use canvas::{Action, Change, Document, Json, Kind, Step};

const TITLE_CHARS: usize = 32;

/// The change by id and field, if both sides can be read.
pub(crate) fn diff_contents(before: Option<&Content>, after: &Content) -> Option<Change> {
    Some(canvas::diff(before?.document()?, after.document()?))
}

/// Such as `1 node` or `3 nodes`.
pub fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Such as `with 3 nodes and 1 edge`.
pub(crate) fn describe_size(content: &Content) -> String {
    match content {
        Content::Absent => "missing".into(),
        Content::Unreadable(failure) => format!("unreadable ({})", failure.0),
        Content::Readable(document) => {
            let [nodes, edges] = Kind::BOTH.map(|kind| format_count(document.count(kind), kind.as_str()));
            format!("with {nodes} and {edges}")
        }
    }
}

pub(crate) fn summarize_write(existed: bool, change: Option<&Change>, after: &Content) -> String {
    match (change.zip(after.document()), after.exists()) {
        (Some((change, document)), _) => summarize_change(change, document),
        (None, false) => "Deleted".into(),
        (None, true) => format!("{} {}", if existed { "Saved" } else { "Created" }, describe_size(after)),
    }
}

fn choose_verb(step: &Step) -> &'static str {
    let Action::Update { fields } = &step.action else {
        return if matches!(step.action, Action::Add { .. }) { "added" } else { "removed" };
    };
    let changes_only_fields = |names: &[&str]| fields.iter().all(|field| names.contains(&&*field.name));
    if changes_only_fields(&["fromSide", "toSide"]) && fields.iter().all(|field| field.new.is_none()) {
        return "cleared a side of";
    }
    let verbs: [(&[&str], _); 6] = [
        (&["x", "y"], "moved"),
        (&["x", "y", "width", "height"], "resized"),
        (&["color"], "recoloured"),
        (&["text", "label", "width", "height"], "edited"),
        (&["fromSide", "toSide"], "rerouted"),
        (&["fromSide", "toSide", "fromNode", "toNode"], "reconnected"),
    ];
    verbs.into_iter().find(|(names, _)| changes_only_fields(names)).map_or("changed", |(_, verb)| verb)
}

/// The first words of an element, by which a person recognises it.
pub fn get_element_title(element: Json) -> Option<String> {
    let text = element.pick(["label", "text", "file", "url"]).into_iter().find_map(|value| value?.as_str())?;
    let line =
        text.lines().map(|line| line.trim_start_matches(['#', '>', ' ']).trim()).find(|line| !line.is_empty())?;
    let mut characters = line.chars().map(|character| if character.is_control() { ' ' } else { character });
    let start: String = characters.by_ref().take(TITLE_CHARS).collect();
    Some(if characters.next().is_some() { start + "…" } else { start })
}

/// `after` is the canvas that the change led to.
pub fn summarize_change(change: &Change, after: &Document) -> String {
    let mut groups: Vec<(&str, &Step, usize)> = Vec::new();
    for step in &change.steps {
        let verb = choose_verb(step);
        match groups.iter_mut().find(|(group_verb, first, _)| *group_verb == verb && first.kind == step.kind) {
            Some((.., count)) => *count += 1,
            None => groups.push((verb, step, 1)),
        }
    }
    let format_group = |&(verb, step, count): &(&str, &Step, usize)| {
        let element = match &step.action {
            _ if count > 1 => None,
            Action::Add { element, .. } | Action::Remove { element, .. } => Some(element.json()),
            Action::Update { .. } => after.find(step.kind, &step.key.id),
        };
        match element.and_then(get_element_title) {
            Some(title) => format!("{verb} {} \"{title}\"", step.kind.as_str()),
            None => format!("{verb} {}", format_count(count, step.kind.as_str())),
        }
    };
    let properties = (!change.properties.is_empty()).then(|| "changed the canvas's metadata".to_owned());
    let mut line = groups.iter().map(format_group).chain(properties).collect::<Vec<_>>().join(", ");
    if line.is_empty() {
        line = format!("{} only; the content is the same", if change.reordered { "reordered" } else { "reformatted" });
    }
    line[..1].make_ascii_uppercase();
    line
}
