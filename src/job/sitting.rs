//! What a new run and a resumed one share: getting the agent ready, running, and summing up.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::inputs::Inputs;
use super::stored::Stored;
use super::team::Team;
use super::{AgentChoice, JobError, cost};
use crate::agent::{AgentOptions, Payer, Progress, Task, Unready};
use crate::engine::{self, Control, Run, RunSetup};
use crate::generate::input::directions;
use crate::generate::spec::Spec;
use crate::generate::{Batch, Generation, Job, Ledger, Tally};
use crate::process::Processes;
use crate::project::Project;
use crate::store::Store;
use crate::types::{
    Estimate, Event, Events, Limits, Opening, Role, RunState, Spend, Stop, Summary,
};

/// From this many variants on, the user is told beforehand what they may cost.
const LARGE_COUNT: u64 = 10;

/// What a run needs from the program around it.
pub struct Surroundings {
    /// Starts its processes.
    pub processes: Processes,
    /// Clone this to end the run from outside.
    pub control: Control,
    /// Hears what happens.
    pub events: Events,
}

/// One stretch of work on a run.
pub struct Sitting {
    pub stored: Stored,
    pub job: Job,
    team: Team,
}

impl Surroundings {
    /// For a program whose `main` begins with [`become_keeper_if_asked`](crate::process::become_keeper_if_asked).
    pub fn new(events: Events) -> io::Result<Self> {
        Ok(Self { processes: Processes::new()?, control: Control::default(), events })
    }
}

impl Sitting {
    /// `out` is the folder as the user gave it this time.
    pub fn new(stored: Stored, spec: Spec, out: PathBuf) -> Result<Self, JobError> {
        stored
            .project
            .read_dir()
            .map_err(|cause| JobError::Project(stored.project.clone(), cause))?;
        let team = stored.agents.build(&stored.project, &stored.out)?;
        let Stored { mut settings, naming, project, inputs, redo, .. } = stored.clone();
        let options = stored.agents.makers[0].options();
        if settings.oneshot {
            options.refuse("--oneshot gives makers no tools, so it", &AgentOptions::TOOL_FLAGS)?;
        }
        let guidance = Project::around(&project).guidance(&stored.out, &options.skills)?;
        settings.oneshot |= team.makers().any(|maker| maker.replies_only);
        settings.planner &=
            !team.is_too_small_for(Role::MAKER) && !team.is_too_small_for(Role::PLANNER);
        if let Some(role) =
            settings.follow_ups().into_iter().find(|&role| team.is_too_small_for(role))
        {
            return Err(JobError::SmallReviewer(role));
        }
        let Inputs { table, references, directions, marks, ledger, .. } = inputs;
        let per_row = settings.count.fixed().unwrap_or(0);
        let batch = table.map(|table| Batch::new(table, &spec, &naming.pattern, per_row));
        let job = Job {
            batch: batch.transpose()?.map(Arc::new),
            ledger: ledger.map(|path| Ledger::read(&project.join(path))).transpose()?,
            small_agent: team.is_too_small_for(Role::MAKER),
            marks,
            settings,
            spec,
            naming,
            out,
            project,
            guidance,
            references,
            directions,
            redo,
        };
        if job.settings.render.is_some() && !job.makes_pages() {
            let cause = format!("it opens HTML pages, and `{}` makes none", job.naming.pattern);
            return Err(JobError::Render(cause));
        }
        job.batch
            .iter()
            .try_for_each(|batch| batch.doubt(&job.spec).map(drop))
            .map_err(JobError::Table)?;
        Ok(Self { job, stored, team })
    }

    /// What may not be as the user expects.
    pub fn doubts(&self) -> impl Iterator<Item = String> + use<> {
        let Job { guidance, batch, spec, small_agent, .. } = &self.job;
        let guidance = guidance.notice.clone().filter(|_| !small_agent);
        guidance.into_iter().chain(batch.as_ref().and_then(|batch| batch.doubt(spec).ok()?))
    }

    pub fn limits(&self) -> Limits {
        self.stored.limits.in_force(self.job.settings.count, self.team.is_free())
    }

