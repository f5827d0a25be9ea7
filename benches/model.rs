//! Times the embedded model on a wave of five, and measures what quantising costs.
//!
//! `cargo bench --bench model -- [MODEL]`
#![allow(clippy::print_stdout)]

use std::time::Instant;

use futures::executor::block_on;
use futures::future::try_join_all;
use infinite::agent::LocalAgent;
use infinite::model::{Draft, Error, Files, Kernel, Manner, Step, Writer};

const SUBJECTS: [&str; 5] = ["a ferry", "an orchard in winter", "two rivals", "salt", "a map"];
const REPLY_TOKENS: usize = 128;
/// Written for this purpose, so that no model knows it by heart.
const PASSAGE: &str = include_str!("passage.txt");

fn main() -> Result<(), Error> {
    let model = std::env::args().skip(1).find(|argument| !argument.starts_with("--"));
    let files = Files::find(model.as_deref().unwrap_or(LocalAgent::DEFAULT_MODEL), |_| {})?;
    println!("kernel    load s (CPU)  prompts s (CPU)  tokens/s (per CPU s)  perplexity");
    for kernel in [Kernel::Fastest, Kernel::Portable, Kernel::Float] {
        let (writer, load) = timed(|| Writer::load(files.clone(), kernel))?;
        let (mut drafts, prompts) = timed(|| begin_wave(&writer))?;
        let (tokens, writing) = timed(|| block_on(try_join_all(drafts.iter_mut().map(finish))))?;
        let tokens = tokens.iter().sum::<usize>() as f64;
        println!(
            "{:<9} {:5.2} ({:5.2}) {:8.2} ({:5.2}) {:12.1} ({:6.1}) {:11.3}",
            format!("{kernel:?}"),
            load.wall,
            load.cpu,
            prompts.wall,
            prompts.cpu,
            tokens / writing.wall,
            tokens / writing.cpu,
            writer.perplexity(PASSAGE)?,
        );
    }
    Ok(())
}

/// Five replies to prompts that share their first 200 tokens or so, each with its first token.
fn begin_wave(writer: &Writer) -> Result<Vec<Draft<'_>>, Error> {
    let shared = PASSAGE.split("\n\n").take(2).collect::<Vec<_>>().join("\n\n");
    let mut drafts = Vec::new();
    for (seed, subject) in (0..).zip(SUBJECTS) {
        let request = format!("{shared}\n\nIn that style, write a long story about {subject}.");
        // Every reply runs to the limit, so that each kernel does the same work.
        let urge_to_end = Some(Box::new(|_: &str| f32::NEG_INFINITY) as _);
        let manner = Manner { seed, max_tokens: REPLY_TOKENS, urge_to_end };
        drafts.push(writer.write(writer.prompt("You are a novelist.", &request)?, manner));
    }
    block_on(try_join_all(drafts.iter_mut().map(Draft::step)))?;
    Ok(drafts)
}

/// How many more tokens the draft took.
async fn finish(draft: &mut Draft<'_>) -> Result<usize, Error> {
    while draft.step().await? == Step::Grew {}
    Ok(draft.tokens() - 1)
}

struct Seconds {
    wall: f64,
    cpu: f64,
}

fn timed<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<(T, Seconds), Error> {
    let cpu_now = || {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: `time` is valid for the call to write to.
        unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &raw mut time) };
        time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
    };
    let (wall, cpu) = (Instant::now(), cpu_now());
    let result = work()?;
    Ok((result, Seconds { wall: wall.elapsed().as_secs_f64(), cpu: cpu_now() - cpu }))
}
