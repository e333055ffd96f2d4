//! Clearing a VPC of what a dead cluster left in it.
//!
//! Each deletion rests on a survey made in the same invocation, which shows both that the thing is
//! the cluster's and that nobody lives in the network.

use vpcward_model::{
    Error, ErrorKind, Kind, Slot,
    blocker::{Blocker, Thing, Verdict, judge},
    listing,
    receipt::Entry,
    record::{Attempt, AttemptState, SlotRecord, State},
    survey::{Interface, Survey},
};

use super::Until;
use crate::{
    flow::{self, Flow, Halt, or_gone},
    run::Run,
};

type Judged = (Blocker, Verdict);

fn those(judged: &[Judged], wanted: impl Fn(&Blocker, &Verdict) -> bool) -> Option<String> {
    let mut found = judged.iter().filter(|(blocker, verdict)| wanted(blocker, verdict)).peekable();
    found.peek()?;
    Some(listing(found.map(|(blocker, _)| blocker)))
}

pub(crate) fn blocked(state: &State, what: &str, blockers: &str) -> Halt {
    let (name, region) = (&state.network.spec.name, &state.network.region);
    let vpc = state.resource(&Slot::Vpc).map(ToString::to_string).unwrap_or_default();
    Halt::Error(Error::blocked(format!(
        "{name} {what}: {blockers}. vpcward does not delete these. \
         `vpcward explain {vpc} --region {region}` shows how to; then run `down` again"
    )))
}

/// Stops if anybody lives in the network, and waits for whoever is moving out.
pub(crate) fn require_vacant(state: &State, judged: &[Judged]) -> Flow<()> {
    if let Some(occupants) = those(judged, |_, verdict| *verdict == Verdict::Occupant) {
        return Err(blocked(state, "is in use", &occupants));
    }
    match those(judged, |_, verdict| *verdict == Verdict::Departing) {
        Some(departing) => Err(Halt::wait(format!("waiting for {departing} to go"))),
        None => Ok(()),
    }
}

