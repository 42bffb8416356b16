use super::*;
use crate::lint;
use canvas::Rect;

const SOURCE: &str = "sequenceDiagram
    autonumber
    box Shop
      actor U as User
      participant S as Server
    end
    participant D as Store
    U->>+S: Order #12; express
    Note over U,S: Signed in
    loop each item
      S->>+D: Reserve List<Item>
      alt in stock
        D-->>S: Reserved
      else sold out
        D--xS: Refused
      end
      deactivate D
    end
    S->>S: Add up
    create participant M as Mailer
    S-)M: Send receipt
    destroy M
    M-->>S: Sent
    S-->>-U: Done";

/// The label of each message, with the rectangles at its two ends.
fn list_messages(canvas: &Canvas) -> Vec<(String, Rect, Rect)> {
    let messages = canvas.edges.iter().filter(|edge| !edge.id.ends_with("_lifeline")).map(|edge| {
        let label =
            edge.label.clone().unwrap_or_else(|| get_visible_text(find_node(canvas, &format!("{}_label", edge.id))));
        (label, find_node(canvas, &edge.from_node).rect, find_node(canvas, &edge.to_node).rect)
    });
    messages.collect()
}

#[test]
fn messages_run_between_their_lifelines_in_order() {
    let canvas = complete_layout(import_mermaid(SOURCE));
    let expected = [
        ("1. Order #12; express", "U", "S"),
        ("2. Reserve List<Item>", "S", "D"),
        ("3. Reserved", "D", "S"),
        ("4. Refused", "D", "S"),
        ("5. Add up", "S", "S"),
        ("6. Send receipt", "S", "M"),
        ("7. Sent", "M", "S"),
        ("8. Done", "S", "U"),
    ];
    let messages = list_messages(&canvas);
    assert_eq!(messages.len(), expected.len());
    for ((label, start, end), (expected_label, sender, receiver)) in messages.iter().zip(expected) {
        let is_on_lifeline = |rect: &Rect, id| (rect.center().x - find_node(&canvas, id).rect.center().x).abs() < 20.0;
        assert_eq!(label, expected_label);
        assert!(is_on_lifeline(start, sender) && is_on_lifeline(end, receiver), "{label}");
        assert_eq!(start.center().y == end.center().y, sender != receiver, "{label}");
    }
    assert!(messages.is_sorted_by(|above, below| above.2.center().y < below.1.center().y));
}

#[test]
fn frames_contain_exactly_their_messages() {
    let canvas = complete_layout(import_mermaid(SOURCE));
    let messages = list_messages(&canvas);
    for (id, label, expected) in
        [("loop1", "loop: each item", 1..4), ("alt1", "alt: in stock", 2..3), ("else1", "else: sold out", 3..4)]
    {
        let frame = find_node(&canvas, id);
        let is_inside = |&index: &usize| frame.rect.holds(&messages[index].1) && frame.rect.holds(&messages[index].2);
        assert_eq!(get_node_text(frame), label);
        assert!((0..messages.len()).filter(is_inside).eq(expected), "{label}");
    }
    let contains_member = |group, member| find_node(&canvas, group).rect.holds(&find_node(&canvas, member).rect);
    assert!(
        contains_member("loop1", "else1")
            && contains_member("box1", "U")
            && contains_member("box1", "S")
            && !contains_member("box1", "D")
    );
}

#[test]
fn activations_notes_and_frames_do_not_overlap() {
    let canvas = complete_layout(import_mermaid(SOURCE));
    let bars: Vec<Rect> =
        canvas.nodes.iter().filter(|node| node.id.starts_with("S_active")).map(|node| node.rect).collect();
    let messages = list_messages(&canvas);
    assert!(bars[0].y < messages[0].2.y && bars[bars.len() - 1].bottom() > messages[7].1.bottom());
    assert_eq!(lint::lint_canvas(&canvas, None, &|_| true), []);
    assert_eq!(canvas.to_document().validate(), []);
}

#[test]
fn deeply_nested_activations_stay_side_by_side() {
    let source = format!("sequenceDiagram\nparticipant B\n{}Note right of B: n", "A->>+B: x\n".repeat(12));
    let canvas = complete_layout(import_mermaid(&source));
    let overlaps_other_node = |a: &Node| canvas.nodes.iter().any(|b| a.id != b.id && a.rect.intersects(&b.rect));
    assert_eq!(canvas.nodes.iter().filter(|node| node.id.starts_with("B_active")).count(), 12);
    assert_eq!(canvas.nodes.iter().find(|node| overlaps_other_node(node)), None);
}

#[test]
fn a_semicolon_still_separates_statements() {
    let import = import_mermaid("sequenceDiagram; A->>B: one; B-->>A: two; and three;");
    let labels: Vec<_> = import.draft.canvas.edges.iter().filter_map(|edge| edge.label.as_deref()).collect();
    assert_eq!(labels, ["one", "two; and three"]);
}
