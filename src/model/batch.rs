//! Writes many replies at once. One may join or leave between any two tokens.

use std::sync::Arc;

use rayon::prelude::*;
use tokio::sync::mpsc::UnboundedSender;

use super::Error;
use super::attention::Memory;
use super::chat::Chat;
use super::llama::{Feed, Llama};
use super::sample::Sampler;

/// Beyond this many replies the arithmetic is the limit, so more would only take memory.
const MAX_REPLIES: usize = 10;
/// Prompt tokens in one pass: few enough that their states stay in the CPU's cache.
pub const READING_STEP: usize = 40;

/// Gives what to add to the logit of ending a reply, from its text so far.
pub type UrgeToEnd = Box<dyn Fn(&str) -> f32 + Send>;

/// How a reply is to be written.
pub struct Manner {
    /// The same seed and prompt give the same reply.
    pub seed: u64,
    /// Where it is cut off.
    pub max_tokens: usize,
    /// Steers its length.
    pub urge_to_end: Option<UrgeToEnd>,
}

/// A reply to write.
pub struct Request {
    pub prompt: Vec<u32>,
    pub manner: Manner,
    /// Takes each token, the end of the turn included. Closing it withdraws the request.
    pub tokens: UnboundedSender<u32>,
}

struct Reply {
    request: Request,
    memory: Memory,
    sampler: Sampler,
}

/// The replies being written.
pub struct Batch {
    llama: Arc<Llama>,
    chat: Arc<Chat>,
    replies: Vec<Reply>,
    /// The last prompt to be read. The next one starts from the part that they share.
    known: (Vec<u32>, Memory),
}

impl Batch {
    pub fn new(llama: Arc<Llama>, chat: Arc<Chat>) -> Self {
        let known = (Vec::new(), Memory::new(&llama.config));
        Self { llama, chat, replies: Vec::new(), known }
    }

    pub fn is_empty(&self) -> bool {
        self.replies.is_empty()
    }

    pub fn has_room(&self) -> bool {
        self.replies.len() < MAX_REPLIES
    }

    /// Reads all of a prompt but its last token, which the next step takes with everyone else's.
    pub fn admit(&mut self, request: Request) -> Result<(), Error> {
        let context = &request.prompt[..request.prompt.len() - 1];
        let shared = context.iter().zip(&self.known.0).take_while(|(a, b)| a == b).count();
        let mut memory = self.known.1.prefix(shared);
        for tokens in context[shared..].chunks(READING_STEP) {
            if request.tokens.is_closed() {
                return Ok(());
            }
            self.llama.read(&mut [Feed { memory: &mut memory, tokens }]).map_err(Error::compute)?;
        }
        self.known = (context.to_vec(), memory.clone());
        let sampler = Sampler::new(request.manner.seed);
        self.replies.push(Reply { request, memory, sampler });
        Ok(())
    }

    /// Adds one token to every reply, and drops those that are over.
    pub fn step(&mut self) -> Result<(), Error> {
        let feeds = self.replies.iter_mut().map(|Reply { request, memory, sampler }| {
            let text = if sampler.written.is_empty() { &request.prompt } else { &sampler.written };
            Feed { memory, tokens: &text[text.len() - 1..] }
        });
        let states = self.llama.read(&mut feeds.collect::<Vec<_>>());
        let mut logits = states.and_then(|s| self.llama.predict(&s)).map_err(Error::compute)?;
        let rows = logits.par_chunks_exact_mut(self.llama.config.vocabulary);
        let replies = self.replies.par_iter_mut().zip(rows);
        replies.try_for_each(|(reply, logits)| reply.grow(logits, &self.chat))?;
        self.replies.retain(|Reply { request, sampler: Sampler { written, .. }, .. }| {
            let token = written[written.len() - 1];
            let wanted = request.tokens.send(token).is_ok();
            wanted && token != self.chat.turn_end && written.len() < request.manner.max_tokens
        });
        Ok(())
    }
}

impl Reply {
    fn grow(&mut self, logits: &mut [f32], chat: &Chat) -> Result<(), Error> {
        let urge = match &self.request.manner.urge_to_end {
            Some(urge) => urge(&chat.decode(&self.sampler.written)?),
            None => 0.0,
        };
        let drawn = self.sampler.draw(logits, &chat.kinds, urge);
        drawn.map(drop).ok_or_else(|| Error::compute("its outputs are not numbers"))
    }
}
