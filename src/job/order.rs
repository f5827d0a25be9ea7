//! A new run: what is asked for, and the checks that come before anything is spent or written.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::{Access, access};

use super::sitting::{Sitting, Stored};
use super::{AgentChoice, GivenLimits, JobError, Surroundings};
use crate::engine;
use crate::generate::naming::{self, Pattern};
use crate::generate::spec::Spec;
use crate::generate::survey::Listing;
use crate::generate::{self, Generation, Settings};
use crate::store::{StateFolder, Store, StoreError};
use crate::types::{Event, Events, Opening, RunState, Spend, Summary};

/// Long enough for a run that is just ending, or for `status` to finish looking.
const LOCK_PATIENCE: Duration = Duration::from_millis(300);

/// A request to generate variants.
#[derive(Clone, Debug)]
pub struct Order {
    /// The spec's path.
    pub spec: PathBuf,
    /// The output folder. It is created if missing.
    pub out: PathBuf,
    /// The name pattern, if not the spec's own.
    pub name: Option<Pattern>,
    /// How many variants, and how.
    pub settings: Settings,
    /// Who makes them.
    pub agent: AgentChoice,
    /// What the run may use.
    pub limits: GivenLimits,
    /// The time limit for one attempt.
    pub timeout: Duration,
}

/// An order whose spec has been read and whose names are settled.
pub struct CheckedOrder {
    sitting: Sitting,
    listing: Listing,
}

impl Order {
    /// The time limit for one attempt, unless another is given.
    pub const TIMEOUT: Duration = Duration::from_mins(20);

    /// An order with the default name, limits and time limit.
    pub fn new(
        spec: impl Into<PathBuf>,
        out: impl Into<PathBuf>,
        settings: Settings,
        agent: AgentChoice,
    ) -> Self {
        let (spec, out) = (spec.into(), out.into());
        Self {
            spec,
            out,
            name: None,
            settings,
            agent,
            limits: GivenLimits::default(),
            timeout: Self::TIMEOUT,
        }
    }

    /// Reads the spec and the folder. The current directory becomes the project.
    pub fn check(self) -> Result<CheckedOrder, JobError> {
        let Self { spec, out, name, settings, agent, limits, timeout } = self;
        let spec = Spec::read(&spec)?;
        let listing = Listing::read(&out).map_err(|cause| JobError::Out(out.clone(), cause))?;
        let naming = naming::choose(name.as_ref(), &spec, &out, &listing)?;
        let project =
            std::env::current_dir().map_err(|cause| JobError::Project(".".into(), cause))?;
        let absolute_out = std::path::absolute(&out)
            .and_then(require_text)
            .map_err(|cause| JobError::Out(out.clone(), cause))?;
        let stored = Stored {
            project: require_text(project.clone())
                .map_err(|cause| JobError::Project(project, cause))?,
            out: absolute_out,
            spec_path: spec.path.to_string_lossy().into_owned().into(),
            spec_source: spec.source.clone(),
            naming,
            settings,
            agent,
            limits,
            timeout,
        };
        Ok(CheckedOrder { sitting: Sitting::new(stored, spec, out)?, listing })
    }
}

impl CheckedOrder {
    /// Makes the variants. Once work has begun, whatever goes wrong is told in the summary.
    pub async fn run(self, surroundings: Surroundings) -> Result<Summary, JobError> {
        let Self { sitting, listing } = self;
        // The folder is read again once it is ours.
        drop(listing);
        let out = sitting.job.out.clone();
        require_writable(&sitting.stored.out).map_err(|cause| JobError::Out(out.clone(), cause))?;
        let payer = sitting.prepare(&surroundings).await?;
        let (store, id) = match begin(&sitting).await {
            Err(StoreError::Damaged(_, cause)) => {
                let aside = StateFolder::under(&out)?.set_database_aside(LOCK_PATIENCE).await?;
                let message = format!(
                    "the records of earlier runs are damaged ({cause}) and have been moved to {}; every variant is safe",
                    aside.display()
                );
                (surroundings.events)(Event::Notice { message });
                begin(&sitting).await?
            }
            begun => begun?,
        };
        let previous = engine::runs(&store)?.into_iter().find(|run| run.id < id);
        if previous.is_some_and(|run| {
            matches!(run.state, RunState::Running | RunState::Interrupted | RunState::Stopped)
        }) {
            let message =
                "the last run in this folder is unfinished; `infinite resume` can still finish it"
                    .to_owned();
            (surroundings.events)(Event::Notice { message });
        }
        sitting.run(store, id, &payer, surroundings).await
    }

    /// Sends the assignments that [`Self::run`] would begin with. Starts no agent and writes nothing.
    pub fn preview(self, events: &Events) -> Result<Summary, JobError> {
        let Self { sitting, listing } = self;
        let estimate = sitting.forecast();
        events(Event::Started(Box::new(Opening { dry_run: true, estimate, ..sitting.opening() })));
        if let Err(refusal) = sitting.accepted() {
            events(Event::Notice { message: format!("a real run would stop here: {refusal}") });
        }
        let stop = generate::preview(&sitting.job, &sitting.limits(), &listing, events)?;
        let (count, spend) = (sitting.job.settings.count.fixed(), Spend::default());
        let summary = Summary {
            published: 0,
            failed: 0,
            count,
            stop,
            state: RunState::Done,
            error: None,
            spend,
            seconds: 0.0,
        };
        events(Event::Summary(summary.clone()));
        Ok(summary)
    }
}

async fn begin(sitting: &Sitting) -> Result<(Store, i64), StoreError> {
    let store = Store::claim(&sitting.job.out, LOCK_PATIENCE).await?;
    Generation::create_tables(&store)?;
    let id = engine::begin_run(&store, Stored::KIND, &sitting.stored)?;
    Ok((store, id))
}

/// Passes a folder that can be written to, or created.
fn require_writable(folder: &Path) -> io::Result<()> {
    let existing =
        folder.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(folder);
    if !existing.is_dir() {
        return Err(io::Error::new(
            ErrorKind::NotADirectory,
            format!("{} is not a folder", existing.display()),
        ));
    }
    Ok(access(existing, Access::WRITE_OK | Access::EXEC_OK)?)
}

/// Paths go into briefs and JSON, so they must be text on one line.
fn require_text(path: PathBuf) -> io::Result<PathBuf> {
    match path.to_str() {
        Some(text) if !text.contains(char::is_control) => Ok(path),
        _ => Err(io::Error::new(ErrorKind::InvalidFilename, "its path is not plain UTF-8 text")),
    }
}
