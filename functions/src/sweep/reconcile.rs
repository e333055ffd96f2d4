//! Reconciles the networks of one account and region.

use jiff::{SignedDuration, Timestamp};
use vpcward_cloud::Cloud;
use vpcward_ledger::Snapshot;
use vpcward_model::{
    Error, NetworkId, listing,
    record::{Attempt, Lifecycle, Phase, Reason, Release, State},
    rules::{
        blocker::aged_leaks,
        event::{Event, News},
        inspect::{Finding, Observation, inspect},
        lifecycle::Sighting,
    },
    spec::{DriftPolicy, LeakPolicy},
    timing::CONSISTENCY,
};

use super::{Note, Releases, Sweep, Swept};
use crate::{Context, Order, observe::observe_all};

/// How long before its expiry a network is announced.
const NOTICE: SignedDuration = SignedDuration::from_hours(1);
/// How long a deleted network with an unanswered create call is checked for a late duplicate.
const VIGIL: SignedDuration = SignedDuration::from_hours(24);

impl Swept {
    fn note(&mut self, state: &State, message: impl Into<String>) {
        let (name, network_id) = (state.network.spec.name.clone(), state.network.id.clone());
        self.notes.push(Note { name, network_id, message: message.into() });
    }
}

/// Part of the execution name. It changes hourly, so work that stays due is retried once an hour.
fn occasion(state: &State, now: Timestamp) -> String {
    format!("{}-{}", state.network.id, now.strftime("%Y%m%d%H"))
}

/// The stored word for a deletion request is `released`, which reads like `vpcward release`.
fn in_words(reason: Reason) -> String {
    if reason == Reason::Released { "deletion requested".to_owned() } else { reason.to_string() }
}

fn open_intents(state: &State) -> impl Iterator<Item = &Attempt> {
    state.slots.values().flat_map(|record| &record.attempts).filter(|attempt| attempt.is_open())
}

impl Sweep {
    pub(super) async fn reconcile(
        &self,
        context: &Context,
        ids: &[&NetworkId],
        requests: &Releases,
        swept: &mut Swept,
    ) -> Result<(), Error> {
        let mut states = Vec::new();
        for id in ids {
            let found = async {
                let Some(seen) = context.ledger.by_id(id).await? else { return Ok(None) };
                self.admit(context, seen, swept).await
            };
            match found.await {
                Ok(state) => states.extend(state),
                Err(error) => swept.failures.push(format!("{id}: {error}")),
            }
        }
        let Some(first) = states.first() else { return Ok(()) };
        let cloud = &context.reach(&first.network).await?;
        let follows = states.iter().any(|state| state.network.spec.teardown.with_cluster);
        let clusters = if follows { cloud.all_clusters().await } else { Ok(Vec::new()) };
        let clusters =
            clusters.map_err(|error| swept.failures.push(Error::from(error).message)).ok();

        for state in &mut states {
            let request = requests.get(&state.network.spec.name);
            let judged = self.judge(context, state, request, clusters.as_deref(), swept).await;
            swept.record(&state.network.spec.name, judged);
        }
        // This includes networks that are due for teardown, which can stay blocked for days.
        let checked = self.check(context, cloud, &states, swept).await;
        checked.and(self.clear_leaks(context, cloud, &states, swept).await)
    }

