//! Which AWS actions each step calls, over all scenarios.
//!
//! The SDK opens a span for each call, inside the span of the step that makes it. Each new pair is
//! added to the file that `VPCWARD_USAGE` names, which `tests/run` then holds against the template.

use std::{
    collections::BTreeSet,
    fmt::Debug,
    fs::OpenOptions,
    io::Write,
    sync::{Mutex, Once},
};

use tracing::{
    Id, Subscriber,
    field::{Field, Visit},
    span::Attributes,
};
use tracing_subscriber::{
    Layer, filter::filter_fn, layer::Context, prelude::*, registry::LookupSpan,
};

/// Starts to record, if that is asked for and this process does not already.
pub(crate) fn record() {
    static STARTED: Once = Once::new();
    let Some(path) = std::env::var_os("VPCWARD_USAGE") else { return };
    STARTED.call_once(|| {
        let file = OpenOptions::new().create(true).append(true).open(path).unwrap();
        let wanted = filter_fn(|span| {
            span.is_span() && (span.name() == "step" || span.fields().field("rpc.method").is_some())
        });
        let recorder = Recorder(Mutex::new((BTreeSet::new(), file)));
        tracing_subscriber::registry().with(recorder.with_filter(wanted)).init();
    });
}

struct Recorder(Mutex<(BTreeSet<String>, std::fs::File)>);

#[derive(Default)]
struct StepName(String);

impl Visit for StepName {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        if field.name() == "step" {
            self.0 = format!("{value:?}");
        }
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Recorder {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let span = context.span(id).unwrap();
        let Some((service, method)) = span.name().split_once('.') else {
            let mut name = StepName::default();
            attributes.record(&mut name);
            return span.extensions_mut().insert(name);
        };
        let step =
            span.scope().find_map(|outer| Some(outer.extensions().get::<StepName>()?.0.clone()));
        let Some(step) = step else { return };
        let line = format!("{step} {}:{method}\n", iam_prefix(service));
        let (seen, file) = &mut *self.0.lock().unwrap();
        if seen.insert(line.clone()) {
            file.write_all(line.as_bytes()).unwrap();
        }
    }
}

fn iam_prefix(service: &str) -> String {
    match service.to_lowercase().replace(' ', "").as_str() {
        "efs" => "elasticfilesystem".to_owned(),
        "elasticloadbalancingv2" => "elasticloadbalancing".to_owned(),
        other => other.to_owned(),
    }
}
