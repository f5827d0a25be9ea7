//! The Anthropic Messages API.

use serde_json::{Value, json};

use super::{Conversation, Reply, Request, TOKENS, items, text_of};

pub fn read(body: &Value) -> Conversation {
    let blocks = items(&body["messages"]).flat_map(|message| items(&message["content"]));
    let results = blocks.filter(|block| block["type"] == "tool_result");
    Conversation {
        system: text_of(&body["system"]),
        brief: text_of(&body["messages"][0]["content"]),
        tools: items(&body["tools"]).cloned().collect(),
        results: results.map(|result| text_of(&result["content"])).collect(),
    }
}

pub fn events(reply: &Reply, request: &Request) -> Vec<Value> {
    let usage = json!({"input_tokens": TOKENS[0], "cache_creation_input_tokens": TOKENS[1],
            "cache_read_input_tokens": TOKENS[2], "output_tokens": 1});
    let message = json!({"id": format!("msg_{}", request.index), "type": "message",
            "role": "assistant", "model": request.body["model"], "content": [], "usage": usage});
    let mut events = vec![json!({"type": "message_start", "message": message})];
    let mut stop_reason = if reply.cut_off { "max_tokens" } else { "end_turn" };
    for (index, block) in items(&reply.content).enumerate() {
        let (empty, delta) = if block["type"] == "text" {
            let delta = json!({"type": "text_delta", "text": block["text"]});
            (json!({"type": "text", "text": ""}), delta)
        } else {
            stop_reason = "tool_use";
            let id = format!("toolu_{}_{index}", request.index);
            let input = block["input"].to_string();
            let delta = json!({"type": "input_json_delta", "partial_json": input});
            (json!({"type": "tool_use", "id": id, "name": block["name"], "input": {}}), delta)
        };
        events.push(json!({"type": "content_block_start", "index": index, "content_block": empty}));
        events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        if reply.stalls {
            return events;
        }
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": stop_reason},
            "usage": {"output_tokens": reply.output_tokens}}));
    events.push(json!({"type": "message_stop"}));
    events
}