    /// Orders its teardown if that is due. `clusters` is `None` if EKS could not be read.
    async fn judge(
        &self,
        context: &Context,
        state: &mut State,
        request: Option<&Release>,
        clusters: Option<&[Sighting]>,
        swept: &mut Swept,
    ) -> Result<(), Error> {
        let (now, listed) = (context.now(), clusters.unwrap_or_default());
        let lifecycle = state.after_look(listed, now);
        // This makes up for lost cluster events.
        if lifecycle != state.watch && !self.is_dry_run {
            context
                .ledger
                .update_lifecycle(&state.network.id, |state| Ok(state.after_look(listed, now)))
                .await?;
        }
        state.watch = lifecycle;
        let due = state.due(request, listed, now);
        match due.filter(|reason| clusters.is_some() || *reason != Reason::ClusterDeleted) {
            Some(reason) if state.network.spec.protect => {
                swept.note(state, format!("{}, but protected", in_words(reason)));
            }
            Some(reason) => {
                swept.note(state, format!("to be torn down: {}", in_words(reason)));
                swept.orders.push(Order::down(&state.network, reason, &occasion(state, now)));
            }
            None => self.announce_expiry(context, state, swept).await?,
        }
        Ok(())
    }

    /// Returns the network, unless a run is in progress on it or nothing is left to reconcile.
    async fn admit(
        &self,
        context: &Context,
        seen: Snapshot,
        swept: &mut Swept,
    ) -> Result<Option<State>, Error> {
        let state = &seen.state;
        state.network.check_readable()?;
        if state.run.ended_at.is_none() {
            let error = Error::failed("the run stopped before it finished; run again to continue");
            let is_abandoned = if self.is_dry_run {
                !context.is_held(state).await?
            } else {
                context.close_abandoned(state, error).await?
            };
            if !is_abandoned {
                swept.note(state, format!("skipped: its `{}` is in progress", state.run.action));
                return Ok(None);
            }
            swept.note(state, format!("its `{}` was abandoned", state.run.action));
            return Ok(context.ledger.by_id(&state.network.id).await?.map(|seen| seen.state));
        }
        let gone_at = state.network.teardown.as_ref().and_then(|teardown| teardown.verified_at);
        let is_finished = match state.network.phase {
            Phase::Deleted => gone_at.is_some_and(|at| {
                open_intents(state).next().is_none() || context.now().duration_since(at) > VIGIL
            }),
            phase => phase == Phase::Released,
        };
        if is_finished && !self.is_dry_run {
            context.ledger.delist(&seen).await?;
        }
        Ok((!is_finished).then_some(seen.state))
    }

    async fn announce_expiry(
        &self,
        context: &Context,
        state: &State,
        swept: &mut Swept,
    ) -> Result<(), Error> {
        let expiry = state.expiry().filter(|_| !state.network.phase.is_over());
        let Some(expires_at) = expiry.filter(|at| at.duration_since(context.now()) <= NOTICE)
        else {
            return Ok(());
        };
        swept.note(state, format!("expires at {expires_at:.0}"));
        if state.watch.announced_expiry != expiry && !self.is_dry_run {
            context.announce(&Event::about(state, News::Expiring { expires_at })).await;
            let record =
                |now: &State| Ok(Lifecycle { announced_expiry: expiry, ..now.watch.clone() });
            context.ledger.update_lifecycle(&state.network.id, record).await?;
        }
        Ok(())
    }

    /// Looks for drift and for late duplicates.
    async fn check(
        &self,
        context: &Context,
        cloud: &Cloud,
        states: &[State],
        swept: &mut Swept,
    ) -> Result<(), Error> {
        let now = context.now();
        let (ready, recent): (Vec<&State>, Vec<&State>) =
            states.iter().filter(|s| s.should_be_ready()).partition(|s| s.run.is_settled(now));
        for state in recent {
            let minutes = CONSISTENCY.as_mins();
            swept.note(
                state,
                format!(
                    "not checked for drift: its last run ended less than {minutes} minutes ago, and \
                     reads may not show all of its work yet"
                ),
            );
        }
        for (state, seen) in ready.iter().zip(observe_all(cloud, &ready).await?) {
            let checked = self.check_one(context, cloud, state, &seen, swept).await;
            swept.record(&state.network.spec.name, checked);
        }
        for state in states.iter().filter(|state| state.network.phase == Phase::Deleted) {
            let duplicate = has_duplicate(cloud, state, swept).await;
            if state.run.error.is_some() || duplicate == Ok(true) {
                swept.orders.push(Order::down(
                    &state.network,
                    Reason::LateTwin,
                    &occasion(state, now),
                ));
            }
            swept.record(&state.network.spec.name, duplicate.map(drop));
        }
        Ok(())
    }

