//! Checks the network for occupants and other resources before anything is deleted from it.

use std::collections::BTreeSet;

use vpcward_model::{
    ResourceId, Slot, listing,
    record::{Attempt, AttemptState, SlotRecord, State},
    resource::{
        Thing,
        survey::{Interface, Survey},
    },
    rules::blocker::{Blocker, Verdict, check_vacant, held, in_the_way, judge},
};

use crate::{Flow, Halt, Run};

type Judged = (Blocker, Verdict);

/// One survey of the network's VPC that found no occupant.
pub(crate) struct View {
    pub(crate) survey: Survey,
    pub(crate) judged: Vec<Judged>,
    /// What this run must skip: resources that could not be deleted, and what they depend on.
    pub(crate) held: BTreeSet<ResourceId>,
}

impl View {
    /// The blockers that this run does not have to skip.
    pub(crate) fn free(&self) -> impl Iterator<Item = &Judged> + Clone {
        self.judged.iter().filter(|(blocker, _)| !self.held.contains(&blocker.id))
    }

    /// Names those of them that are `wanted`, if there are any.
    pub(crate) fn those(&self, wanted: impl Fn(&Blocker, &Verdict) -> bool) -> Option<String> {
        those(self.free(), wanted)
    }
}

fn those<'a>(
    judged: impl IntoIterator<Item = &'a Judged>,
    wanted: impl Fn(&Blocker, &Verdict) -> bool,
) -> Option<String> {
    let mut found = judged.into_iter().filter(|(it, verdict)| wanted(it, verdict)).peekable();
    found.peek()?;
    Some(listing(found.map(|(blocker, _)| blocker)))
}

/// Keeps a network in use from being torn down: fails on an occupant, and waits for departing ones.
pub(crate) fn require_vacant(state: &State, judged: &[Judged]) -> Flow<()> {
    check_vacant(state, judged)?;
    match those(judged, |_, verdict| *verdict == Verdict::Departing) {
        Some(departing) => Err(Halt::wait(format!("waiting for {departing} to go"))),
        None => Ok(()),
    }
}

impl Run<'_> {
    /// Succeeds only if `survey` shows no occupant other than the cluster's own instances.
    fn view(&self, survey: Survey) -> Flow<View> {
        let (mut judged, noted) = (judge(&self.state, &survey), self.noted());
        // An instance that this run has terminated must not delay terminating the next one.
        for (blocker, verdict) in &mut judged {
            if *verdict == Verdict::Departing && noted.contains(&blocker.id) {
                *verdict = Verdict::Leaving;
            }
        }
        require_vacant(&self.state, &judged)?;
        let held = held(&self.state, &survey, &judged);
        Ok(View { survey, judged, held })
    }

    /// Surveys the VPC, and succeeds only if it has no occupant other than the cluster's own instances.
    pub(crate) async fn survey_with_strays(&self) -> Flow<View> {
        self.view(match self.state.resource(&Slot::Vpc) {
            Some(vpc) => Box::pin(self.cloud.resurvey(vpc)).await?,
            None => Survey::default(),
        })
    }

    /// Surveys the VPC, and fails on any occupant except instances that we could not terminate.
    pub(crate) async fn survey(&self) -> Flow<View> {
        let (view, noted) = (self.survey_with_strays().await?, self.noted());
        let strays = view.free().filter(|(_, verdict)| matches!(verdict, Verdict::Stray(_)));
        let new = strays.map(|(blocker, _)| blocker).filter(|it| !noted.contains(&it.id));
        in_the_way(&self.state, "is in use again by", new)?;
        // An instance that this run has seen terminated can only appear in a stale read.
        match view.those(|blocker, _| blocker.kind == Thing::Instance) {
            Some(ended) => Err(Halt::wait(format!("waiting for {ended} to go"))),
            None => Ok(view),
        }
    }

    /// Adds uncommon dependencies to the survey, after AWS has refused a deletion without saying why.
    pub(crate) async fn look_closer(&self, View { mut survey, .. }: View) -> Flow<View> {
        Box::pin(self.cloud.add_rare_links(self.require(&Slot::Vpc)?, &mut survey)).await?;
        self.view(survey)
    }

    /// Keeps a resource in use from being removed where AWS would allow it, by checking for occupants
    /// again. The first check may have missed one that reads did not show yet, and a redriven run can
    /// resume two weeks later. Anything that needs egress has a network interface.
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
}
