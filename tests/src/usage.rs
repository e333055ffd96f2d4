//! What each step asks of IAM, over all scenarios.
//!
//! The simulator says what IAM would be asked about each call. The first question of each shape is added
//! to the file that `VPCWARD_USAGE` names, and `tests/run` then has the roles evaluated against them all.

use std::{
    cell::RefCell,
    collections::HashSet,
    fmt::Debug,
    fs::{File, OpenOptions},
    io::Write,
    sync::{Mutex, OnceLock},
};

use serde_json::json;
use tracing::{
    Id, Subscriber,
    field::{Field, Visit},
    span::Attributes,
};
use tracing_subscriber::{
    Layer, filter::filter_fn, layer::Context, prelude::*, registry::LookupSpan,
};
use vpcward_sim::{Access, Simulator};

/// The caller of what no step calls: `plan`, `check`, `sweep`, `recover` and the like.
pub const CLI: &str = "CLI";

thread_local! {
    /// The steps that this thread is inside.
    static STEPS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// Records the calls to `simulator`, if that is asked for.
pub(crate) fn record(simulator: &Simulator) {
    static LOG: OnceLock<Mutex<(HashSet<String>, File)>> = OnceLock::new();
    let Some(path) = std::env::var_os("VPCWARD_USAGE") else { return };
    let log = LOG.get_or_init(|| {
        let steps = filter_fn(|span| span.is_span() && span.name() == "step");
        tracing_subscriber::registry().with(Tracker.with_filter(steps)).init();
        let file = OpenOptions::new().create(true).append(true).open(path).unwrap();
        Mutex::new((HashSet::new(), file))
    });
    simulator.authorize(|_, accesses| {
        let caller = STEPS.with_borrow(|steps| steps.last().map_or(CLI, |it| it).to_owned());
        let (seen, file) = &mut *log.lock().unwrap();
        for access in accesses.iter().filter(|it| seen.insert(format!("{caller} {}", shape(it)))) {
            let test = std::thread::current().name().map(str::to_owned);
            let line = json!({ "caller": caller, "test": test, "access": access });
            file.write_all(format!("{line}\n").as_bytes()).unwrap();
        }
        true
    });
}

/// All of a question but the ids and names in it, which differ in every test.
fn shape(access: &Access) -> String {
    let resource = access.resource.splitn(6, ':').last().unwrap();
    let is_named = |key: &str| key.contains("Tag/") && !key.ends_with("/GuardDutyManaged");
    let keys = access.context.iter().map(|(key, values)| (key, (!is_named(key)).then_some(values)));
    let kind = resource.split('/').next();
    format!("{} {kind:?} {} {:?}", access.action, access.is_missing, Vec::from_iter(keys))
}

struct Tracker;

#[derive(Default)]
struct StepName(String);

impl Visit for StepName {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        if field.name() == "step" {
            self.0 = format!("{value:?}");
        }
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Tracker {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let mut name = StepName::default();
        attributes.record(&mut name);
        context.span(id).unwrap().extensions_mut().insert(name);
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        let name = context.span(id).unwrap().extensions().get::<StepName>().unwrap().0.clone();
        STEPS.with_borrow_mut(|steps| steps.push(name));
    }

    fn on_exit(&self, _: &Id, _: Context<'_, S>) {
        STEPS.with_borrow_mut(Vec::pop);
    }
}
