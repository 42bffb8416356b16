use super::*;
use crate::layout::{Algorithm, Direction};
use crate::style;
use canvas::{Color, End};

#[test]
fn a_state_diagram_keeps_nesting_pseudostates_and_notes() {
    let import = import_mermaid(
        "stateDiagram-v2
           [*] --> On
           state On {
             direction LR
             [*] --> Idle
             Idle --> Busy: job; at 10:30
             Busy: Working
           }
           note right of On: Powered
           On --> [*]: n < 0",
    );
    assert_eq!(list_visible_texts(&import), ["On", "● Start", "● Start", "Idle", "Working", "■ End", "Powered"]);
    assert_eq!(list_parents(&import), ["", "", "On", "On", "On", "", ""]);
    assert_eq!(import.draft.requests[0].arrangement.direction, Some(Direction::Right));
    let mut edges = list_edges(&import);
    edges.sort();
    assert_eq!(
        edges,
        ["Idle>Busy: job; at 10:30", "On>On_note", "On>root_end: n < 0", "On_start>Idle", "root_start>On"]
    );
}

#[test]
fn a_class_diagram_keeps_members_and_names_each_relation() {
    let import = import_mermaid(
        "classDiagram
           namespace Fleet {
             class Vehicle~T~ {
               <<interface>>
               -List~Part~ parts
               +count() int$
               #start(Map<K, V> options)*
             }
           }
           Vehicle <|.. Car
           Car \"1\" *-- \"4\" Wheel : has
           Driver \"1\" --> \"0..*\" Car : drives
           note for Car \"Two doors\"",
    );
    let vehicle = "«interface»\nVehicle<T>\n-List<Part> parts\n+count() : int\n#start(Map<K, V> options)";
    assert_eq!(list_visible_texts(&import), ["Fleet", vehicle, "Car", "Wheel", "Driver", "Two doors"]);
    assert!(list_texts(&import)[1].contains("<u>+count() : int</u>"));
    assert_eq!(list_parents(&import)[1], "Fleet_namespace");
    let expected = [
        "Vehicle>Car: implements",
        "Car>Wheel: ◆ has\n1 Car to 4 Wheel",
        "Driver>Car: drives\n1 to 0..*",
        "Car>Car_note",
    ];
    assert_eq!(list_edges(&import), expected);
    let edge = &import.draft.canvas.edges[0];
    assert_eq!((edge.from_end, edge.to_end), (End::Arrow, End::None));
    assert_eq!(style::get_attribute(&edge.extra, "arrow"), Some("triangle-outline"));
}

#[test]
fn an_er_diagram_keeps_attributes_and_cardinalities() {
    let import = import_mermaid(
        "erDiagram
           CUSTOMER ||--o{ LINE-ITEM : places
           LINE-ITEM }|..o| OFFER : is sold under
           CUSTOMER {
             string id PK, FK \"a | b\"
             decimal(10, 2) credit
           }",
    );
    let table = "| Attribute | Type | Key | Comment |\n| --- | --- | --- | --- |\n| id | string | PK, FK | a \\| b |\n\
        | credit | decimal(10, 2) |  |  |";
    assert_eq!(list_texts(&import), [&format!("#### CUSTOMER\n\n{table}"), "#### LINE-ITEM", "#### OFFER"]);
    assert_eq!(
        list_edges(&import),
        ["CUSTOMER>LINE_ITEM: places\n1 to 0..*", "LINE_ITEM>OFFER: is sold under\n1..* to 0..1"]
    );
}

#[test]
fn swimlanes_and_kanban_columns_are_groups_in_source_order() {
    let lanes = import_mermaid("swimlane-beta LR\nsubgraph Customer\nA\nend\nsubgraph Support\nB\nend\nA --> B");
    assert_eq!((lanes.options.algorithm, lanes.options.direction), (Algorithm::Swimlanes, Some(Direction::Right)));
    assert_eq!(list_parents(&lanes), ["", "", "Customer", "Support"]);
    let board = import_mermaid(
        "kanban\n  Todo\n    a[Write]@{ ticket: K-1, assigned: 'sam', priority: 'High' }\n  done[Done]\n    a[Plan (v2)]",
    );
    assert_eq!(board.options.algorithm, Algorithm::Board);
    assert_eq!(list_visible_texts(&board), ["Todo", "Done", "Write\nK-1 · @sam · High priority", "Plan (v2)"]);
    assert_eq!(list_parents(&board), ["", "", "Todo", "done"]);
}

