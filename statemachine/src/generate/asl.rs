//! Writes a graph in the Amazon States Language.
//!
//! The text is laid out here, since a JSON printer would sort the states by name and give each of
//! their fields a line.

use serde_json::json;

use crate::{
    graph::{Branch, Graph, Node, Parallel, Task, task},
    steps::Step,
    text::indent,
};

const START: &str = r#""Start": {
  "Comment": "Sets the input aside, so that whatever it holds reaches the first step to be checked.",
  "Type": "Pass",
  "Parameters": { "request.$": "$", "execution": { "id.$": "$$.Execution.Id", "startedAt.$": "$$.Execution.StartTime" } },
  "Next": NEXT
}"#;

const KEEP_THE_KEYS: &str = r#""Keep the keys": {
  "Comment": "From here on states pass keys, and the ledger holds the rest.",
  "Type": "Pass",
  "Parameters": { "run.$": "$.step.result.run", "zones.$": "$.step.result.zones" },
  "Next": NEXT
}"#;

const NOTHING_TO_DO: &str =
    r#""Nothing to do": { "Type": "Succeed", "OutputPath": "$.step.result" }"#;

const FAILED: &str =
    r#""Failed": { "Type": "Fail", "ErrorPath": "$.error.Error", "CausePath": "$.error.Cause" }"#;

/// Every step is safe to repeat, so all of them retry whatever may pass. The second retrier is for an
/// invocation that never began, because the account's concurrency is used up or Lambda is waking an idle
/// function. It waits about nine minutes in all, and spends none of the first one's attempts.
const RETRY: &str = r#""Retry": [{
  "ErrorEquals": ["Vpcward.Retryable", "States.Timeout", "Sandbox.Timedout", "Lambda.Unknown", "Lambda.ServiceException", "Lambda.AWSLambdaException", "Lambda.SdkClientException", "Lambda.ClientExecutionTimeoutException"],
  "IntervalSeconds": 2, "BackoffRate": 2, "MaxAttempts": 8, "MaxDelaySeconds": 60, "JitterStrategy": "FULL"
}, {
  "ErrorEquals": ["Lambda.TooManyRequestsException", "Lambda.CodeArtifactUserPendingException", "Lambda.ResourceNotReadyException", "Lambda.ResourceConflictException"],
  "IntervalSeconds": 1, "BackoffRate": 2, "MaxAttempts": 40, "MaxDelaySeconds": 30, "JitterStrategy": "FULL"
}]"#;

/// Where a state's failure is put, and the state that comes next.
#[derive(Clone, Copy)]
struct Catch<'a> {
    path: &'a str,
    next: &'a str,
}