    /// What decides the cost of a call, beside the agent.
    fn subject(&self) -> String {
        let Job { settings, naming, spec, references, .. } = &self.job;
        let subject = format!("{} {} {}", settings.oneshot, naming.pattern, spec.source);
        references.iter().fold(subject, |subject, reference| subject + &reference.text)
    }

    /// What a dry run can say of the cost. Records that cannot be read are as good as none.
    pub fn forecast(&self, count: Option<u64>) -> Option<Estimate> {
        let store = Store::read(&self.job.out).ok().flatten();
        let team = self.stored.agents.build(&self.stored.project, &self.stored.out).ok()?;
        let crew = team.into_crew(&self.subject());
        let from = |store| crew.expected_cost(&roles(&self.job), store);
        let each = from(store.as_ref()).or_else(|_| from(None)).ok()?;
        let variants = count.into_iter().chain(self.limits().runs).min();
        cost::estimate(
            each,
            variants,
            self.stored.agents.all().all(|(_, it)| matches!(it, AgentChoice::Claude(_))),
        )
    }

    pub fn accepted(&self) -> Result<(), Unready> {
        let Job { spec, naming, .. } = &self.job;
        if self.job.small_agent && !self.job.references.is_empty() {
            return Err(Unready(
                "the local agent has no room for --context; leave it out, or choose another agent"
                    .to_owned(),
            ));
        }
        let extension = naming.pattern.extension().unwrap_or_default().to_lowercase();
        self.team.accepts(&Task {
            spec: &spec.plain_text,
            extension: (!naming.pattern.is_directory()).then_some(&extension),
        })
    }

    /// Makes sure that the agent and the check can run, and finds out who pays.
    pub async fn prepare(&self, surroundings: &Surroundings) -> Result<Payer, JobError> {
        let Surroundings { processes, control, events } = surroundings;
        self.accepted()?;
        if let Some(check) = &self.job.settings.check {
            processes.check_script(check, &self.job.project).await.map_err(JobError::Check)?;
        }
        let report = |progress| match progress {
            Progress::Download { what, done, total } => {
                events(Event::Download { what, done, total })
            }
            Progress::Notice(message) => events(Event::Notice { message }),
            Progress::Doing(_) | Progress::Context { .. } | Progress::Plan(_) => {}
        };
        let ready = async {
            if let Some(chromium) = &self.job.settings.render {
                crate::browser::try_out(chromium, processes).await.map_err(JobError::Render)?;
            }
            self.job.settings.dedup.prepare(&report).await.map_err(JobError::Semantic)?;
            Ok(self.team.prepare(processes, &self.limits(), &report).await?)
        };
        tokio::select! {
            payer = ready => payer,
            () = control.winding_down() => Err(JobError::Interrupted),
        }
    }

    pub fn opening(&self) -> Opening {
        let Job { settings, spec, naming, out, .. } = &self.job;
        Opening {
            spec: spec.path.clone(),
            out: out.clone(),
            count: settings.count.fixed(),
            rows: self
                .job
                .batch
                .as_ref()
                .filter(|_| self.job.redo.is_none())
                .map(|batch| batch.height()),
            pattern: naming.pattern.to_string(),
            pattern_source: naming.source.to_string(),
            seed: settings.seed,
            agent: self.team.describe(),
            payer: None,
            list_price: false,
            estimate: None,
            limits: self.limits(),
            dry_run: false,
            published: 0,
            spend: Spend::default(),
        }
    }

    /// Works on the run `id` until it stops.
    pub async fn run(
        self,
        store: Store,
        id: i64,
        payer: &Payer,
        surroundings: Surroundings,
    ) -> Result<Summary, JobError> {
        let (opening, doubts) = (self.paid_opening(payer), self.doubts());
        let reports_cost = self.team.reports_cost() && *payer != Payer::Unknown;
        let (run, job, mut stored) = self.open(store, id, surroundings)?;
        let generation = Generation::open(&run, &job)?;
        let (count, published) = (generation.goal(), generation.tally().published);
        let variants = count.unwrap_or(0).saturating_sub(published);
        let estimate =
            cost::estimate(run.expected_cost(&roles(&job))?, Some(variants), reports_cost)
                .filter(|_| variants >= LARGE_COUNT);
        let opening = Opening { count, estimate, published, spend: run.spent(), ..opening };
        run.emit(Event::Started(Box::new(opening)));
        doubts.chain(generation.remarks()).for_each(|doubt| run.notice(doubt));

        let stop = run.drive(generation.run()).await;
        let tally = generation.tally();
        // An infinite run that meets its limit with nothing to show has not succeeded.
        let has_failed = tally.failed > 0 || (count.is_none() && generation.has_only_failed());
        let summary = close(&run, stop, count, tally, has_failed);
        if let (RunState::Done, Some(table)) = (summary.state, &mut stored.inputs.table) {
            // Only a resume needs the rows, and a nightly run would store them every night.
            *table = table.narrowed_to(None);
            let _ = engine::save_settings(run.store(), id, &stored);
        }
        Ok(summary)
    }