    async fn check_one(
        &self,
        context: &Context,
        cloud: &Cloud,
        state: &State,
        seen: &Observation,
        swept: &mut Swept,
    ) -> Result<(), Error> {
        let mut findings = inspect(state, seen);
        if !findings.is_empty() {
            // The second check reads more, so it may describe the same fault in more detail.
            let first = std::mem::replace(&mut findings, context.drift(state).await?);
            findings.retain(|again| {
                first.iter().any(|it| (&it.slot, it.reason) == (&again.slot, again.reason))
            });
        }
        let (occasion, has_drifted) = (occasion(state, context.now()), !findings.is_empty());
        if has_drifted {
            swept.note(
                state,
                format!("has drifted: {}", listing(findings.iter().map(|f| &f.message))),
            );
        }
        if !self.is_dry_run {
            let recorded = record_check(context, state, &findings).await;
            swept.record(&state.network.spec.name, recorded);
            swept.orders.extend(context.answer_drift(state, findings, &occasion).await?);
        }
        // Retry a failed repair, which may have been for a duplicate, but never repair drift unasked.
        let may_finish =
            state.run.reason.is_some() || state.network.spec.drift == DriftPolicy::Repair;
        let is_unfinished = state.network.phase != Phase::Ready && may_finish;
        if !has_drifted
            && !state.has_pending_removals(context.now())
            && (is_unfinished || has_duplicate(cloud, state, swept).await?)
        {
            swept.orders.push(Order::repair(&state.network, &occasion));
        }
        Ok(())
    }

    async fn clear_leaks(
        &self,
        context: &Context,
        cloud: &Cloud,
        states: &[State],
        swept: &mut Swept,
    ) -> Result<(), Error> {
        let wants = |state: &&State| {
            state.should_be_ready() && state.network.spec.leaked_interfaces == LeakPolicy::Remove
        };
        let states: Vec<&State> = states.iter().filter(wants).collect();
        if states.is_empty() {
            return Ok(());
        }
        let interfaces = cloud.detached_pod_interfaces(None).await?;
        for state in states {
            let leaks = aged_leaks(state, interfaces.clone(), context.now());
            if !leaks.is_empty() {
                swept.note(state, format!("has leaked {}", listing(&leaks)));
            }
            if !self.is_dry_run {
                swept.record(&state.network.spec.name, context.remove_leaks(cloud, &leaks).await);
            }
        }
        Ok(())
    }
}

/// Records the check for `list` and `status`. The sweep's first look reads less than `check` does, so it
/// takes a full one to clear drift that is on record.
async fn record_check(context: &Context, state: &State, findings: &[Finding]) -> Result<(), Error> {
    let ledger = &context.ledger;
    if findings.is_empty() && ledger.last_check(state).await?.is_some_and(|it| !it.drift.is_empty())
    {
        return ledger.put_check(state, &context.drift(state).await?, context.now()).await;
    }
    ledger.put_check(state, findings, context.now()).await
}

/// Whether a create call whose response was lost has created a resource after all.
async fn has_duplicate(cloud: &Cloud, state: &State, swept: &mut Swept) -> Result<bool, Error> {
    for intent in open_intents(state) {
        let candidates = cloud.candidates(&intent.blueprint, &state.network.id).await?;
        let is_its = |resource: &&_| {
            state.slots.values().any(|record| record.maker(resource) == Some(intent))
        };
        if let Some(duplicate) =
            candidates.iter().filter(|resource| !resource.life.is_over()).find(is_its)
        {
            swept.note(state, format!("has a late duplicate, {}", duplicate.id));
            return Ok(true);
        }
    }
    Ok(false)
}
