use super::*;

/// Tracks a request and marks it as sent.
fn send_request(tracker: &mut RequestTracker, id: i64, method: &str, params: Value) {
    let Disposition::Request(message) =
        tracker.track_client_message(&encode_message(&json!({ "method": method, "params": params, "id": id })))
    else {
        panic!("{method} was not tracked");
    };
    tracker.mark_sent(message.sequence);
}

fn receive_message(tracker: &mut RequestTracker, message: Value) -> Option<Vec<Value>> {
    tracker
        .track_daemon_message(&encode_message(&message))
        .map(|lines| lines.iter().map(|line| parse_small_message(line)).collect())
}

fn complete_request(tracker: &mut RequestTracker, id: i64, method: &str, params: Value) {
    send_request(tracker, id, method, params);
    assert_eq!(receive_message(tracker, json!({ "id": id, "result": {} })), None);
}

#[test]
fn a_new_daemon_gets_the_handshake_then_active_subscriptions_then_pending_requests() {
    let mut tracker = RequestTracker::default();
    complete_request(&mut tracker, 1, "initialize", json!({ "protocolVersion": "2025-11-25" }));
    complete_request(&mut tracker, 2, "resources/subscribe", json!({ "uri": "kept" }));
    complete_request(&mut tracker, 3, "resources/subscribe", json!({ "uri": "dropped" }));
    complete_request(&mut tracker, 4, "resources/unsubscribe", json!({ "uri": "dropped" }));
    send_request(&mut tracker, 5, "resources/subscribe", json!({ "uri": "refused" }));
    receive_message(&mut tracker, json!({ "id": 5, "error": {} }));
    send_request(&mut tracker, 6, "tools/call", json!({ "name": "cancelled" }));
    tracker.track_client_message(&encode_notification("notifications/cancelled", json!({ "requestId": 6 })));
    send_request(&mut tracker, 1, "tools/call", json!({ "name": "sent" }));
    tracker.track_client_message(&encode_message(
        &json!({ "id": 7, "method": "tools/call", "params": { "name": "unsent" } }),
    ));

    tracker.prepare_replay();
    let replay = tracker.prepare_replay();
    let actual: Vec<_> = replay
        .iter()
        .map(|message| (parse_small_message(&message.line)["params"].clone(), message.is_resent))
        .collect();
    let expected = [
        (json!({ "protocolVersion": "2025-11-25" }), false),
        (json!({}), false),
        (json!({ "uri": "kept" }), false),
        (json!({ "name": "sent" }), true),
        (json!({ "name": "unsent" }), false),
    ];
    assert_eq!(actual, expected);

    let mut respond_to = |index: usize| {
        receive_message(&mut tracker, json!({ "id": parse_small_message(&replay[index].line)["id"], "result": {} }))
    };
    assert_eq!(respond_to(0), Some(vec![]));
    assert_eq!(
        respond_to(2),
        Some(vec![parse_small_message(&encode_notification(RESOURCE_UPDATED, json!({ "uri": "kept" })))])
    );
    assert_eq!((respond_to(3), respond_to(4)), (None, None));
    assert!(!tracker.has_pending_requests() && tracker.has_subscriptions());
}

#[test]
fn a_listen_is_acknowledged_once_and_survives_any_number_of_restarts() {
    let mut tracker = RequestTracker::default();
    send_request(&mut tracker, 9, "subscriptions/listen", json!({}));
    let meta = json!({ SUBSCRIPTION_ID: 9 });
    let acknowledgement = json!({
        "method": "notifications/subscriptions/acknowledged",
        "params": { "_meta": meta, "notifications": { "resourceSubscriptions": ["a"], "resourcesListChanged": true } },
    });
    assert_eq!(receive_message(&mut tracker, acknowledgement.clone()), None);
    for _ in 0..2 * MAX_ATTEMPTS {
        assert!(tracker.fail_requests_over_retry_limit().is_empty() && !tracker.has_pending_requests());
        assert_eq!(parse_small_message(&tracker.prepare_replay()[0].line)["id"], 9);
        let notifications = receive_message(&mut tracker, acknowledgement.clone()).unwrap();
        let notifications: Vec<_> =
            notifications.iter().map(|message| json!([message["method"], message["params"]])).collect();
        let updated = json!([RESOURCE_UPDATED, { "_meta": meta, "uri": "a" }]);
        assert_eq!(notifications, [updated, json!([RESOURCES_CHANGED, { "_meta": meta }])]);
    }
}

#[test]
fn a_request_that_crashes_every_daemon_fails_once_with_outcome_unknown() {
    let mut tracker = RequestTracker::default();
    send_request(&mut tracker, 1, "tools/call", json!({}));
    let responses: Vec<_> = (0..2 * MAX_ATTEMPTS).flat_map(|_| tracker.fail_requests_over_retry_limit()).collect();
    let [response] = &responses[..] else { panic!("{} responses", responses.len()) };
    assert_eq!(parse_small_message(response)["id"], 1);
    assert!(parse_small_message(response)["error"]["message"].as_str().unwrap().starts_with("OUTCOME_UNKNOWN"));
    assert!(tracker.prepare_replay().is_empty());
}

#[test]
fn the_id_of_a_pending_request_is_rejected() {
    let mut tracker = RequestTracker::default();
    send_request(&mut tracker, 1, "ping", json!({}));
    assert!(matches!(tracker.track_client_message(br#"{"id":1,"method":"ping"}"#), Disposition::Rejected(_)));
    assert!(matches!(tracker.track_client_message(br#"{"id":"1","method":"ping"}"#), Disposition::Request(_)));
}

#[test]
fn after_a_clean_stop_only_a_request_from_before_a_crash_is_marked_as_resent() {
    let mut tracker = RequestTracker::default();
    send_request(&mut tracker, 1, "tools/call", json!({}));
    tracker.update_resent_flags(false);
    send_request(&mut tracker, 2, "tools/call", json!({}));
    tracker.update_resent_flags(true);
    let flags: Vec<_> = tracker.prepare_replay().iter().map(|message| message.is_resent).collect();
    assert_eq!(flags, [true, false]);
}
