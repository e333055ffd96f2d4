use super::*;

async fn holds(rule: Value, input: Value) -> Result<bool, String> {
    let definition = json!({"StartAt": "A", "States": {
        "A": {"Type": "Choice", "Choices": [with(rule, json!({"Next": "Yes"}))], "Default": "No"},
        "Yes": pass(json!({"Result": true})),
        "No": pass(json!({"Result": false})),
    }});
    outcome(&definition, input).await.map(|output| output == true)
}

#[tokio::test(start_paused = true)]
async fn comparisons_hold_only_for_their_own_type() {
    for (operator, operand, matching, others) in [
        ("BooleanEquals", json!(true), json!(true), [json!(false), json!("true")]),
        ("StringEquals", json!("1"), json!("1"), [json!("2"), json!(1)]),
        ("NumericEquals", json!(1), json!(1.0), [json!(2), json!("1")]),
        ("NumericGreaterThan", json!(1), json!(1.5), [json!(1), json!("2")]),
    ] {
        let rule = json!({"Variable": "$", operator: operand});
        assert_eq!(holds(rule.clone(), matching).await, Ok(true), "{rule}");
        for other in others {
            assert_eq!(holds(rule.clone(), other).await, Ok(false), "{rule}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_missing_variable_is_an_error_unless_is_present_guards_it() {
    let compare = json!({"Variable": "$.a", "BooleanEquals": true});
    let present = json!({"Variable": "$.a", "IsPresent": true});
    let and = json!({"And": [present, compare]});
    let or = json!({"Or": [{"Not": present}, compare]});
    assert_eq!(holds(compare, json!({})).await.unwrap_err(), "States.Runtime");
    assert_eq!(holds(present, json!({"a": null})).await, Ok(true));
    assert_eq!(holds(and.clone(), json!({})).await, Ok(false));
    assert_eq!(holds(and, json!({"a": true})).await, Ok(true));
    assert_eq!(holds(or.clone(), json!({})).await, Ok(true));
    assert_eq!(holds(or, json!({"a": false})).await, Ok(false));
}

#[tokio::test(start_paused = true)]
async fn the_first_matching_rule_wins_and_none_is_an_error() {
    let definition = json!({"StartAt": "A", "States": {
        "A": {"Type": "Choice", "Choices": [
            {"Variable": "$", "NumericGreaterThan": 9, "Next": "Large"},
            {"Variable": "$", "NumericGreaterThan": 0, "Next": "Small"},
        ]},
        "Large": {"Type": "Succeed"},
        "Small": {"Type": "Fail", "Error": "Small"},
    }});
    assert_eq!(outcome(&definition, json!(10)).await, Ok(json!(10)));
    assert_eq!(outcome(&definition, json!(1)).await.unwrap_err(), "Small");
    assert_eq!(outcome(&definition, json!(0)).await.unwrap_err(), "States.NoChoiceMatched");
}
