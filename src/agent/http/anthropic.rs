//! Anthropic's Messages API: its request, and the events of its stream.

use serde_json::{Value, json};

use super::api::{Provider, Question};
use super::draft::Draft;
use crate::types::Ending;

pub const PROVIDER: Provider = Provider {
    name: "anthropic",
    url: "https://api.anthropic.com",
    url_variable: "ANTHROPIC_BASE_URL",
    key_variable: "ANTHROPIC_API_KEY",
    default_model: "claude-sonnet-5-6",
    resource: &["messages"],
};

/// Every request needs a limit. Each current model takes this one, for a server that names none.
pub const USUAL_LIMIT: u64 = 64_000;

pub fn request(question: Question<'_>) -> Value {
    let Question { brief, model, effort, limit, .. } = question;
    json!({
        "model": model,
        "max_tokens": limit,
        "stream": true,
        "output_config": effort.map(|effort| json!({"effort": effort})),
        "system": [{"type": "text", "text": brief.shared, "cache_control": {"type": "ephemeral"}}],
        "messages": [{"role": "user", "content": brief.own}],
    })
}

pub fn read(event: &Value, draft: &mut Draft) {
    let (block, delta) = (&event["content_block"], &event["delta"]);
    match event["type"].as_str().unwrap_or_default() {
        "message_start" => {
            count(&event["message"]["usage"], draft);
            // The stream announces each block of reasoning, even one whose text it withholds.
            draft.may_hide_reasoning = false;
        }
        "content_block_start" if block["type"] == "text" => draft.write(&block["text"]),
        "content_block_start" => {
            draft.may_hide_reasoning = true;
            draft.has_begun = true;
        }
        "content_block_delta" => {
            draft.write(&delta["text"]);
            draft.reason(&delta["thinking"]);
        }
        "message_delta" => {
            count(&event["usage"], draft);
            draft.is_counted |= event["usage"]["output_tokens"].is_u64();
            draft.ending = delta["stop_reason"].as_str().map(ending).or(draft.ending.take());
        }
        "message_stop" => draft.is_closed = true,
        _ => {}
    }
}

/// Counts are running totals, and an event may leave some out.
fn count(usage: &Value, draft: &mut Draft) {
    let tokens = &mut draft.tokens;
    for (count, field) in [
        (&mut tokens.input, "input_tokens"),
        (&mut tokens.cache_read, "cache_read_input_tokens"),
        (&mut tokens.cache_write, "cache_creation_input_tokens"),
        (&mut tokens.output, "output_tokens"),
    ] {
        *count = usage[field].as_u64().unwrap_or(*count);
    }
    draft.note_cost(usage);
}

fn ending(stop_reason: &str) -> Ending {
    match stop_reason {
        "end_turn" | "stop_sequence" => Ending::Done,
        "max_tokens" => Ending::CutOff,
        "model_context_window_exceeded" => Ending::Overflow,
        "refusal" => Ending::Failed("the model refused".to_owned()),
        other => Ending::Failed(format!("the reply stopped early, for `{other}`")),
    }
}
