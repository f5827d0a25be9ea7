//! What a new run and a resumed one share: getting the agent ready, running, and summing up.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{AgentChoice, GivenLimits, JobError, cost};
use crate::agent::{Agent, AgentOptions, Payer, Pricing, Progress, Task, Unready};
use crate::engine::{self, Control, Run, RunSetup};
use crate::generate::naming::Naming;
use crate::generate::spec::Spec;
use crate::generate::{Generation, Job, Settings};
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

/// All that a resume needs. It is kept as JSON, so a new field must have a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stored {
    pub project: PathBuf,
    pub out: PathBuf,
    pub spec_path: PathBuf,
    pub spec_source: String,
    pub naming: Naming,
    pub settings: Settings,
    pub agent: AgentChoice,
    pub limits: GivenLimits,
    pub timeout: Duration,
}

/// One stretch of work on a run.
pub struct Sitting {
    pub stored: Stored,
    pub job: Job,
    agent: Box<dyn Agent>,
}

impl Surroundings {
    /// For a program whose `main` begins with [`become_keeper_if_asked`](crate::process::become_keeper_if_asked).
    pub fn new(events: Events) -> io::Result<Self> {
        Ok(Self { processes: Processes::new()?, control: Control::default(), events })
    }
}

impl Stored {
    pub const KIND: &str = "generate";
}

impl Sitting {
    /// `out` is the folder as the user gave it this time.
    pub fn new(stored: Stored, spec: Spec, out: PathBuf) -> Result<Self, JobError> {
        let agent = stored.agent.build(&stored.project, &stored.out)?;
        let profile = agent.profile();
        let Stored { mut settings, naming, project, .. } = stored.clone();
        if settings.oneshot && naming.pattern.is_directory() {
            return Err(JobError::OneshotDirectory(naming.pattern.to_string()));
        }
        let options = stored.agent.options();
        if settings.oneshot {
            options.refuse("--oneshot gives makers no tools, so it", &AgentOptions::TOOL_FLAGS)?;
        }
        let guidance = Project::around(&project).guidance(&stored.out, &options.skills)?;
        settings.oneshot |= profile.replies_only;
        settings.planner &= !profile.small;
        Ok(Self {
            job: Job { settings, spec, naming, out, project, guidance, small_agent: profile.small },
            stored,
            agent,
        })
    }

    pub fn limits(&self) -> Limits {
        self.stored.limits.in_force(self.job.settings.count, cost::is_free(&*self.agent))
    }

    /// What decides the cost of a call, beside the agent.
    fn subject(&self) -> String {
        let Job { settings, naming, spec, .. } = &self.job;
        format!("{} {} {}", settings.oneshot, naming.pattern, spec.source)
    }

    /// What a dry run can say of the cost. Records that cannot be read are as good as none.
    pub fn forecast(&self) -> Option<Estimate> {
        let store = Store::read(&self.job.out).ok().flatten();
        let from = |store| engine::expected_cost(&*self.agent, &self.subject(), Role::MAKER, store);
        let each = from(store.as_ref()).or_else(|_| from(None)).ok()?;
        let variants = self.job.settings.count.fixed().into_iter().chain(self.limits().runs).min();
        cost::estimate(each, variants, matches!(self.stored.agent, AgentChoice::Claude(_)))
    }

    pub fn accepted(&self) -> Result<(), Unready> {
        let Job { spec, naming, .. } = &self.job;
        let extension = naming.pattern.extension().unwrap_or_default().to_lowercase();
        self.agent.accepts(&Task {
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
            self.job.settings.dedup.prepare(&report).await.map_err(JobError::Semantic)?;
            let payer = self.agent.prepare(processes, &report).await?;
            cost::require_price(&*self.agent, &self.limits())?;
            Ok(payer)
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
            pattern: naming.pattern.to_string(),
            pattern_source: naming.source.to_string(),
            seed: settings.seed,
            agent: self.agent.profile().name,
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
        let (opening, subject, pricing) = (self.opening(), self.subject(), self.agent.pricing());
        let (Self { stored, job, agent }, Surroundings { processes, control, events }) =
            (self, surroundings);
        let run = Run::open(RunSetup {
            store,
            id,
            agent,
            processes,
            limits: opening.limits.clone(),
            width: job.settings.wave_size,
            timeout: stored.timeout,
            subject,
            control,
            events,
        })?;
        let generation = Generation::open(&run, &job)?;
        let (count, published) = (opening.count, generation.tally().published);
        let each = run.expected_cost(Role::MAKER)?;
        let variants = count.unwrap_or(0).saturating_sub(published);
        let reports_cost = pricing == Pricing::Reported && *payer != Payer::Unknown;
        run.emit(Event::Started(Box::new(Opening {
            payer: match payer {
                Payer::Subscription(words) | Payer::Metered(words) => Some(words.clone()),
                Payer::Nobody => Some("nobody: the model runs on this machine".to_owned()),
                Payer::Unknown => None,
            },
            list_price: matches!(payer, Payer::Subscription(_)),
            estimate: cost::estimate(each, Some(variants), reports_cost)
                .filter(|_| variants >= LARGE_COUNT),
            published,
            spend: run.spent(),
            ..opening
        })));

        job.guidance
            .notice
            .iter()
            .filter(|_| !job.small_agent)
            .for_each(|it| run.notice(it.clone()));

        let mut stop = run.drive(generation.run()).await;
        let tally = generation.tally();
        // An infinite run that meets its limit with nothing to show has not succeeded.
        let has_failed = tally.failed > 0 || (count.is_none() && generation.has_only_failed());
        if let Err(error) = run.close(state_after(&stop, count, has_failed), &stop) {
            match stop {
                Stop::Error(_) => {}
                _ => stop = error.into(),
            }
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
        Ok(summary)
    }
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
