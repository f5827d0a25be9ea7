//! One preview, start or resume, as the copy of the program that does it sees it.

use std::io::{self, BufRead, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::arguments::{NewRun, OldRun};
use super::terms::{least, lowered, tighter};
use super::{Amount, Terms, fence};
use crate::generate::{Count, Settings};
use crate::job::{
    self, CheckedOrder, GivenInputs, GivenLimits, JobError, Order, Resumption, Surroundings,
};
use crate::types::{Limits, Summary, Usd};

/// What the server hands over.
#[derive(Serialize, Deserialize)]
pub struct Errand {
    pub(super) terms: Terms,
    /// What is left of the server's total.
    pub(super) room: Amount,
    pub(super) wish: Wish,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Wish {
    Preview(NewRun),
    Start(NewRun),
    Resume(OldRun),
}

/// An errand in hand, with the line on which it tells the server how much of the total it holds.
/// The run's records could say the same, but a client may be able to rewrite those.
pub struct Task {
    errand: Errand,
    server: UnixStream,
}

impl Task {
    /// Reads the errand from stdin, which is a socket to the server.
    pub fn receive() -> io::Result<Self> {
        let mut line = String::new();
        io::stdin().lock().read_line(&mut line)?;
        let server = io::stdin().as_fd().try_clone_to_owned()?.into();
        Ok(Self { errand: serde_json::from_str(&line)?, server })
    }

    /// The order to preview, if that is the errand.
    pub fn preview(&self) -> Result<Option<CheckedOrder>, JobError> {
        let Wish::Preview(run) = &self.errand.wish else { return Ok(None) };
        self.order(run).map_err(JobError::Refused)?.check().map(Some)
    }

    /// Starts or resumes the run, and gives back what it did not use.
    pub async fn run(self, surroundings: Surroundings) -> Result<Summary, JobError> {
        let mut before = None;
        let outcome = match &self.errand.wish {
            Wish::Preview(run) | Wish::Start(run) => {
                let order = self.order(run).map_err(JobError::Refused)?;
                let count = order.settings.count.fixed().filter(|_| run.each.is_none());
                self.claim(&order.limits.limits, count, Amount::NOTHING)
                    .map_err(JobError::Refused)?;
                before = Some((Usd::ZERO, 0));
                async { order.check()?.run(surroundings).await }.await
            }
            Wish::Resume(run) => {
                let out = fence::with_variants(&run.out).map_err(JobError::Refused)?;
                let vet = |stored: Resumption<'_>| {
                    before = Some((stored.spent, stored.published));
                    self.vet(stored, run)
                };
                job::resume_if(&out, GivenLimits::default(), surroundings, vet).await
            }
        };
        self.hold(match (&outcome, before) {
            (Ok(summary), Some((spent, published))) => Amount {
                cost_usd: Some(summary.spend.cost_usd.saturating_sub(spent)),
                // A run that makes nothing has called agents all the same.
                variants: Some(
                    (summary.published + summary.failed).saturating_sub(published).max(1),
                ),
            },
            _ => Amount::NOTHING,
        });
        outcome
    }

    fn order(&self, run: &NewRun) -> Result<Order, String> {
        let (terms, count) = (&self.errand.terms, run.count()?);
        let ceilings = terms.ceilings();
        if let (Count::Exactly(count), Some(most)) = (count, ceilings.runs)
            && count > most
        {
            return Err(format!(
                "a run may make {most} variants, and only the user can raise that, with --max-runs"
            ));
        }
        let servers: Vec<_> =
            terms.agents.mcp_configs().filter_map(|it| fence::inside(&it).ok()).collect();
        let file = |path: &PathBuf| match fence::inside(path)? {
            inner if servers.contains(&inner) => {
                Err(format!("cannot use `{}`: it may hold keys", path.display()))
            }
            inner => Ok(inner),
        };
        let is_judged = run.judge || terms.agents.judge.is_some();
        let usual = Settings::new(count);
        Ok(Order {
            spec: file(&run.spec)?,
            out: fence::with_variants(&run.out)?,
            name: run.name.clone(),
            inputs: GivenInputs {
                each: run.each.as_ref().map(file).transpose()?,
                variables: run.variables.clone().into_iter().collect(),
                context: run.context.iter().map(file).collect::<Result<_, _>>()?,
                like: run.like.clone(),
                unlike: run.unlike.clone(),
                ..GivenInputs::default()
            },
            settings: Settings {
                wave_size: terms.wave_size,
                oneshot: run.oneshot,
                check: terms.check.clone(),
                min_score: is_judged.then_some(Settings::MIN_SCORE),
                seed: run.seed.unwrap_or(usual.seed),
                ..usual
            },
            agents: terms.agents.clone(),
            limits: GivenLimits {
                limits: lowered(&ceilings, run.limits.limits())?,
                no_limit: terms.limits.no_limit,
            },
            timeout: terms.timeout,
        })
    }

    /// Holds a stored run to the server's terms, since anyone may have written its folder.
    fn vet(&self, stored: Resumption<'_>, run: &OldRun) -> Result<(), String> {
        let terms = &self.errand.terms;
        let here = std::env::current_dir().map_err(|cause| cause.to_string())?;
        let differences = [
            (json!(stored.agents) != json!(terms.agents), "agent"),
            (stored.settings.check != terms.check, "check"),
            (stored.settings.render.is_some(), "browser"),
            (stored.project != here, "working folder"),
        ];
        if let Some((_, what)) = differences.iter().find(|(differs, _)| *differs) {
            return Err(format!(
                "the stored run's {what} is not this server's, so only the user can resume it, with \
                 `infinite resume`; a new run in the same folder goes on with the numbering"
            ));
        }
        stored.ledger.map(fence::inside).transpose()?;
        let own = stored.limits.in_force(stored.settings.count, false);
        stored.limits.limits = lowered(&tighter(&own, &terms.ceilings()), run.limits.limits())?;
        stored.settings.wave_size = stored.settings.wave_size.min(terms.wave_size);
        *stored.timeout = terms.timeout.min(*stored.timeout);
        let used = Amount { cost_usd: Some(stored.spent), variants: Some(stored.published) };
        self.claim(&stored.limits.limits, stored.count, used)
    }

    /// Takes from the server's total the most that the run can still use.
    fn claim(&self, limits: &Limits, count: Option<u64>, used: Amount) -> Result<(), String> {
        let need = Amount { cost_usd: limits.cost, variants: least(limits.runs, count) }.less(used);
        self.errand.room.require(need)?;
        self.hold(need);
        Ok(())
    }

    /// The server may be long gone.
    fn hold(&self, amount: Amount) {
        let _ = (&self.server).write_all(format!("{}\n", json!(amount)).as_bytes());
    }
}
