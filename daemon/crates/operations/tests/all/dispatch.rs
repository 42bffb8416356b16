use crate::Fixture;
use operations::{Access, Descriptor, Effect, OPERATIONS, Operation, RequestContext, Result, WriteResponse, code};
use serde_json::json;
use std::sync::Arc;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct PanickingRequest {}

impl Operation for PanickingRequest {
    const NAME: &str = "panic_in_commit";
    const EFFECT: Effect = Effect::DestructiveWrite;
    type Response = WriteResponse;

    fn execute(self, context: &RequestContext) -> Result<WriteResponse> {
        let write_context = store::WriteContext::new(&context.client);
        context.open_workspace()?.edit("plan", &write_context, |_| -> Result<_> { panic!("a bug") })?;
        unreachable!()
    }
}

#[test]
fn a_panic_during_a_commit_fails_only_that_call() {
    let fixture = Fixture::with_plan();
    let error = Descriptor::new::<PanickingRequest>().call(&fixture.context, "{}").unwrap_err();
    assert_eq!(error.code(), code::INTERNAL);
    let edited = fixture.call("edit_canvas", json!({"filename": "plan", "remove_node_ids": ["a"]}));
    assert_eq!((&edited["revision"], &edited["node_count"]), (&json!(2), &json!(0)));
}

#[test]
fn every_operation_has_a_unique_name_and_a_description() {
    for (index, operation) in OPERATIONS.iter().enumerate() {
        assert!(OPERATIONS[..index].iter().all(|earlier| earlier.name != operation.name), "{}", operation.name);
        assert!(!operation.input_schema.description.is_empty(), "{}", operation.name);
    }
    assert_eq!(Fixture::new().call_expecting_error("no_such_operation", json!({})).code(), code::NOT_FOUND);
}

#[test]
fn read_only_access_rejects_every_write() {
    let mut fixture = Fixture::with_plan();
    fixture.context.access = Arc::new(Access { read_only: true, ..Access::unrestricted(fixture.root.clone()) });
    for operation in OPERATIONS.iter().filter(|operation| operation.effect.is_write()) {
        assert_eq!(fixture.call_expecting_error(operation.name, json!({"filename": "plan"})).code(), code::READ_ONLY);
    }
    let export = json!({"filename": "plan", "format": "markdown", "save_as": "copy"});
    assert_eq!(fixture.call_expecting_error("export_canvas", export).code(), code::READ_ONLY);
    assert_eq!(std::fs::read_dir(&fixture.root).unwrap().count(), 1);
}

#[test]
fn a_cancelled_write_changes_nothing() {
    let fixture = Fixture::with_plan();
    fixture.context.cancellation.cancel();
    let error = fixture.call_expecting_error("edit_canvas", json!({"filename": "plan", "remove_node_ids": ["a"]}));
    assert_eq!((error.code(), fixture.read_node_ids("plan")), (code::CANCELLED, vec!["a".to_owned()]));
}

#[test]
fn oversized_arguments_are_rejected_by_name() {
    let fixture = Fixture::with_plan();
    let zeros = format!("[{}0]", "0,".repeat(1 << 20));
    for (argument, value, expected_code, expected_text) in [
        ("unknown", zeros.clone(), code::INVALID_PARAMS, "There is no argument `unknown`"),
        ("remove_node_ids", zeros.clone(), code::TOO_LARGE, "`remove_node_ids` has more than 1000000 items"),
        (
            "add_nodes",
            format!(r#"[{{"data":{zeros}}}]"#),
            code::INVALID_PARAMS,
            "`add_nodes[0].data` must be at most 1 MiB",
        ),
        ("add_nodes", format!("[{}{{}}]", "{},".repeat(5000)), code::INVALID_PARAMS, "at least 1000 problems"),
    ] {
        let arguments = format!(r#"{{"filename":"plan","{argument}":{value}}}"#);
        let error = operations::call(&fixture.context, "edit_canvas", &arguments).unwrap_err();
        assert!(error.code() == expected_code && error.to_string().contains(expected_text), "{error}");
    }
}
