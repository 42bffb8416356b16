//! Which change an undo reverts, and when it is refused.

use crate::fixture::*;
use canvas::{Canvas, Edge, Node};
use store::{Author, Client, ClientId, ClientProcess, RevertRequest, StoreError, WriteContext};

#[test]
fn undo_and_redo_walk_through_the_callers_own_changes() {
    let fixture = Fixture::new();
    let other = create_client("other", Some("second"));
    fixture.add_card("first");
    fixture.add_card_as(&other, "other");
    fixture.add_card("second");
    let revert_canvas = |request| {
        let reverted = fixture.revert(PLAN, request, &fixture.context()).unwrap();
        (fixture.read_card_ids().join(" "), reverted.can_undo, reverted.can_redo)
    };
    assert_eq!(revert_canvas(RevertRequest::Undo(None)), ("a first other".into(), true, true));
    assert_eq!(revert_canvas(RevertRequest::Undo(None)), ("a other".into(), false, true));
    assert_eq!(revert_canvas(RevertRequest::Undo(None)), ("a other".into(), false, true));
    assert_eq!(revert_canvas(RevertRequest::Redo(None)), ("a first other".into(), true, true));
    revert_canvas(RevertRequest::Restore(1));
    assert_eq!(fixture.read_text(PLAN), serialize_cards(&["a"]));
}

#[test]
fn a_restarted_agent_inherits_its_predecessors_changes() {
    let mut fixture = Fixture::new();
    let (predecessor, registration) = fixture.connect("agent", "predecessor", None);
    fixture.add_card_as(&predecessor, "b");
    drop(registration);
    fixture.restart();
    let (successor, _registration) = fixture.connect("agent", "successor", None);
    fixture.undo_as(&successor).unwrap();
    assert_eq!(fixture.read_card_ids(), ["a"]);
}

#[test]
fn a_client_that_ran_at_the_same_time_is_never_reverted() {
    let mut fixture = Fixture::new();
    let (earlier, earlier_registration) = fixture.connect("agent", "earlier", None);
    fixture.add_card_as(&earlier, "earlier");
    let started_at = fixture.clock.advance(DAY);
    let register_client = |fixture: &Fixture| {
        fixture.store().register_client(&ClientId::new("caller"), ClientProcess { started_at, pid: None })
    };
    let registration = register_client(&fixture);
    let (later, later_registration) = fixture.connect("agent", "later", None);
    fixture.add_card_as(&later, "later");
    drop((earlier_registration, later_registration, registration));
    fixture.restart();
    let _registration = register_client(&fixture);
    assert!(!fixture.undo_as(&create_client("agent", Some("caller"))).unwrap().committed.changed);
}

#[test]
fn a_running_client_that_has_not_reconnected_is_never_reverted() {
    let mut fixture = Fixture::new();
    let (idle, registration) = fixture.connect("agent", "idle", Some(std::process::id()));
    fixture.add_card_as(&idle, "idle");
    drop(registration);
    fixture.restart();
    let (caller, _registration) = fixture.connect("agent", "caller", None);
    assert!(!fixture.undo_as(&caller).unwrap().committed.changed);
}

#[test]
fn a_successor_of_two_concurrent_agents_must_name_the_revision() {
    let fixture = Fixture::new();
    let predecessors = ["one", "two"].map(|id| fixture.connect("agent", id, None));
    predecessors.iter().zip(["b", "c"]).for_each(|((client, _), id)| drop(fixture.add_card_as(client, id)));
    drop(predecessors);
    let (successor, _registration) = fixture.connect("agent", "successor", None);
    assert!(
        matches!(fixture.undo_as(&successor), Err(StoreError::AmbiguousUndo { candidates }) if candidates == [3, 2])
    );
}

#[test]
fn an_unidentified_client_must_name_the_revision_if_there_are_several() {
    let fixture = Fixture::new();
    let client = create_client("agent", None);
    fixture.add_card_as(&client, "b");
    fixture.add_card_as(&client, "c");
    assert!(matches!(fixture.undo_as(&client), Err(StoreError::AmbiguousUndo { .. })));
    fixture.revert(PLAN, RevertRequest::Undo(Some(2)), &WriteContext::new(&client)).unwrap();
    fixture.undo_as(&client).unwrap();
    assert_eq!(fixture.read_card_ids(), ["a"]);
}

#[test]
fn only_the_command_line_reverts_other_authors() {
    let fixture = Fixture::new();
    fixture.add_card_as(&Client { author: Author::Editor, id: Some(ClientId::new("tab")) }, "b");
    fixture.save(PLAN, &serialize_cards(&["a", "b", "c"]));
    for name in ["cli", "editor", "outside"] {
        let (client, _registration) = fixture.connect(name, name, None);
        assert!(!fixture.undo_as(&client).unwrap().committed.changed, "{name}");
    }
    fixture.undo_as(&Client { author: Author::Cli, id: None }).unwrap();
    assert_eq!(fixture.read_card_ids(), ["a", "b"]);
}

#[test]
fn an_undo_that_later_work_depends_on_is_refused() {
    let create_group = |x| Node::group("group", "Group").at(x, 0).sized(900, 600);
    let (member, neighbour) = (create_card("member").at(2100, 100), create_card("neighbour").at(100, 100));
    let serialize_canvas = |canvas: &Canvas| canvas.to_document().text().to_owned();
    let moved = Canvas::default().with_node(create_group(2000)).with_node(create_card("new").at(5000, 0));
    let cases = [
        (moved.clone().with_node(member), vec!["member"]),
        (moved.clone().with_node(neighbour), vec!["neighbour"]),
        (moved.clone().with_edge(Edge::new("edge", "group", "new")), vec!["new", "edge"]),
    ];
    for (later, expected_ids) in cases {
        let (fixture, other) = (Fixture::new(), create_client("other", Some("second")));
        fixture.replace_text(&other, &serialize_canvas(&Canvas::default().with_node(create_group(0))));
        fixture.replace_text(&fixture.agent, &serialize_canvas(&moved));
        fixture.replace_text(&other, &serialize_canvas(&later));
        let result = fixture.undo_as(&fixture.agent);
        assert!(matches!(&result, Err(StoreError::UndoConflict { ids, .. }) if *ids == expected_ids), "{result:?}");
        assert_eq!(fixture.read_text(PLAN), serialize_canvas(&later));
    }
}
