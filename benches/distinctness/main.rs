//! How distinct the embedded model's variants are, against simpler ways to ask for many.
//!
//! `cargo bench --bench distinctness`; docs/distinctness.md has the method.
#![allow(clippy::print_stdout, clippy::print_stderr)]

mod arms;
mod score;

use std::fs;
use std::path::Path;

use infinite::agent::LocalAgent;
use infinite::model::Embedder;

use self::arms::{Arm, Trial};
use self::score::Score;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// None lists options, so every direction is built in. Nothing may be tuned on these.
const SPECS: [(&str, &str); 5] = [
    ("sea", "Write a poem of four lines about the sea."),
    ("horror", "Write a horror story in two sentences."),
    ("coffee", "Write an advert for a neighbourhood coffee shop, in two sentences."),
    ("birthday", "Write a birthday message for a colleague, in two sentences."),
    ("app", "Pitch an idea for a new phone app, in two sentences."),
];
const SEEDS: [u64; 3] = [1, 2, 3];

fn main() -> Result<()> {
    infinite::process::become_keeper_if_asked();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("distinctness");
    fs::create_dir_all(&folder)?;
    eprintln!("Trials are kept in {}. Delete one to make it again.", folder.display());
    let (agent, embedder) = (LocalAgent::new(None), Embedder::load(|_| {})?);
    let mut scores = Vec::new();
    for seed in SEEDS {
        for (name, spec) in SPECS {
            for arm in Arm::ALL.into_iter().filter(|&arm| is_run(arm, seed)) {
                let path = folder.join(format!("{name}-{seed}-{arm:?}.json"));
                if !path.exists() {
                    eprintln!("{name}, seed {seed}, {arm:?}");
                    fs::write(&path, serde_json::to_vec_pretty(&arm.run(&agent, spec, seed)?)?)?;
                }
                let trial: Trial = serde_json::from_slice(&fs::read(&path)?)?;
                scores.push((name, seed, arm, Score::of(&trial, spec, &embedder)?));
            }
        }
    }

    let table = |title: &str, includes: &dyn Fn(&str, u64) -> bool| {
        println!("\n{title:<10} Vendi (ratio)  relevance (ratio)  variants  attempts  tokens");
        for arm in Arm::ALL {
            let mean = |of: Arm| {
                let chosen = scores.iter().filter(|&&(name, seed, scored, _)| {
                    scored == of && includes(name, seed) && is_run(arm, seed)
                });
                Score::mean(&chosen.map(|(.., score)| *score).collect::<Vec<_>>())
            };
            let (Some(score), Some(base)) = (mean(arm), mean(Arm::Repeated)) else { continue };
            let Score { vendi, relevance, variants, attempts, tokens } = score;
            println!(
                "{:<10} {vendi:6.2} ({:.2}) {relevance:11.3} ({:.2}) {variants:9.1} {attempts:9.1} {tokens:7.0}",
                format!("{arm:?}"),
                vendi / base.vendi,
                relevance / base.relevance,
            );
        }
    };
    for (wanted, _) in SPECS {
        table(wanted, &|name, _| name == wanted);
    }
    for wanted in SEEDS {
        table(&format!("seed {wanted}"), &|_, seed| seed == wanted);
    }
    table("all", &|_, _| true);
    Ok(())
}

/// A trial that shows the history reads some twenty times the tokens, so it gets one seed.
fn is_run(arm: Arm, seed: u64) -> bool {
    arm != Arm::History || seed == SEEDS[0]
}
