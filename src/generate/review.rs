//! The gates that are agents themselves: the judge, and the polish.

use std::path::Path;

use super::assignment::Assignment;
use super::{Generation, brief};
use crate::agent::{Access, Brief, Call};
use crate::engine::{Finished, Request};
use crate::gate::{Exhibit, Judgement, Rejection};
use crate::types::{Reason, Role, Stop};

/// A judge is asked this often for a score before its answer counts as none.
const JUDGE_TRIES: u32 = 2;

impl<'a> Generation<'a> {
    /// Takes a candidate that has passed the first gates through the rest, polished if that
    /// passes them too.
    pub(super) async fn review_and_publish(
        &self,
        assignment: &mut Assignment,
        made: &mut Finished<'a>,
    ) -> Result<Result<(), Rejection>, Stop> {
        if let Some(mut polished) = self.polish(assignment, made).await? {
            assignment.is_polished = true;
            let mut examined = self.examine(assignment, &polished).await?;
            let [old, new] =
                [&*made, &polished].map(|call| Exhibit::of(&assignment.candidate(call)));
            if examined.is_ok() && self.job.settings.oneshot && new.is_remark_on(&old) {
                examined = Err(Rejection::new(
                    Reason::Invalid,
                    "the reply is a remark, and not the variant",
                ));
            }
            let is_final = examined.is_ok() && old == new && old.is_whole;

            let verdict = match examined {
                Ok(()) => self.judge_and_publish(assignment, made, Some(&mut polished)).await?,
                rejected => rejected,
            };
            assignment.is_polished = false;
            match verdict {
                Ok(()) => {
                    polished.vouch()?;
                    if !is_final {
                        let _ = made.keep(
                            &format!("{}-unpolished", assignment.name),
                            "its polish was published",
                        );
                    }
                }
                Err(rejection) if !is_final => {
                    self.drop_polish(assignment, &polished, rejection);
                    drop(polished);
                    return self.judge_and_publish(assignment, made, None).await;
                }
                Err(_) => {}
            }
            polished.discard();
            return Ok(verdict);
        }
        self.judge_and_publish(assignment, made, None).await
    }

    async fn judge_and_publish(
        &self,
        assignment: &mut Assignment,
        made: &mut Finished<'a>,
        mut polished: Option<&mut Finished<'a>>,
    ) -> Result<Result<(), Rejection>, Stop> {
        let candidate = assignment.candidate(polished.as_deref().unwrap_or(made));
        polished.iter_mut().for_each(|polished| polished.free_place());
        if let Some(least) = self.job.settings.min_score
            && let Err(rejection) = self.judge(assignment, made, &candidate, least).await?
        {
            return Ok(Err(rejection));
        }
        made.free_place();
        self.publish(assignment, made, &candidate).await
    }

    async fn judge(
        &self,
        assignment: &mut Assignment,
        made: &mut Finished<'a>,
        candidate: &Path,
        least: u8,
    ) -> Result<Result<(), Rejection>, Stop> {
        let brief = brief::for_judge(self.job, assignment, &Exhibit::of(candidate));
        let call = self.follow_up_call(assignment, Role::JUDGE, brief, Access::Reply);
        let mut fault = String::new();
        for round in 1..=JUDGE_TRIES {
            let request = request(format!("{}.judge{round}", assignment.key()), &call, candidate);
            let judged = made
                .follow_up(Request { avoid: made.agent(), ..request }, || Ok(call.clone()))
                .await?;
            assignment.add_cost(judged.attempt.usage.cost);
            let reply = Rejection::unless_finished(&judged.attempt).map(|()| &judged.attempt.reply);
            if let Some(judgement) = reply.as_ref().ok().and_then(|reply| Judgement::read(reply)) {
                judged.vouch()?;
                judged.discard();
                self.state().judge_works = true;
                assignment.score = Some(judgement.score);
                return Ok(judgement.require(least));
            }
            fault = reply.map_or_else(
                |it| it.explained_by(&judged.attempt).detail,
                |_| "its reply holds no score from 0 to 10".to_owned(),
            );
            // A resume asks again.
            self.run.store().with(|db| judged.forget(db))?;
            if round == JUDGE_TRIES
                && let Ok(kept) = judged.keep(&format!("{}-judge", assignment.name), &fault)
            {
                fault = format!("{fault} (see {})", self.shown(&kept).display());
            }
            judged.discard();
        }
        // A judge that has never answered would turn every paid candidate away.
        match self.state().judge_works {
            true => {
                Ok(Err(Rejection::new(Reason::Judge, format!("the judge gave no score: {fault}"))))
            }
            false => Err(Stop::Error(format!("the judge gives no score: {fault}"))),
        }
    }

    /// Has a copy of the candidate cleaned up, where that was asked for and can be done.
    async fn polish(
        &self,
        assignment: &mut Assignment,
        made: &mut Finished<'a>,
    ) -> Result<Option<Finished<'a>>, Stop> {
        let Some(instruction) = &self.job.settings.polish else { return Ok(None) };
        let candidate = assignment.candidate(made);
        let shown = self.job.settings.oneshot.then(|| Exhibit::of(&candidate));
        if shown.as_ref().is_some_and(|shown| !shown.is_whole) {
            self.run.notice(format!(
                "{} is too large to polish in one reply, and stays as it is",
                assignment.name
            ));
            return Ok(None);
        }
        let brief = brief::for_polish(
            self.job,
            assignment,
            instruction,
            &self.destination(assignment),
            shown.as_ref(),
        );
        let call = self.follow_up_call(assignment, Role::POLISH, brief, self.job.access());
        let request = request(format!("{}.polish", assignment.key()), &call, &candidate);
        let polished = made.follow_up(request, || Ok(call.clone())).await?;

        assignment.add_cost(polished.attempt.usage.cost);
        Ok(Some(polished))
    }

    fn drop_polish(&self, assignment: &Assignment, polished: &Finished<'_>, rejection: Rejection) {
        let Assignment { name, attempt, .. } = assignment;
        let kept = polished.keep(&format!("{name}-polish-{attempt}"), &rejection.account());
        let kept = kept.map(|path| format!("; it is kept in {}", self.shown(&path).display()));
        self.run.notice(format!(
            "the polish of {name} is dropped: {}{}",
            rejection.detail,
            kept.unwrap_or_default()
        ));
    }

    fn follow_up_call(
        &self,
        assignment: &Assignment,
        role: Role,
        brief: Brief,
        access: Access,
    ) -> Call {
        let label = format!("{role}: {}", assignment.label());
        Call { label, role, access, ..self.call_about(assignment, brief) }
    }
}

/// The agent gets a copy, so that it can do the candidate no harm.
fn request(key: String, call: &Call, candidate: &Path) -> Request {
    Request { start_from: Some(candidate.to_owned()), ..Request::new(key, call.role, 0) }
}
