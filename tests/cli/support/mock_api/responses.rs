//! The OpenAI Responses API, as Codex uses it.

use serde_json::{Value, json};

use super::{Conversation, Reply, Request, TOKENS, items, text_of};

pub fn read(body: &Value) -> Conversation {
    let input = || items(&body["input"]);
    let said_by = |role: &str| {
        let messages = input().filter(|item| item["type"] == "message" && item["role"] == role);
        Vec::from_iter(messages.map(|message| text_of(&message["content"]))).join("\n")
    };
    let groups = input().flat_map(|item| items(&item["tools"]));
    let tools = items(&body["tools"]).chain(groups.flat_map(|group| items(&group["tools"])));
    let results = input().filter(|item| item["type"] == "custom_tool_call_output");
    Conversation {
        system: text_of(&body["instructions"]) + &said_by("developer"),
        brief: said_by("user"),
        tools: tools.cloned().collect(),
        results: results.map(|result| text_of(&result["output"])).collect(),
    }
}

pub fn events(reply: &Reply, request: &Request) -> Vec<Value> {
    let id = format!("resp_{}", request.index);
    let mut events = vec![json!({"type": "response.created", "response": {"id": id}})];
    if reply.stalls {
        return events;
    }
    for (index, block) in items(&reply.content).enumerate() {
        let item = if block["type"] == "text" {
            let content = json!([{"type": "output_text", "text": block["text"]}]);
            json!({"type": "message", "role": "assistant", "content": content})
        } else {
            json!({"type": "custom_tool_call", "call_id": format!("call_{}_{index}", request.index),
                "name": block["name"], "input": block["input"]})
        };
        events.push(json!({"type": "response.output_item.done", "item": item}));
    }
    let input = TOKENS[0] + TOKENS[1] + TOKENS[2];
    let usage = json!({"input_tokens": input, "input_tokens_details": {"cached_tokens": TOKENS[2]},
        "output_tokens": reply.output_tokens, "output_tokens_details": {"reasoning_tokens": 20},
        "total_tokens": input + reply.output_tokens});
    let mut response = json!({"id": id, "usage": usage});
    if reply.cut_off {
        response["incomplete_details"] = json!({"reason": "max_output_tokens"});
    }
    let kind = if reply.cut_off { "response.incomplete" } else { "response.completed" };
    events.push(json!({"type": kind, "response": response}));
    events
}