#[test]
fn a_timeline_has_its_periods_in_order_with_their_events() {
    for (header, is_vertical) in [("timeline", false), ("timeline TD", true)] {
        let source =
            format!("{header}\ntitle Releases\nsection Early\n2020 : C# port : Beta\n2021\nsection Late\n2024 : v2");
        let canvas = complete_layout(import_mermaid(&source));
        let get_position = |id: &str| {
            let center = find_node(&canvas, id).rect.center();
            if is_vertical { (center.y, center.x) } else { (center.x, center.y) }
        };
        assert!(["period1", "period2", "period3"].map(get_position).is_sorted_by(|a, b| a.0 < b.0 && a.1 == b.1));
        let first_period = ["period1", "period1_event1", "period1_event2"];
        assert!(first_period.map(get_position).is_sorted_by(|a, b| a.0 == b.0 && a.1 < b.1));
        assert_eq!(first_period.map(|id| get_visible_text(find_node(&canvas, id))), ["2020", "C# port", "Beta"]);
        let groups: Vec<_> = canvas.parents().into_iter().flatten().collect();
        assert_eq!(groups, [0, 0, 0, 0, 1, 1]);
        assert_eq!(get_node_text(find_node(&canvas, "title")), "# Releases");
    }
}

#[test]
fn a_quadrant_chart_puts_each_point_in_its_quadrant() {
    let canvas = complete_layout(import_mermaid(
        "quadrantChart
           x-axis Cheap --> Costly
           y-axis Weak --> Strong
           quadrant-1 Plan (later)
           quadrant-3 Skip
           A: [1, 1]
           B: [0.1, 0.9]
           C: [0.25, 0.25]
           D: [0.26, 0.25]
           E: [0.5, 0]",
    ));
    let parents = canvas.parents();
    let get_group = |id: String| canvas.nodes.iter().position(|node| node.id == id).and_then(|index| parents[index]);
    for (number, quadrant) in (1..).zip([0, 1, 2, 2, 3]) {
        assert_eq!([format!("point{number}"), format!("point{number}_label")].map(get_group), [Some(quadrant); 2]);
    }
    assert_eq!(find_node(&canvas, "point3").rect.center(), find_node(&canvas, "quadrant3").rect.center());
    assert!(!find_node(&canvas, "point3_label").rect.intersects(&find_node(&canvas, "point4_label").rect));
    let texts =
        ["quadrant1", "point2_label", "x_axis_high", "y_axis_low"].map(|id| get_visible_text(find_node(&canvas, id)));
    assert_eq!(texts, ["Plan (later)", "B", "Costly", "Weak"]);
}

#[test]
fn a_mind_map_has_a_colour_for_each_branch_and_folds_below_max_depth() {
    let source = "mindmap\n  root((Trip))\n    Pack\n      [Boots]\n        Laces\n    订票";
    let import = import_mermaid(source);
    assert_eq!(list_texts(&import), ["## Trip", "Pack", "Boots", "Laces", "订票"]);
    assert_eq!(list_edges(&import), ["n1>n2", "n2>n3", "n3>n4", "n1>n5"]);
    let colors: Vec<_> = import.draft.canvas.nodes.iter().map(|node| node.color.clone()).collect();
    assert_eq!(colors, [6, 5, 5, 5, 2].map(|preset| Some(Color::Preset(preset))));
    let folded = import_source(source, &ImportOptions { max_depth: Some(2), ..ImportOptions::default() }).unwrap();
    assert_eq!(list_texts(&folded), ["## Trip", "Pack\n- Boots\n  - Laces", "订票"]);
}

#[test]
fn any_other_type_becomes_one_card_with_its_block() {
    let import = import_mermaid("pie title Pets\n  \"Dogs ```\" : 3\n");
    assert_eq!(list_texts(&import), ["````mermaid\npie title Pets\n  \"Dogs ```\" : 3\n````"]);
    assert_eq!(import.warnings, [Warning::UnconvertedDiagram { keyword: "pie".into() }]);
}