    /// Saves directions to `file` as the run `id`.
    pub async fn plan(
        self,
        file: &Path,
        store: Store,
        id: i64,
        payer: &Payer,
        surroundings: Surroundings,
    ) -> Result<Summary, JobError> {
        let opening = Opening { rows: None, ..self.paid_opening(payer) };
        let (run, job, _) = self.open(store, id, surroundings)?;
        let generation = Generation::open(&run, &job)?;
        run.emit(Event::Started(Box::new(opening)));
        let saved = run.drive(generation.plan_directions()).await.and_then(|planned| {
            let folder = file.parent().map_or(Ok(()), fs::create_dir_all);
            let written = folder.and_then(|()| {
                File::create_new(file)?.write_all(directions::write(&planned).as_bytes())
            });
            written.map_err(|cause| {
                Stop::Error(JobError::Unwritable(file.to_owned(), cause).to_string())
            })?;
            run.emit(Event::Planned { path: file.to_owned(), count: planned.len() });
            Ok(Stop::Count)
        });
        Ok(close(&run, saved.unwrap_or_else(|stop| stop), Some(0), Tally::default(), false))
    }

    fn paid_opening(&self, payer: &Payer) -> Opening {
        Opening {
            payer: payer.words().map(str::to_owned),
            list_price: matches!(payer, Payer::Subscription(_)),
            ..self.opening()
        }
    }

    fn open(
        self,
        store: Store,
        id: i64,
        surroundings: Surroundings,
    ) -> Result<(Run, Job, Stored), JobError> {
        let (limits, subject) = (self.limits(), self.subject());
        let (Self { stored, job, team }, Surroundings { processes, control, events }) =
            (self, surroundings);
        let run = Run::open(RunSetup {
            store,
            id,
            crew: team.into_crew(&subject),
            processes,
            limits,
            width: job.settings.wave_size,
            timeout: stored.timeout,
            control,
            events,
        })?;
        Ok((run, job, stored))
    }
}

/// The calls that one variant takes.
fn roles(job: &Job) -> Vec<Role> {
    [vec![Role::MAKER], job.settings.follow_ups()].concat()
}

/// Records and tells how a run ended.
fn close(run: &Run, mut stop: Stop, count: Option<u64>, tally: Tally, has_failed: bool) -> Summary {
    if let Err(error) = run.close(state_after(&stop, count, has_failed), &stop)
        && !matches!(stop, Stop::Error(_))
    {
        stop = error.into();
    }
    let summary = Summary {
        published: tally.published,
        failed: tally.failed,
        count,
        state: state_after(&stop, count, has_failed),
        error: if let Stop::Error(cause) = &stop { Some(cause.clone()) } else { None },
        stop,
        spend: run.spent(),
        seconds: run.elapsed().as_millis() as f64 / 1000.0,
    };
    run.emit(Event::Summary(summary.clone()));
    summary
}

fn state_after(stop: &Stop, count: Option<u64>, has_failed: bool) -> RunState {
    match stop {
        Stop::Interrupted => RunState::Interrupted,
        Stop::Failures | Stop::Saturated | Stop::Error(_) => RunState::Failed,
        _ if has_failed => RunState::Failed,
        Stop::Count => RunState::Done,
        Stop::Requested => RunState::Stopped,
        Stop::Cost
        | Stop::Tokens
        | Stop::Duration
        | Stop::Runs
        | Stop::Waves
        | Stop::Context
        | Stop::Plan => {
            if count.is_some() {
                RunState::Stopped
            } else {
                RunState::Done
            }
        }
    }
}
