//! Whether a run may have a network's lease.

use jiff::Timestamp;

use crate::{
    Error, NetworkId, RunId,
    record::{Action, Phase, Reason, Run, State},
};

/// A run that asks for the lease.
#[derive(Clone, Debug)]
pub struct Applicant {
    /// The execution.
    pub id: RunId,
    /// What it is for.
    pub action: Action,
    /// When the execution started.
    pub started_at: Timestamp,
    /// The incarnation of the network that it is meant for, if it names one.
    pub network_id: Option<NetworkId>,
    /// Why it was started automatically, if it was.
    pub reason: Option<Reason>,
}

/// What an applicant is to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Admission {
    /// It holds the lease already: its first step is being repeated.
    Holder,
    /// It may take the lease. A `down` must pass its occupancy check first.
    Take,
    /// It must wait for the run that holds the lease.
    Wait,
    /// The `down` that it waited for has done its work.
    Joined,
    /// The name's last network has been deleted or released, and this run does not act on it.
    Vacant,
}

impl Applicant {
    /// Decides what the applicant may do, so that only one run at a time holds the network's lease.
    ///
    /// `state` is the name's last network. `holder_is_running` says whether its last run is still alive.
    pub fn admit(&self, state: &State, holder_is_running: bool) -> Result<Admission, Error> {
        let State { network, run: last, .. } = state;
        let name = &network.spec.name;
        network.check_identity(self.network_id.as_ref())?;
        let is_held = last.ended_at.is_none();
        if last.id == self.id && is_held {
            return Ok(Admission::Holder);
        }
        let is_held = is_held && holder_is_running;

        if (self.action, last.action) == (Action::Down, Action::Down)
            && !self.started_before(network.created_at)
        {
            if is_held {
                return Ok(Admission::Wait);
            }
            if last.error.is_none() && last.ended_at.is_some_and(|end| self.started_before(end)) {
                return Ok(Admission::Joined);
            }
        }
        if self.started_before(last.rank()) || last.id == self.id {
            return Err(Error::superseded(format!(
                "this run started at {}, and a later `{}` of {name} has been accepted since; \
                 nothing was changed. See `vpcward status {name}`",
                self.started_at, last.action
            )));
        }
        if is_held && self.action != Action::Down {
            return Ok(Admission::Wait);
        }
        match (self.action, network.phase) {
            (Action::Up, phase) if phase.is_over() && self.network_id.is_some() => {
                Err(Error::superseded(format!(
                    "the network {name} ({}) has been {phase}; run `up` again, without \
                     `networkId`, to build a new one",
                    network.id
                )))
            }
            (Action::Up, Phase::Deleted) | (_, Phase::Released) => Ok(Admission::Vacant),
            _ => Ok(Admission::Take),
        }
    }

    /// An execution's start is known only to the millisecond.
    fn started_before(&self, time: Timestamp) -> bool {
        self.started_at.as_millisecond() < time.as_millisecond()
    }

    /// The record of this run as the successor of `last`.
    pub fn accepted(&self, last: Option<&Run>, now: Timestamp) -> Run {
        let run = Run::after(last, self.id.clone(), self.action, self.started_at, now);
        let ranks_at = last.filter(|_| self.reason.is_some()).map(Run::rank);
        Run { reason: self.reason, ranks_at, ..run }
    }
}
