use super::*;

#[tokio::test(start_paused = true)]
async fn data_passes_through_the_five_filters_in_order() {
    let state = task(json!({
        "InputPath": "$.in",
        "Parameters": {"picked.$": "$.list[1].a", "nested": [{"all.$": "$.list[0]"}, "$.literal"]},
        "ResultSelector": {"got.$": "$"},
        "ResultPath": "$.out.new.deep",
        "OutputPath": "$.out",
    }));
    let input = json!({"in": {"list": [1, {"a": 2}]}, "out": {"kept": true}});
    let got = json!({"picked": 2, "nested": [{"all": 1}, "$.literal"]});
    assert_eq!(output(state, input).await, json!({"kept": true, "new": {"deep": {"got": got}}}));
}

#[tokio::test(start_paused = true)]
async fn a_null_field_differs_from_an_absent_one() {
    for (fields, expected) in [
        (json!({}), json!({"a": 1})),
        (json!({"InputPath": null}), json!({})),
        (json!({"OutputPath": null}), json!({})),
        (json!({"Result": 2, "ResultPath": null}), json!({"a": 1})),
        (json!({"Result": null}), json!(null)),
    ] {
        assert_eq!(output(pass(fields), json!({"a": 1})).await, expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_missing_path_is_a_runtime_error_that_names_state_and_path() {
    for path in ["$.b", "$.a[1]", "$.a.b", "$.a[0].b", "$$.Execution.Input.b"] {
        let definition = only("A", pass(json!({"Parameters": {"x.$": path}})));
        let (report, _) = run(&definition, json!({"a": [null]})).await;
        let cause = format!("state `A`: nothing is at `{path}`");
        assert_eq!(report.result, Err(Failure::new("States.Runtime", cause)));
    }
}

#[tokio::test(start_paused = true)]
async fn a_result_needs_a_place_in_the_input() {
    let at = |path| pass(json!({"Result": 9, "ResultPath": path}));
    assert_eq!(output(at("$.a[0]"), json!({"a": [1]})).await, json!({"a": [9]}));
    for (path, input) in
        [("$.a", json!([])), ("$.a.b", json!({"a": 1})), ("$.a[1]", json!({"a": [1]}))]
    {
        assert_eq!(error(at(path), input).await, "States.ResultPathMatchFailure");
    }
}

#[tokio::test(start_paused = true)]
async fn the_context_object_describes_the_execution_and_the_state() {
    let definition = json!({"StartAt": "Nap", "States": {
        "Nap": {"Type": "Wait", "SecondsPath": "$.seconds", "OutputPath": null, "Next": "Look"},
        "Look": task(json!({"Parameters": {
            "id.$": "$$.Execution.Id", "name.$": "$$.Execution.Name",
            "start.$": "$$.Execution.StartTime", "input.$": "$$.Execution.Input.seconds",
            "state.$": "$$.State.Name", "entered.$": "$$.State.EnteredTime",
            "retries.$": "$$.State.RetryCount",
        }})),
    }});
    let expected = json!({
        "id": "the-id", "name": "the-name", "start": "2026-01-05T10:00:00.000Z", "input": 90,
        "state": "Look", "entered": "2026-01-05T10:01:30.000Z", "retries": 0,
    });
    assert_eq!(outcome(&definition, json!({"seconds": 90})).await, Ok(expected));
}

#[tokio::test(start_paused = true)]
async fn an_item_selector_sees_the_item_and_the_maps_input() {
    let state = map(json!({"ItemsPath": "$.items", "ItemSelector": {
        "i.$": "$$.Map.Item.Index", "v.$": "$$.Map.Item.Value.v", "shared.$": "$.shared",
    }}));
    let input = json!({"items": [{"v": "a"}, {"v": "b"}], "shared": 7});
    let expected = json!([{"i": 0, "v": "a", "shared": 7}, {"i": 1, "v": "b", "shared": 7}]);
    assert_eq!(output(state, input).await, expected);
}

#[tokio::test(start_paused = true)]
async fn a_map_takes_only_an_array_even_an_empty_one() {
    assert_eq!(output(map(json!({})), json!([])).await, json!([]));
    assert_eq!(error(map(json!({})), json!({})).await, "States.Runtime");
}

#[tokio::test(start_paused = true)]
async fn a_wait_takes_only_whole_seconds_in_range() {
    let wait = json!({"Type": "Wait", "SecondsPath": "$", "End": true});
    assert_eq!(output(wait.clone(), json!(0)).await, json!(0));
    for seconds in [json!(-1), json!(1.5), json!("1"), json!(null), json!(100_000_000)] {
        assert_eq!(error(wait.clone(), seconds).await, "States.Runtime");
    }
}

#[tokio::test(start_paused = true)]
async fn a_fail_state_reads_only_strings() {
    let fail = json!({"Type": "Fail", "ErrorPath": "$.e", "CausePath": "$.c"});
    let (report, _) = run(&only("A", fail.clone()), json!({"e": "Oops", "c": "why"})).await;
    assert_eq!(report.result, Err(Failure::new("Oops", "why")));
    assert_eq!(error(fail, json!({"e": "Oops", "c": {}})).await, "States.Runtime");
}
