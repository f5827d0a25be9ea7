//! Finds a model's files in a folder or in the Hugging Face cache, and downloads what is missing.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::{HFClientSync, HFError};
use tokio::sync::{oneshot, watch};

use super::Error;
use super::chat::Chat;
use super::config::Config;

/// How far the download of a model's weights has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Download {
    /// Bytes so far.
    pub done: u64,
    /// Bytes in all.
    pub total: u64,
}

/// A model of a supported kind, whose weights are on this machine.
#[derive(Clone)]
pub struct Files {
    pub(super) config: Config,
    pub(super) chat: Arc<Chat>,
    pub(super) weights: PathBuf,
}

pub type Locate<'a> = &'a dyn Fn(&'static str) -> Result<PathBuf, Error>;

pub const WEIGHTS: &str = "model.safetensors";

impl Files {
    /// Finds `model`, a folder or a Hugging Face repository. Blocks while it downloads, and makes
    /// no request for a file that is cached.
    pub fn find(
        model: &str,
        report: impl Fn(Download) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        gather_from(model, report, Self::gather)
    }

    /// The small files come first, so that a model that cannot run is not downloaded.
    fn gather(locate: Locate<'_>) -> Result<Self, Error> {
        let config = Config::read(&locate("config.json")?)?;
        let chat = Arc::new(Chat::read(&locate("tokenizer.json")?, config.vocabulary)?);
        Ok(Self { config, chat, weights: locate(WEIGHTS)? })
    }
}

/// Hears of a download, on the thread that makes it.
pub type Listener = Box<dyn Fn(Download) + Send + Sync>;

/// Runs `load` on a thread of its own, and passes the news of its download on to `report`.
pub async fn load_in_background<T: Send + 'static>(
    load: impl FnOnce(Listener) -> Result<T, Error> + Send + 'static,
    report: impl Fn(Download),
) -> Result<T, Error> {
    let (news, mut downloads) = watch::channel(Download::default());
    let (finish, finished) = oneshot::channel();
    // Not `spawn_blocking`: a runtime that is shutting down would wait for the download.
    std::thread::spawn(move || finish.send(load(Box::new(move |it| _ = news.send(it)))));
    // This ends when the listener is dropped.
    while downloads.changed().await.is_ok() {
        report(*downloads.borrow_and_update());
    }
    finished.await.unwrap_or_else(|_| Err(Error::Compute("loading stopped".to_owned())))
}

/// Lets `gather` ask for the files of `model`, a folder or a Hugging Face repository.
pub fn gather_from<T>(
    model: &str,
    report: impl Fn(Download) + Send + Sync + 'static,
    gather: impl FnOnce(Locate<'_>) -> Result<T, Error>,
) -> Result<T, Error> {
    let folder = Path::new(model);
    if folder.is_dir() {
        return gather(&|file| {
            Some(folder.join(file)).filter(|path| path.is_file()).ok_or(Error::Missing(file))
        });
    }
    let (owner, name) = repository(model).ok_or(Error::BadName)?;
    let client = HFClientSync::new().map_err(|error| explain(&error, WEIGHTS))?;
    let repository = client.model(owner, name);
    let reporter = Arc::new(Reporter(report));
    gather(&|file| {
        let request = || repository.download_file().filename(file);
        let progress = (file == WEIGHTS).then(|| Arc::clone(&reporter));
        let cached = request().local_files_only(true).send();
        cached
            .or_else(|_| request().maybe_progress(progress).send())
            .map_err(|error| explain(&error, file))
    })
}

/// Whether the weights of the Hugging Face repository `model` are here. It makes no request.
pub fn is_cached(model: &str) -> bool {
    let (Some((owner, name)), Ok(client)) = (repository(model), HFClientSync::new()) else {
        return false;
    };
    client
        .model(owner, name)
        .download_file()
        .filename(WEIGHTS)
        .local_files_only(true)
        .send()
        .is_ok()
}

/// The owner and the name. A mistyped path is not sent to the hub.
fn repository(model: &str) -> Option<(&str, &str)> {
    let is_name = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let parts = model.split_once('/').filter(|(owner, name)| is_name(owner) && is_name(name));
    parts.filter(|_| !Path::new(model).exists())
}

fn explain(error: &HFError, file: &'static str) -> Error {
    match error {
        HFError::EntryNotFound { .. } if file != "config.json" => Error::Missing(file),
        HFError::EntryNotFound { .. }
        | HFError::RepoNotFound { .. }
        | HFError::AuthRequired { .. }
        | HFError::Forbidden { .. } => Error::Unknown,
        _ => {
            let causes =
                std::iter::successors(Some(error as &dyn std::error::Error), |&e| e.source());
            Error::Download(causes.last().map(ToString::to_string).unwrap_or_default())
        }
    }
}

struct Reporter<F>(F);

impl<F: Fn(Download) + Send + Sync> ProgressHandler for Reporter<F> {
    fn on_progress(&self, event: &ProgressEvent) {
        let ProgressEvent::Download(event) = event else { return };
        let (done, total) = match event {
            DownloadEvent::Start { total_bytes, .. } => (0, *total_bytes),
            DownloadEvent::AggregateProgress { bytes_completed, total_bytes, .. } => {
                (*bytes_completed, *total_bytes)
            }
            DownloadEvent::Progress { files } if !files.is_empty() => {
                (files[0].bytes_completed, files[0].total_bytes)
            }
            _ => return,
        };
        (self.0)(Download { done, total });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_hub_names_go_to_the_hub() {
        assert_eq!(repository("Owner/Small-1.7B_x"), Some(("Owner", "Small-1.7B_x")));
        for path in ["sonnet", "./small", "../small", "/models", "~/small", "a/b/c", "a/b?c", ""] {
            assert_eq!(repository(path), None, "{path}");
        }
    }
}
