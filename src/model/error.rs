//! Why a model cannot be used.

/// Why a model cannot be used. Each message reads on from the model's name.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The name is no folder, and cannot be a repository either.
    #[error("it is neither a folder nor a Hugging Face name such as OWNER/MODEL; check --model")]
    BadName,
    /// The hub has no such repository, or will not show it.
    #[error(
        "it is no folder, and Hugging Face has no public model of that name; check --model, \
         or set HF_TOKEN for a gated one"
    )]
    Unknown,
    /// The download failed, for this reason.
    #[error(
        "the download failed ({0}); check the network and the disk, or give --model a folder \
         that holds the model"
    )]
    Download(String),
    /// The folder or repository lacks this file.
    #[error(
        "it has no {0}; give --model one with config.json, tokenizer.json and a single \
         model.safetensors"
    )]
    Missing(&'static str),
    /// The model is of a kind that is not implemented, in this way.
    #[error("{0}; give --model a Llama-architecture ChatML model, such as a SmolLM2 Instruct")]
    Unsupported(String),
    /// A file cannot be understood.
    #[error("{file} is damaged ({cause}); delete it and download it again")]
    Damaged {
        /// Its path.
        file: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The arithmetic failed, or its threads could not start.
    #[error("it failed to run: {0}")]
    Compute(String),
}

impl Error {
    pub(super) fn damaged(file: &std::path::Path, cause: impl ToString) -> Self {
        Self::Damaged { file: file.display().to_string(), cause: first_line(cause) }
    }

    pub(super) fn compute(cause: impl ToString) -> Self {
        Self::Compute(first_line(cause))
    }
}

/// candle appends a backtrace when `RUST_BACKTRACE` is set.
fn first_line(cause: impl ToString) -> String {
    cause.to_string().lines().next().unwrap_or_default().to_owned()
}
