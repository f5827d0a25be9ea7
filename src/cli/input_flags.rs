//! The flags that give more than a spec.

use std::path::PathBuf;

use clap::Args;

use crate::job::GivenInputs;

#[derive(Args)]
#[command(next_help_heading = "Inputs")]
pub struct InputFlags {
    /// Make COUNT variants for each row of a CSV or JSON Lines file; {column} in the spec and in --name is the row's cell
    #[arg(long, value_name = "FILE")]
    each: Option<PathBuf>,
    /// The column that tells rows apart, so that running again makes only what is missing [default: the first]
    #[arg(long, value_name = "COLUMN", requires = "each")]
    key: Option<String>,
    /// Fill {KEY} in the spec and in --name; repeat it for several
    #[arg(long, value_name = "KEY=VALUE", value_parser = variable)]
    var: Vec<(String, String)>,
    /// A text file that every maker gets as reference; repeat it for several
    #[arg(long, value_name = "FILE")]
    context: Vec<PathBuf>,
    /// Use the directions in this file first; `infinite plan` writes one
    #[arg(long, value_name = "FILE")]
    directions: Option<PathBuf>,
    /// Make more like these variants, by number or name, as a star in the gallery does
    #[arg(long, value_name = "N,N", value_delimiter = ',')]
    like: Vec<String>,
    /// Steer clear of these variants
    #[arg(long, value_name = "N,N", value_delimiter = ',')]
    unlike: Vec<String>,
    /// Keep a line for each variant in this file, and remember what it lists; it can be committed
    #[arg(long, value_name = "FILE")]
    ledger: Option<PathBuf>,
}

impl From<InputFlags> for GivenInputs {
    fn from(
        InputFlags { each, key, var, context, directions, like, unlike, ledger }: InputFlags,
    ) -> Self {
        Self { each, key, variables: var, context, directions, like, unlike, ledger }
    }
}

fn variable(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(key, _)| !key.trim().is_empty());
    let (key, value) = pair.ok_or("give a key, `=` and a value, such as brand=Acme")?;
    Ok((key.trim().to_owned(), value.to_owned()))
}
