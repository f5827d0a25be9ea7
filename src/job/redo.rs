//! `redo`: a run of one variant, with the settings of the run that made it.

use std::path::Path;

use super::lookup::find;
use super::order::CheckedOrder;
use super::sitting::Sitting;
use super::stored::Stored;
use super::{Agents, GivenLimits, JobError};
use crate::engine;
use crate::generate::spec::Spec;
use crate::generate::{self, Count, Redo, Settings};
use crate::store::Store;
use crate::types::{Event, Events};

/// A request to make one variant again.
#[derive(Clone, Debug)]
pub struct RedoOrder {
    /// Its number or its name.
    pub which: String,
    /// What to do differently.
    pub note: Option<String>,
    /// Who makes it, if not the agent that made it before.
    pub agents: Option<Agents>,
    /// Limits in place of those of the run that made it.
    pub limits: GivenLimits,
}

impl RedoOrder {
    /// Finds the variant in `out`, and the settings for it. The spec is read as it is now.
    pub fn check(self, out: &Path, events: &Events) -> Result<CheckedOrder, JobError> {
        let store = Store::read(out)?.ok_or_else(|| JobError::NoRun(out.to_owned()))?;
        let variant = find(&generate::variants(out)?, &self.which, out)?;
        let mut settings = None;
        for run in
            engine::runs(&store)?.iter().filter(|run| variant.run.is_none_or(|id| id == run.id))
        {
            let stored = Stored::of(&store, run)?;
            if variant.run.is_some() || stored.naming.pattern.matches(&variant.name) {
                settings = Some(stored);
                break;
            }
        }
        let mut stored = settings.ok_or_else(|| JobError::NoSettings(variant.name.clone()))?;
        let redo = Redo::new(variant, self.note);
        stored.settings = Settings {
            count: Count::Exactly(1),
            planner: false,
            seed: Settings::new(Count::Infinite).seed,
            ..stored.settings
        };
        stored.limits = stored.limits.replaced_by(self.limits);
        stored.agents = self.agents.unwrap_or(stored.agents);
        stored.inputs.directions.clear();
        let table = stored.inputs.table.as_ref().filter(|_| redo.row.is_some());
        stored.inputs.table = table.map(|table| table.narrowed_to(redo.row.as_ref()));
        stored.redo = Some(redo);
        stored.show_commands(events);

        let path = stored.project.join(&stored.spec_path);
        let spec = match path.is_file() && !path.starts_with("/dev") {
            true => Spec::read_filled(&path, &stored.inputs.variables)?.source,
            false => stored.spec_source.clone(),
        };
        if std::mem::replace(&mut stored.spec_source, spec) != stored.spec_source {
            let message = format!(
                "{} has changed since, and is used as it is now",
                stored.spec_path.display()
            );
            events(Event::Notice { message });
        }
        let spec = Spec::parse(&stored.spec_path, &stored.spec_source)?;
        Ok(CheckedOrder { sitting: Sitting::new(stored, spec, out.to_owned())? })
    }
}
