//! OpenAI's Chat Completions API, as the provider and compatible servers speak it.

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::api::{Provider, Question};
use super::draft::Draft;
use crate::agent::{Price, Tokens};
use crate::types::Ending;

pub const PROVIDER: Provider = Provider {
    name: "openai",
    url: "https://api.openai.com",
    url_variable: "OPENAI_BASE_URL",
    key_variable: "OPENAI_API_KEY",
    default_model: "gpt-6.2-sol",
    resource: &["chat", "completions"],
};

/// From this version on, a model finds a shared prefix in its cache only if the prefix is marked.
const FIRST_WITH_BREAKPOINTS: (u32, u32) = (5, 6);

pub fn request(question: Question<'_>) -> Value {
    let Question { brief, model, effort, limit, is_for_provider, extras } = question;
    let name = model.unwrap_or_default();
    let marked = |field: &str, mark| json!([{"type": "text", "text": brief.shared, field: mark}]);
    let has_breakpoints = is_for_provider && version(name) >= Some(FIRST_WITH_BREAKPOINTS);
    let system = if has_breakpoints {
        marked("prompt_cache_breakpoint", json!({"mode": "explicit"}))
    } else if name.starts_with("anthropic/") {
        // Routers pass this on, and Claude caches nothing without it.
        marked("cache_control", json!({"type": "ephemeral"}))
    } else {
        json!(brief.shared)
    };
    // OpenAI's models refuse the older name, and some servers ignore the newer one.
    let is_openais = is_for_provider || (version(name).is_some() && Price::listed(name).is_some());
    let usual_field = if is_openais { "max_completion_tokens" } else { "max_tokens" };
    let limit_field = extras.limit.map_or(usual_field, |(field, _)| field);
    let cache_key = || format!("{:016x}", xxh3_64(brief.shared.as_bytes()));
    json!({
        "model": model,
        limit_field: limit,
        "stream": true,
        "stream_options": {"include_usage": true},
        "reasoning_effort": effort,
        "prompt_cache_key": is_for_provider.then(cache_key),
        // Otherwise each call's own part is written to the cache too, at a premium and for nothing.
        "prompt_cache_options": has_breakpoints.then(|| json!({"mode": "explicit"})),
        "messages": [{"role": "system", "content": system}, {"role": "user", "content": brief.own}],
    })
}

/// `(6, 2)` for `gpt-6.2-sol`.
fn version(model: &str) -> Option<(u32, u32)> {
    let number = model.strip_prefix("gpt-")?.split(['-', 'o']).next()?;
    let (major, minor) = number.split_once('.').unwrap_or((number, "0"));
    major.parse().ok().zip(minor.parse().ok())
}

pub fn read(event: &Value, draft: &mut Draft) {
    let choice = &event["choices"][0];
    let delta = &choice["delta"];
    draft.may_shorten_prompt |= event["system_fingerprint"] == "fp_ollama";
    draft.write(&delta["content"]);
    // Mistral sends a list of parts, with reasoning among them.
    let parts = delta["content"].as_array().into_iter().flatten();
    parts.filter(|part| part["type"] == "text").for_each(|part| draft.write(&part["text"]));
    let reasoning = [&delta["reasoning_content"], &delta["reasoning"]];
    reasoning.into_iter().filter(|it| it.is_string()).take(1).for_each(|it| draft.reason(it));

    let refused = delta["refusal"].as_str().filter(|words| !words.is_empty()).map(|_| "refusal");
    if let Some(reason) = refused.or(choice["finish_reason"].as_str()).filter(|it| !it.is_empty()) {
        draft.ending.get_or_insert_with(|| ending(reason));
    }
    if let Some(tokens) = tokens(&event["usage"]) {
        draft.tokens = tokens;
        // Some servers count as they go.
        draft.is_counted = draft.ending.is_some();
        draft.note_cost(&event["usage"]);
    }
}

fn tokens(usage: &Value) -> Option<Tokens> {
    let prompt = usage["prompt_tokens"].as_u64()?;
    let detail = |field: &str| usage["prompt_tokens_details"][field].as_u64().unwrap_or(0);
    let (cache_read, cache_write) = (detail("cached_tokens"), detail("cache_write_tokens"));
    // Some servers count reasoning in the total alone.
    let rest = usage["total_tokens"].as_u64().unwrap_or(0).saturating_sub(prompt);
    Some(Tokens {
        input: prompt.saturating_sub(cache_read).saturating_sub(cache_write),
        cache_read,
        cache_write,
        output: usage["completion_tokens"].as_u64()?.max(rest),
    })
}

fn ending(finish_reason: &str) -> Ending {
    match finish_reason {
        "stop" | "eos" | "eos_token" | "end_turn" => Ending::Done,
        "length" => Ending::CutOff,
        "refusal" | "content_filter" => Ending::Failed("the model refused".to_owned()),
        other => Ending::Failed(format!("the reply stopped early, for `{other}`")),
    }
}

#[cfg(test)]
mod tests {
    use super::super::Api;
    use super::super::api::Extras;
    use super::*;
    use crate::agent::Brief;

    fn body(model: &str, is_for_provider: bool) -> Value {
        Api::OpenAi.request(Question {
            brief: &Brief { shared: "spec".into(), own: "direction".to_owned() },
            model: Some(model),
            effort: None,
            limit: Some(9),
            is_for_provider,
            extras: &Extras::default(),
        })
    }

    #[test]
    fn only_those_who_know_a_cache_field_are_sent_it() {
        let marks = |body: Value| {
            let fields = ["prompt_cache_key", "prompt_cache_options", "prompt_cache_breakpoint"];
            let text = body.to_string();
            (fields.map(|field| text.contains(field)), text.contains("cache_control"))
        };
        assert_eq!(marks(body("gpt-6.2-sol", true)), ([true; 3], false));
        assert_eq!(marks(body("gpt-5.10", true)), ([true; 3], false));
        assert_eq!(marks(body("gpt-4o", true)), ([true, false, false], false));
        assert_eq!(marks(body("gpt-6.2-sol", false)), ([false; 3], false));
        assert_eq!(marks(body("anthropic/claude-sonnet-5.6", false)), ([false; 3], true));
    }

    #[test]
    fn the_limit_goes_by_the_name_that_the_model_takes() {
        assert_eq!(body("o3", true)["max_completion_tokens"], 9);
        assert_eq!(body("gpt-4o", false)["max_completion_tokens"], 9);
        assert_eq!(body("gpt-oss:20b", false)["max_tokens"], 9);
    }
}
