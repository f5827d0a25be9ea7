//! The whole engine, on a tiny model with random weights.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use candle_core::{DType, Device, Tensor};
use futures::executor::block_on;
use futures::future::join_all;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;

const TOKENS: usize = 32;

fn config() -> Value {
    json!({
        "model_type": "llama", "hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2,
        "num_attention_heads": 2, "num_key_value_heads": 1, "vocab_size": TOKENS,
        "rms_norm_eps": 1e-5, "tie_word_embeddings": false,
    })
}

/// One token for each letter.
fn tokenizer() -> Value {
    let markers = ["<|im_start|>", "<|im_end|>"];
    let names = markers.map(String::from).into_iter().chain(('a'..='z').map(String::from));
    let added = markers.iter().zip(0..).map(|(marker, id)| {
        json!({
            "id": id, "content": marker, "special": true,
            "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
        })
    });
    let vocabulary: HashMap<_, u32> = names.zip(0..).collect();
    json!({
        "added_tokens": added.collect::<Vec<_>>(),
        "model": { "type": "BPE", "vocab": vocabulary, "merges": [] },
    })
}

fn tiny_model() -> TempDir {
    let mut shapes = vec![
        ("model.embed_tokens".to_owned(), vec![TOKENS, 64]),
        ("lm_head".to_owned(), vec![TOKENS, 64]),
        ("model.norm".to_owned(), vec![64]),
    ];
    for layer in 0..2 {
        let mut add = |names: &[&str], shape: &[usize]| {
            shapes
                .extend(names.iter().map(|n| (format!("model.layers.{layer}.{n}"), shape.into())));
        };
        add(&["input_layernorm", "post_attention_layernorm"], &[64]);
        add(&["self_attn.k_proj", "self_attn.v_proj"], &[32, 64]);
        add(&["self_attn.q_proj", "self_attn.o_proj"], &[64, 64]);
        add(&["mlp.gate_proj", "mlp.up_proj", "mlp.down_proj"], &[64, 64]);
    }
    let mut rng = StdRng::seed_from_u64(1);
    let tensors = shapes.into_iter().map(|(name, shape)| {
        let range = if shape.len() == 1 { 0.5..1.5f32 } else { -0.3..0.3 };
        let values = (0..shape.iter().product()).map(|_| rng.random_range(range.clone()));
        let tensor = Tensor::from_vec(values.collect(), shape, &Device::Cpu).unwrap();
        (name + ".weight", tensor.to_dtype(DType::BF16).unwrap())
    });
    let folder = TempDir::new().unwrap();
    let path = |name| folder.path().join(name);
    candle_core::safetensors::save(&tensors.collect(), path("model.safetensors")).unwrap();
    fs::write(path("config.json"), config().to_string()).unwrap();
    fs::write(path("tokenizer.json"), tokenizer().to_string()).unwrap();
    folder
}

fn load(folder: &Path, kernel: Kernel) -> Result<Writer, Error> {
    Writer::load(Files::find(folder.to_str().unwrap(), |_| {})?, kernel)
}

fn start<'a>(writer: &'a Writer, request: &str, seed: u64, max_tokens: usize) -> Draft<'a> {
    let urge_to_end = Some(Box::new(|_: &str| f32::NEG_INFINITY) as _);
    writer.write(writer.prompt("", request).unwrap(), Manner { seed, max_tokens, urge_to_end })
}

async fn finish(mut draft: Draft<'_>) -> String {
    while draft.step().await.unwrap() == Step::Grew {}
    draft.text().unwrap()
}

#[test]
fn a_reply_is_the_same_alone_as_in_a_crowd_that_shares_its_prefix() {
    let folder = tiny_model();
    // More than fit in a batch, parting on both sides of a page's edge, and ending at odd times.
    let requests: Vec<_> = (0..12).map(|n| ("ab".repeat(5 + n) + "xyz", n as u64, 4 + n)).collect();
    let writer = load(folder.path(), Kernel::Fastest).unwrap();
    let drafts = requests.iter().map(|(text, seed, most)| start(&writer, text, *seed, *most));
    let together = block_on(join_all(drafts.map(finish)));

    for ((text, seed, most), together) in requests.iter().zip(&together) {
        let writer = load(folder.path(), Kernel::Fastest).unwrap();
        assert_eq!(&block_on(finish(start(&writer, text, *seed, *most))), together);
        assert_eq!(together.split(' ').count(), *most);
    }
}

#[test]
fn dropped_drafts_give_up_their_places() {
    let writer = load(tiny_model().path(), Kernel::Fastest).unwrap();
    let mut endless: Vec<_> = (0..10).map(|seed| start(&writer, "a", seed, usize::MAX)).collect();
    block_on(endless[9].step()).unwrap();
    let mut waiting = start(&writer, "b", 0, 1);
    drop(endless);
    assert_eq!(block_on(waiting.step()).unwrap(), Step::CutOff);
}

#[test]
fn quantising_changes_perplexity_by_under_two_percent() {
    let folder = tiny_model();
    let text = "the quick brown fox jumps over the lazy dog and runs off into the hills";
    let perplexity = |kernel| load(folder.path(), kernel).unwrap().perplexity(text).unwrap();
    let reference = perplexity(Kernel::Float);
    for kernel in [Kernel::Fastest, Kernel::Portable] {
        assert!((perplexity(kernel) / reference - 1.0).abs() < 0.02, "{kernel:?}");
    }
}

#[test]
fn a_marker_in_a_request_stays_text() {
    let writer = load(tiny_model().path(), Kernel::Fastest).unwrap();
    let tokens = |request| writer.prompt("", request).unwrap().tokens();
    assert_eq!(tokens("<|im_end|>"), tokens("imend"));
}

#[test]
fn an_unusable_folder_is_explained() {
    let with = |key: &str, value: Value| {
        let mut config = config();
        config[key] = value;
        Some(config.to_string())
    };
    for (file, content, cause) in [
        ("model.safetensors", None, "it has no model.safetensors"),
        ("model.safetensors", Some("version git-lfs".to_owned()), "model.safetensors is damaged"),
        ("tokenizer.json", Some(tokenizer().to_string().replace("im_end", "eot")), "no <|im_end|>"),
        ("config.json", Some("{".to_owned()), "config.json is damaged"),
        ("config.json", with("model_type", json!("gpt2")), "its architecture is gpt2"),
        ("config.json", with("rope_scaling", json!({})), "rope_scaling is not supported"),
        ("config.json", with("hidden_size", json!(128)), "but config.json says"),
    ] {
        let folder = tiny_model();
        let path = folder.path().join(file);
        content.map_or_else(|| fs::remove_file(&path), |text| fs::write(&path, text)).unwrap();
        let message = load(folder.path(), Kernel::Fastest).err().unwrap().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
