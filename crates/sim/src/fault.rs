//! Failures on demand.

use std::time::Duration;

use crate::call::{Call, is_write};
use crate::wire::Request;

/// What a fault does to a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing happens, and the client gets this error.
    Refuse {
        /// The HTTP status.
        status: u16,
        /// The error code.
        code: String,
    },
    /// The call takes effect, and the connection breaks before the reply.
    LoseReply,
    /// The call takes effect, and yet the client gets this error.
    ErrorAfter {
        /// The HTTP status.
        status: u16,
        /// The error code.
        code: String,
    },
    /// As `LoseReply`, and no read shows the effect for this long.
    Hide(Duration),
    /// The connection breaks now, and the call takes effect this much later.
    LandLate(Duration),
    /// `CreateNatGateway` answers 200, and the gateway later turns `failed`. A call that makes no
    /// gateway, such as a replay, does not use the fault up.
    FailNatGateway {
        /// The gateway's `FailureCode`.
        code: String,
    },
    /// The same for `CreateVpcEndpoint`. The endpoint stays `failed` until it is deleted.
    FailEndpoint,
    /// The same for `CreateMountTarget`. The target stays in `error` until it is deleted.
    FailMountTarget,
}

impl Effect {
    pub(crate) fn applies_to(&self, action: &str) -> bool {
        match self {
            Self::FailNatGateway { .. } => action == "CreateNatGateway",
            Self::FailEndpoint => action == "CreateVpcEndpoint",
            Self::FailMountTarget => action == "CreateMountTarget",
            _ => true,
        }
    }
}

/// Decides what happens to each call that no injected fault claims.
pub(crate) type Interceptor = Box<dyn FnMut(&Call) -> Option<Effect> + Send>;

/// Which calls fail, and how. Unless told otherwise it refuses the first match with a 500.
#[derive(Clone, Debug)]
#[must_use = "a fault does nothing until it is injected"]
pub struct Fault {
    action: Option<String>,
    value: Option<String>,
    writes_only: bool,
    skip: usize,
    /// `None` for a fault that never runs out.
    times: Option<usize>,
    fired: usize,
    effect: Effect,
}

impl Fault {
    /// Matches one action: `CreateVpc`, or with its service, `elbv2:DeleteLoadBalancer`.
    pub fn on(action: impl Into<String>) -> Self {
        Self { action: Some(action.into()), ..Self::on_any() }
    }

    /// Matches every call.
    pub fn on_any() -> Self {
        Self {
            action: None,
            value: None,
            writes_only: false,
            skip: 0,
            times: Some(1),
            fired: 0,
            effect: Effect::Refuse { status: 500, code: "InternalError".to_owned() },
        }
    }

    /// Matches every call that asks for a change.
    pub fn on_write() -> Self {
        Self { writes_only: true, ..Self::on_any() }
    }

    /// Matches only calls in which some parameter has this value, such as an id or a tag's value.
    pub fn with_value(self, value: impl Into<String>) -> Self {
        Self { value: Some(value.into()), ..self }
    }

    /// Lets this many matching calls through first.
    pub fn skip(self, skip: usize) -> Self {
        Self { skip, ..self }
    }

    /// Fires this many times.
    pub fn times(self, times: usize) -> Self {
        Self { times: Some(times), ..self }
    }

    /// Fires until the faults are cleared.
    pub fn always(self) -> Self {
        Self { times: None, ..self }
    }

    /// Sets what happens to the call.
    pub fn effect(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    fn matches(&self, request: &Request) -> bool {
        let named = |name: &String| match name.split_once(':') {
            Some((service, action)) => {
                service == request.service.name() && action == request.action
            }
            None => *name == request.action,
        };
        let given = |value: &String| request.params.all().values().any(|given| given == value);
        self.effect.applies_to(&request.action)
            && self.action.as_ref().is_none_or(named)
            && self.value.as_ref().is_none_or(given)
            && (!self.writes_only || is_write(&request.action))
    }
}

/// The injected faults, oldest first.
#[derive(Default)]
pub(crate) struct Faults(Vec<Fault>);

impl Faults {
    pub(crate) fn add(&mut self, fault: Fault) {
        self.0.push(fault);
    }

    pub(crate) fn pending(&self) -> usize {
        self.0.iter().filter(|fault| fault.fired < fault.times.unwrap_or(1)).count()
    }

    /// Counts the request against every fault, and returns the oldest one that is ready to fire.
    pub(crate) fn ready(&mut self, request: &Request) -> Option<(usize, Effect)> {
        let mut ready = None;
        for (index, fault) in self.0.iter_mut().enumerate() {
            if fault.times.is_some_and(|times| fault.fired >= times) || !fault.matches(request) {
                continue;
            }
            if fault.skip > 0 {
                fault.skip -= 1;
            } else if ready.is_none() {
                ready = Some((index, fault.effect.clone()));
            }
        }
        ready
    }

    pub(crate) fn mark_fired(&mut self, index: usize) {
        self.0[index].fired += 1;
    }
}
