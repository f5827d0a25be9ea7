//! The user's login and model. Gemini CLI has no command that reports them, and it runs outside
//! the project's folder, so its files are read here as it would read them.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use json_comments::StripComments;
use serde_json::{Value, json};

use crate::agent::headless::{overlay, variable};
use crate::agent::{Payer, Program, Unready};

const BY_KEY: &str = "gemini-api-key";
const BY_GOOGLE: &str = "oauth-personal";
const BY_VERTEX: &str = "vertex-ai";
const BY_MACHINE: &str = "compute-default-credentials";
/// What is taken from a `.env` file. It may be the project's, and names no address.
const LOGIN_VARIABLES: [&str; 7] = [
    "GEMINI_API_KEY",
    "GEMINI_MODEL",
    "GOOGLE_API_KEY",
    "GOOGLE_CLOUD_PROJECT",
    "GOOGLE_CLOUD_LOCATION",
    "GOOGLE_GENAI_USE_GCA",
    "GOOGLE_GENAI_USE_VERTEXAI",
];

pub struct Settings {
    /// The user's `.gemini` folder.
    pub home: PathBuf,
    /// The project's choice of model.
    pub of_project: Value,
    /// Variables from a `.env` file.
    pub env: Vec<(String, String)>,
    /// The user's settings, with the project's laid over them.
    merged: Value,
}

impl Settings {
    pub fn load(start: &Path, root: &Path) -> Result<Self, Unready> {
        let chosen = variable("GEMINI_CLI_HOME").map(|folder| start.join(folder));
        let above = chosen.clone().or_else(env::home_dir).unwrap_or_default();
        let mut merged = read(&above)?;
        let project = read(if start.join(".gemini").is_dir() { start } else { root })?;
        let mut of_project = json!({});
        if let Some(name) = project["model"].get("name") {
            of_project["model"]["name"] = name.clone();
        }
        overlay(&mut merged, project);

        let folders = start.ancestors().chain([above.as_path()]);
        let mut files = folders.flat_map(|it| [it.join(".gemini/.env"), it.join(".env")]);
        let found = files.find(|file| file.is_file()).and_then(|file| fs::read(file).ok());
        let found = encoding_rs::UTF_8.decode(found.as_deref().unwrap_or_default()).0;
        let mut env: Vec<_> = dotenvy::from_read_iter(found.as_bytes()).flatten().collect();
        env.retain(|(name, _)| LOGIN_VARIABLES.contains(&&**name) && variable(name).is_none());
        env.extend(chosen.map(|folder| ("GEMINI_CLI_HOME".into(), folder.display().to_string())));
        Ok(Self { home: above.join(".gemini"), of_project, env, merged })
    }

    fn variable(&self, name: &str) -> Option<String> {
        let in_file = self.env.iter().find(|(key, value)| key == name && !value.is_empty());
        variable(name).or(in_file.map(|(_, value)| value.clone()))
    }

    pub fn model(&self) -> Option<String> {
        self.variable("GEMINI_MODEL").or(self.merged["model"]["name"].as_str().map(str::to_owned))
    }

    /// The way in which it logs in, in its own terms, and who pays.
    pub fn login(&self) -> Result<(String, Payer), Unready> {
        let is_set = |name| self.variable(name).is_some();
        let is_on = |name| self.variable(name).is_some_and(|value| value == "true");
        let implied = [
            (is_on("GOOGLE_GENAI_USE_GCA"), BY_GOOGLE),
            (is_on("GOOGLE_GENAI_USE_VERTEXAI"), BY_VERTEX),
            (is_set("GEMINI_API_KEY"), BY_KEY),
            (is_on("CLOUD_SHELL") || is_on("GEMINI_CLI_USE_COMPUTE_ADC"), BY_MACHINE),
        ];
        let implied = implied.into_iter().find_map(|(holds, login)| holds.then_some(login));
        let chosen = self.merged["security"]["auth"]["selectedType"].as_str();
        let login = chosen.or(implied).ok_or_else(|| Program::GEMINI.not_logged_in())?;
        let may_be_signed_in = self.home.join("oauth_creds.json").is_file()
            || is_on("GEMINI_FORCE_ENCRYPTED_FILE_STORAGE")
            || is_set("GOOGLE_CLOUD_ACCESS_TOKEN")
            || is_set("GOOGLE_APPLICATION_CREDENTIALS");
        let metered = |who: &str| Payer::Metered(who.to_owned());
        let payer = match login {
            BY_GOOGLE if !may_be_signed_in => return Err(Program::GEMINI.not_logged_in()),
            BY_GOOGLE => Payer::Subscription("your Google account's plan".to_owned()),
            BY_KEY if is_set("GEMINI_API_KEY") => metered("the API key from GEMINI_API_KEY"),
            // It lies in the system's keychain, so only the first call shows that it is there.
            BY_KEY => metered("the API key that Gemini CLI stored"),
            BY_VERTEX | BY_MACHINE => metered("your Google Cloud project"),
            _ => Payer::Unknown,
        };
        Ok((login.to_owned(), payer))
    }
}

/// The settings in `folder/.gemini`. Going on without them could bill the wrong account.
fn read(folder: &Path) -> Result<Value, Unready> {
    let path = folder.join(".gemini/settings.json");
    let parsed = match fs::read(&path) {
        Ok(bytes) => {
            let text = encoding_rs::UTF_8.decode(&bytes).0;
            serde_json::from_reader(StripComments::new(text.as_bytes())).map_err(io::Error::from)
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(json!({})),
        Err(error) => Err(error),
    };
    parsed.map_err(|error| {
        let path = path.display();
        Unready(format!("cannot read Gemini CLI's settings in {path}: {error}. Mend it"))
    })
}
