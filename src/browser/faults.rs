//! What a page threw and failed to load, and how much of that is the page's own fault.

use indexmap::IndexMap;
use serde_json::Value;

use super::site::ORIGIN;
use crate::types::{first_bytes, one_line};

const MOST_KEPT: usize = 200;

#[derive(Default)]
pub struct Faults {
    /// By the id with which a rejected promise is taken back if it is handled after all.
    thrown: IndexMap<u64, String>,
    /// The address and resource type of each request that is open, or that the network failed.
    unanswered: IndexMap<String, (String, String)>,
    /// The addresses at which there was nothing.
    pub missing: Vec<String>,
}

impl Faults {
    pub fn hear(&mut self, event: &str, about: &Value) {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let request = text(&about["requestId"]);
        match event {
            "Runtime.exceptionThrown" if self.thrown.len() < MOST_KEPT => {
                let details = &about["exceptionDetails"];
                self.thrown.insert(details["exceptionId"].as_u64().unwrap_or(0), describe(details));
            }
            "Runtime.exceptionRevoked" => {
                self.thrown.shift_remove(&about["exceptionId"].as_u64().unwrap_or(0));
            }
            "Network.requestWillBeSent" if self.unanswered.len() < MOST_KEPT => {
                let url = text(&about["request"]["url"]);
                if url.starts_with("http") && !url.starts_with(ORIGIN) {
                    self.unanswered.insert(request, (url, text(&about["type"])));
                }
            }
            "Network.responseReceived" => {
                self.unanswered.swap_remove(&request);
                let url = text(&about["response"]["url"]);
                let is_missing = about["response"]["status"].as_u64() >= Some(400);
                if is_missing && !url.ends_with("/favicon.ico") && self.missing.len() < MOST_KEPT {
                    self.missing.push(short(&url).to_owned());
                }
            }
            // The browser refused the answer, so there was one.
            "Network.loadingFailed"
                if ["ERR_FAILED", "ERR_BLOCKED"]
                    .iter()
                    .any(|cause| text(&about["errorText"]).contains(cause)) =>
            {
                self.missing.extend(self.unanswered.swap_remove(&request).map(|(url, _)| url));
            }
            _ => {}
        }
    }

    /// A remote script that the network did not deliver.
    pub fn unreachable_script(&self) -> Option<&str> {
        self.unanswered.values().find(|(_, kind)| kind == "Script").map(|(url, _)| url.as_str())
    }

    /// The uncaught errors, without those that a missing network or a missing user explains.
    pub fn errors(&self) -> Vec<String> {
        let mut excuses = vec!["NotAllowedError"];
        if !self.unanswered.is_empty() {
            excuses.extend(["TypeError: Failed to fetch", "NetworkError", "NotSupportedError"]);
        }
        if self.unreachable_script().is_some() {
            excuses.extend(["ReferenceError", "TypeError"]);
        }
        let own = self.thrown.values().filter(|it| !excuses.iter().any(|e| it.starts_with(e)));
        own.cloned().collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }
}

/// `TypeError: x is not a function (app.js:12)`.
fn describe(details: &Value) -> String {
    let thrown = &details["exception"];
    let message = match thrown["description"].as_str() {
        Some(description) => description.split("\n    at ").next().unwrap_or_default().to_owned(),
        None => format!("{} {}", details["text"].as_str().unwrap_or("Uncaught"), thrown["value"]),
    };
    let message = one_line(first_bytes(&message, 300));
    match (details["url"].as_str(), details["lineNumber"].as_u64()) {
        (Some(url), Some(line)) => format!("{message} ({}:{})", short(url), line + 1),
        _ => message,
    }
}

/// A local address is known by its file's name.
fn short(url: &str) -> &str {
    let name = url.strip_prefix(ORIGIN).and_then(|path| path.rsplit('/').next());
    first_bytes(name.unwrap_or(url), 200)
}