pub(crate) fn definition(graph: &Graph) -> String {
    let (finish, record) = (task(Step::Finish), task(Step::RecordFailure));
    let names: Vec<&str> = graph.nodes.iter().map(Node::name).chain([&*finish.name]).collect();
    let cleanup: Vec<&str> =
        graph.cleanup.iter().chain([&record]).map(|task| &*task.name).collect();
    let catch = Catch { path: "$.error", next: cleanup[0] };

    let mut states = vec![START.replace("NEXT", &quoted(&graph.first.name))];
    states.extend(step(&graph.first, None, "Keep the keys"));
    states.extend(graph.first.may_end_the_run.then(|| NOTHING_TO_DO.to_owned()));
    states.push(KEEP_THE_KEYS.replace("NEXT", &quoted(names[0])));
    for (node, next) in graph.nodes.iter().zip(&names[1..]) {
        states.extend(match node {
            Node::Task(task) => step(task, Some(catch), next),
            Node::Parallel(node) => parallel(node, catch, next),
        });
    }
    states.push(invoke(&finish, "$", Some(catch.even_if_too_large()), None));
    for (task, next) in graph.cleanup.iter().zip(&cleanup[1..]) {
        states.extend(step(task, Some(Catch { path: "$.cleanupError", next }), next));
    }
    let last = Catch { path: "$.cleanupError", next: "Failed" };
    states.push(invoke(&record, "$.error", Some(last.any_error()), Some("Failed")));
    states.push(FAILED.to_owned());

    let head = [field("Comment", graph.comment), r#""TimeoutSeconds": 86400"#.to_owned()];
    block('{', head.into_iter().chain(scope("Start", states))) + "\n"
}

/// A Task state and, if the step can ask to wait, the Choice and Wait states that poll it.
fn step(task: &Task, catch: Option<Catch>, next: &str) -> Vec<String> {
    let catch = catch.map(Catch::any_error);
    if !task.step.row().waits {
        return vec![invoke(task, "$.step", catch, Some(next))];
    }
    let name = &task.name;
    let (is_done, waits) = (format!("{name} done?"), format!("{name} waits"));
    let outcomes = [
        ("wait", Some(&*waits)),
        ("back", task.back_to.as_deref()),
        ("over", task.may_end_the_run.then_some("Nothing to do")),
    ];
    let rules = outcomes.into_iter().filter_map(|(outcome, next)| {
        let test = [field("Variable", "$.step.outcome"), field("StringEquals", outcome)];
        Some(line(test.into_iter().chain([field("Next", next?)])))
    });
    let wait = [field("Type", "Wait"), field("SecondsPath", "$.step.seconds"), field("Next", name)];
    vec![
        invoke(task, "$.step", catch, Some(&is_done)),
        choice(&is_done, rules.collect(), next),
        entry(&waits, &line(wait)),
    ]
}

fn invoke(task: &Task, result_path: &str, catch: Option<String>, next: Option<&str>) -> String {
    let mut fields = head(task.comment, "Task");
    fields.extend([
        field("Resource", &format!("${{{}}}", task.step)),
        r#""TimeoutSeconds": 150"#.to_owned(),
        field("ResultPath", result_path),
        RETRY.to_owned(),
    ]);
    fields.extend(catch);
    fields.push(next.map_or_else(end, |next| field("Next", next)));
    entry(&task.name, &block('{', fields))
}

fn parallel(parallel: &Parallel, catch: Catch, next: &str) -> Vec<String> {
    let shortcut = parallel.shortcut.map(|(index, to)| {
        let name = format!("{} built?", parallel.branches[index].name);
        let rule = line([
            field("Variable", &format!("{}[{index}].error", parallel.result_path)),
            r#""IsPresent": true"#.to_owned(),
            field("Next", &to.to_string()),
        ]);
        (choice(&name, vec![rule], next), name)
    });
    let mut fields = head(parallel.comment, "Parallel");
    fields.extend([
        entry("Branches", &block('[', parallel.branches.iter().map(branch))),
        field("ResultPath", parallel.result_path),
        catch.even_if_too_large(),
        field("Next", shortcut.as_ref().map_or(next, |(_, name)| name)),
    ]);
    let state = entry(parallel.name, &block('{', fields));
    [state].into_iter().chain(shortcut.map(|(choice, _)| choice)).collect()
}

fn branch(branch: &Branch) -> String {
    let (done, failed) = (format!("{} done", branch.name), format!("{} failed", branch.name));
    let names: Vec<&str> = branch.tasks.iter().map(|task| &*task.name).chain([&*done]).collect();
    let catch = Some(Catch { path: "$.error", next: &failed });
    let tasks = branch.tasks.iter().zip(&names[1..]);
    let mut states: Vec<String> = tasks.flat_map(|(task, next)| step(task, catch, next)).collect();
    states.extend([
        entry(&done, r#"{ "Type": "Pass", "Result": {}, "End": true }"#),
        entry(
            &failed,
            r#"{ "Type": "Pass", "Parameters": { "error.$": "$.error" }, "End": true }"#,
        ),
    ]);
    let body = scope(names[0], states);
    let Some((name, comment)) = branch.map else { return block('{', body) };

    let config = r#""ProcessorConfig": { "Mode": "INLINE" }"#.to_owned();
    let mut fields = head(Some(comment), "Map");
    fields.extend([
        field("ItemsPath", "$.zones"),
        r#""ItemSelector": { "run.$": "$.run", "zone.$": "$$.Map.Item.Value" }"#.to_owned(),
        entry("ItemProcessor", &block('{', [config].into_iter().chain(body))),
        end(),
    ]);
    block('{', scope(name, vec![entry(name, &block('{', fields))]))
}

fn choice(name: &str, rules: Vec<String>, default: &str) -> String {
    let fields =
        [field("Type", "Choice"), entry("Choices", &list(rules)), field("Default", default)];
    entry(name, &block('{', fields))
}

impl Catch<'_> {
    fn any_error(self) -> String {
        self.of(&["States.ALL"])
    }

    /// `States.ALL` does not match an output that is too large.
    fn even_if_too_large(self) -> String {
        self.of(&["States.DataLimitExceeded", "States.ALL"])
    }

    fn of(self, errors: &[&str]) -> String {
        let catcher = |error: &&str| {
            let errors = entry("ErrorEquals", &json!([error]).to_string());
            line([errors, field("ResultPath", self.path), field("Next", self.next)])
        };
        entry("Catch", &list(errors.iter().map(catcher).collect()))
    }
}

fn scope(start: &str, states: Vec<String>) -> [String; 2] {
    [field("StartAt", start), entry("States", &block('{', states))]
}

fn head(comment: Option<&str>, state_type: &str) -> Vec<String> {
    comment
        .map(|text| field("Comment", text))
        .into_iter()
        .chain([field("Type", state_type)])
        .collect()
}

fn end() -> String {
    r#""End": true"#.to_owned()
}

fn field(key: &str, text: &str) -> String {
    entry(key, &quoted(text))
}

fn entry(key: &str, value: &str) -> String {
    format!("{}: {value}", quoted(key))
}

fn quoted(text: &str) -> String {
    json!(text).to_string()
}

/// An object on one line.
fn line(fields: impl IntoIterator<Item = String>) -> String {
    format!("{{ {} }}", Vec::from_iter(fields).join(", "))
}

fn list(items: Vec<String>) -> String {
    if let [item] = &items[..] { format!("[{item}]") } else { block('[', items) }
}

/// An object or an array with a line for each item.
fn block(open: char, items: impl IntoIterator<Item = String>) -> String {
    let close = if open == '{' { '}' } else { ']' };
    format!("{open}\n{}\n{close}", indent(2, &Vec::from_iter(items).join(",\n")))
}
