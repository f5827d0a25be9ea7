//! A call that has ended, and what a mode can do with it.

use std::path::PathBuf;
use std::{fs, io};

use super::admission::{Hold, Place};
use super::budget::Post;
use super::{Request, Run, journal};
use crate::agent::Call;
use crate::store::{StoreError, make_inert};
use crate::types::{Attempt, Stop};

/// A call that has ended in a way that is the mode's to judge. It keeps its agent's place until
/// [`Self::free_place`] or until it is dropped, so that a retry can be first in the queue.
pub struct Finished<'a> {
    /// What came of it.
    pub attempt: Attempt,
    /// The folder that holds its work.
    pub staging: PathBuf,
    pub(super) run: &'a Run,
    pub(super) key: String,
    pub(super) post: Post,
    /// `None` for a result from the journal.
    pub(super) call: Option<Call>,
    pub(super) place: Option<Place<'a>>,
    pub(super) holds: Vec<Hold<'a>>,
}

impl<'a> Finished<'a> {
    /// Makes a call that this one's work needs, such as its judge's. It takes over this call's
    /// place and the reservation that was held for it, and goes before every other.
    pub async fn follow_up(
        &mut self,
        request: Request,
        compose: impl FnMut() -> Result<Call, Stop>,
    ) -> Result<Finished<'a>, Stop> {
        self.free_place();
        self.holds.retain(|hold| hold.post.role != request.role);
        self.run.call(Request { priority: None, ..request }, compose).await
    }

    /// The name of the agent that served it, where the run has several.
    pub fn agent(&self) -> Option<String> {
        self.run.setup.crew.name(self.post)
    }

    /// Says that the call's work passed every gate, so that its use can replace the first estimate.
    pub fn vouch(&self) -> Result<(), StoreError> {
        let (run, post) = (self.run, self.post);
        let newly_seen = {
            let budget = &mut run.admission().budget;
            let was_proven = budget.seen(post).is_some_and(|seen| seen.proven);
            budget.prove(post);
            budget.seen(post).filter(|_| !was_proven)
        };
        let Some(seen) = newly_seen else { return Ok(()) };
        run.changed.notify_waiters();
        run.store().with(|db| journal::save_seen(db, &run.setup.crew.account(post), seen))
    }

    /// Lets another agent start.
    pub fn free_place(&mut self) {
        self.place = None;
    }

    /// Moves the call's work, with its brief, its log and `verdict`, to a folder named after
    /// `name` where the user can find it.
    pub fn keep(&self, name: &str, verdict: &str) -> io::Result<PathBuf> {
        let kept = self.run.store().folder().new_rejected(name)?;
        if self.run.setup.workspace(&self.key).holds_files() {
            fs::rename(&self.staging, kept.join("work"))?;
        }
        self.discard();
        if let Some(call) = &self.call {
            fs::write(kept.join("brief.md"), call.whole_prompt(&self.staging))?;
        }
        make_inert(&kept);
        let Attempt { log, stderr, .. } = &self.attempt;
        let log = crate::types::last_bytes(log, 64 << 10);
        fs::write(
            kept.join("log.txt"),
            format!("== verdict\n{verdict}\n\n== stdout\n{log}\n\n== stderr\n{stderr}\n"),
        )?;
        Ok(kept)
    }

    /// Removes the staging folder. Leftovers there are harmless, so a failure is not reported.
    pub fn discard(&self) {
        if self.call.is_none() {
            self.run.setup.workspace(&self.key).remove_reports();
        }
        let _ = fs::remove_dir(&self.staging).or_else(|_| fs::remove_dir_all(&self.staging));
    }

    /// Drops the stored result, and those whose keys go on from its key with a dot, inside the
    /// transaction in which a mode records what came of them.
    pub fn forget(&self, db: &rusqlite::Connection) -> rusqlite::Result<()> {
        journal::forget_calls(db, self.run.id(), &self.key)
    }
}
