//! How hard the copy gate looks, and the model that its hardest look needs.

use serde::{Deserialize, Serialize};

use crate::agent::Progress;
use crate::similarity::Embed;

/// How hard to look for copies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Dedup {
    /// Publish copies too
    Off,
    /// Reject copies, reskins, light rewordings and repeated titles
    #[default]
    Text,
    /// Also reject English text that says the same in other words (downloads a 90 MB model)
    Semantic,
}

impl Dedup {
    /// Loads what this mode needs, once for the process, or says why it cannot. It must have
    /// succeeded before a variant is read in this mode.
    pub async fn prepare(self, report: &(dyn Fn(Progress) + Sync)) -> Result<(), String> {
        if self == Self::Semantic { semantic::load(report).await } else { Ok(()) }
    }

    pub(super) fn embed(self) -> Option<Embed<'static>> {
        (self == Self::Semantic).then_some(&semantic::embed)
    }
}

#[cfg(feature = "local")]
mod semantic {
    use tokio::sync::OnceCell;
    use whatlang::Lang;

    use super::Progress;
    use crate::model::{self, Download, Embedder};

    static EMBEDDER: OnceCell<Embedder> = OnceCell::const_new();

    pub async fn load(report: &(dyn Fn(Progress) + Sync)) -> Result<(), String> {
        let report = |Download { done, total }| {
            report(Progress::Download { what: Embedder::MODEL.to_owned(), done, total });
        };
        let load = || model::load_in_background(Embedder::load, report);
        EMBEDDER.get_or_try_init(load).await.map(drop).map_err(|error| {
            let cause = match error {
                model::Error::Download(cause) => format!("the download failed ({cause})"),
                model::Error::Unknown | model::Error::Missing(_) => "it is not on the hub".into(),
                other => other.to_string(),
            };
            format!("cannot use the model {}: {cause}", Embedder::MODEL)
        })
    }

    /// To this model, any two texts in another language look alike.
    pub fn embed(text: &str) -> Option<Vec<f32>> {
        let embedder = EMBEDDER.get().expect("`prepare` has succeeded");
        (whatlang::detect_lang(text)? == Lang::Eng).then(|| embedder.embed(text).ok())?
    }
}

#[cfg(not(feature = "local"))]
mod semantic {
    pub async fn load(_: &(dyn Fn(super::Progress) + Sync)) -> Result<(), String> {
        Err("this build lacks the `local` feature".to_owned())
    }

    pub fn embed(_: &str) -> Option<Vec<f32>> {
        None
    }
}
