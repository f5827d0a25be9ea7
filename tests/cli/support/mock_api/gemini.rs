//! The Gemini API.

use serde_json::{Value, json};

use super::{Conversation, Reply, Request, TOKENS, items, text_of};

const THOUGHTS: u64 = 20;

pub fn read(body: &Value) -> Conversation {
    let parts = items(&body["contents"]).flat_map(|turn| items(&turn["parts"]));
    let results = parts.filter_map(|part| part.get("functionResponse"));
    let tools = items(&body["tools"]).flat_map(|tool| items(&tool["functionDeclarations"]));
    Conversation {
        system: text_of(&body["systemInstruction"]["parts"]),
        brief: text_of(&body["contents"][0]["parts"]),
        tools: tools.cloned().collect(),
        results: results.map(|result| result["response"].to_string()).collect(),
    }
}

pub fn events(reply: &Reply, _request: &Request) -> Vec<Value> {
    if reply.stalls {
        return Vec::new();
    }
    let part = |block: &Value| match block.get("text") {
        Some(text) => json!({"text": text}),
        None => json!({"functionCall": {"name": block["name"], "args": block["input"]}}),
    };
    let content =
        json!({"role": "model", "parts": Vec::from_iter(items(&reply.content).map(part))});
    let input = TOKENS[0] + TOKENS[1] + TOKENS[2];
    let usage = json!({"promptTokenCount": input, "cachedContentTokenCount": TOKENS[2],
        "candidatesTokenCount": reply.output_tokens - THOUGHTS, "thoughtsTokenCount": THOUGHTS,
        "totalTokenCount": input + reply.output_tokens});
    let reason = if reply.cut_off { "MAX_TOKENS" } else { "STOP" };
    let candidate = json!({"content": content, "finishReason": reason});
    vec![json!({"candidates": [candidate], "usageMetadata": usage})]
}