impl Run<'_> {
    /// Surveys the VPC, and goes on only if nobody lives in it, the cluster's instances aside.
    pub(crate) async fn survey_with_strays(&self) -> Flow<(Survey, Vec<Judged>)> {
        let survey = match self.state.resource(&Slot::Vpc) {
            Some(vpc) => self.cloud.resurvey(vpc).await?,
            None => Survey::default(),
        };
        let judged = judge(&self.state, &survey);
        require_vacant(&self.state, &judged)?;
        Ok((survey, judged))
    }

    /// Surveys the VPC, and goes on only if nobody lives in it.
    pub(crate) async fn survey(&self) -> Flow<(Survey, Vec<Judged>)> {
        let (survey, judged) = self.survey_with_strays().await?;
        let is_stray = |verdict: &Verdict| matches!(verdict, Verdict::Stray(_));
        if let Some(new) = those(&judged, |it, verdict| is_stray(verdict) && !self.has_noted(it)) {
            return Err(blocked(&self.state, "is in use again", &new));
        }
        // One that this run has seen terminated shows only in a read that lags.
        match those(&judged, |_, verdict| is_stray(verdict)) {
            Some(ended) => Err(Halt::wait(format!("waiting for {ended} to go"))),
            None => Ok((survey, judged)),
        }
    }

    /// Looks once more before a deletion that AWS would allow in a network that is in use. The
    /// check at the start may have missed a newcomer that reads did not show yet, and a run that
    /// is redriven can wake two weeks after it. Whoever needs egress has an interface.
    pub(crate) async fn confirm_vacant(&self, records: &[&SlotRecord]) -> Flow<()> {
        let is_made = |attempt: &Attempt| matches!(attempt.state, AttemptState::Made { .. });
        if records.iter().any(|record| record.attempts.iter().any(is_made))
            && let Some(vpc) = self.state.resource(&Slot::Vpc)
            && !self.cloud.interfaces(vpc).await?.iter().all(Interface::is_nat_gateways)
        {
            self.survey().await?;
        }
        Ok(())
    }

    /// Deletes the leftovers of these kinds, and waits until none is listed or on its way out.
    pub(crate) async fn clear(&self, judged: &[Judged], kinds: &[Thing]) -> Flow<()> {
        let mut jobs = Vec::new();
        for (blocker, verdict) in judged.iter().filter(|(blocker, _)| kinds.contains(&blocker.kind))
        {
            jobs.push(async move {
                // A teardown that leaves a receipt has not met anything foreign in its way.
                let entry = Entry::of(blocker, verdict, self.state.run.fence);
                let Some(entry) = entry.filter(|_| *verdict != Verdict::Foreign) else { return Ok(()) };
                self.note(&entry).await?;
                if entry.is_removed {
                    tracing::info!(resource = %blocker.id, evidence = entry.line.why, "deleting a leftover");
                    let result = or_gone(self.cloud.delete_leftover(blocker.kind, &blocker.id).await);
                    result.map_err(|error| Halt::from(error).at(blocker))?;
                }
                Ok(())
            });
        }
        flow::all(jobs).await?;
        let going = those(judged, |blocker, verdict| {
            kinds.contains(&blocker.kind)
                && matches!(verdict, Verdict::Leftover(_) | Verdict::Stray(_) | Verdict::Leaving)
        });
        going.map_or(Ok(()), |going| Err(Halt::wait(format!("waiting for {going} to go"))))
    }

    /// Writes a line of the receipt, unless this run has already.
    pub(crate) async fn note(&self, entry: &Entry) -> Result<(), Error> {
        if self.state.entries.contains(entry) { Ok(()) } else { self.lease.put_entry(entry).await }
    }

    fn has_noted(&self, blocker: &Blocker) -> bool {
        let mut entries = self.state.entries.iter();
        entries.any(|entry| entry.line.id == blocker.id && entry.fence == self.state.run.fence)
    }

    /// Says which leftovers of these kinds this run has removed.
    pub(crate) fn cleared(&self, kinds: &[Thing]) -> String {
        let count = self.state.entries.iter().filter(|entry| {
            entry.is_removed
                && entry.fence == self.state.run.fence
                && kinds.contains(&entry.line.kind)
        });
        match count.count() {
            0 => String::new(),
            count => format!("removed {count} that the cluster left"),
        }
    }

    /// Sends the run back if a leftover has appeared whose turn, before `kind`'s, has passed.
    pub(crate) async fn go_back_for_newcomers(&self, judged: &[Judged], kind: Thing) -> Flow<()> {
        let newcomers = those(judged, |blocker, verdict| {
            blocker.kind < kind
                && matches!(verdict, Verdict::Leftover(_))
                && !self.has_noted(blocker)
        });
        match newcomers {
            Some(newcomers) => Err(self.go_back(ErrorKind::Blocked, &newcomers).await),
            None => Ok(()),
        }
    }

    /// Deletes our resources of one kind. AWS never says what is in the way, so if it refuses, a
    /// survey finds out. `can_block` picks the kinds of foreign thing that may be the cause.
    pub(crate) async fn delete_ours(
        &self,
        kind: Kind,
        can_block: fn(Thing) -> bool,
    ) -> Flow<String> {
        let result = self.empty(self.records(kind), Until::Accepted).await;
        if result.as_ref().is_err_and(Halt::is_in_use) {
            let (_, judged) = self.survey().await?;
            let foreign = those(&judged, |blocker, verdict| {
                *verdict == Verdict::Foreign && can_block(blocker.kind)
            });
            if let Some(foreign) = foreign {
                return Err(blocked(&self.state, "still holds what is not ours", &foreign));
            }
            self.go_back_for_newcomers(&judged, kind.into()).await?;
        }
        result
    }
}
