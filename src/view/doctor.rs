//! What this machine can run: a line for each agent and model, with remedies beneath.

use console::style;

use crate::job::{Diagnosis, EmbeddedModel, Readiness};
use crate::types::one_line;

const WIDTH: usize = 80;
const INDENT: &str = "             ";

/// The lines of a diagnosis.
pub fn doctor_lines(diagnosis: &Diagnosis) -> Vec<String> {
    let mut lines = vec![style("Agents").bold().to_string()];
    lines.extend(diagnosis.agents.iter().flat_map(agent_lines));
    lines.extend([String::new(), style("Embedded models").bold().to_string()]);
    lines.extend(diagnosis.models.iter().flat_map(model_lines));
    if diagnosis.models.is_empty() {
        lines.push("- none in this build: build with the `local` feature".to_owned());
    }
    let verdict = match diagnosis.default_agent {
        Some(name) if diagnosis.is_well() => format!("A run with no --agent uses {name}."),
        Some(name) => format!("A run with no --agent uses {name}, which is not ready."),
        None => "There is no default agent: install one, or give --agent.".to_owned(),
    };
    lines.extend([String::new(), verdict]);
    lines
}

fn agent_lines(Readiness { name, ready, path, version, payer, gaps }: &Readiness) -> Vec<String> {
    let mark = match (ready, path) {
        (true, _) => style("✓").green(),
        (false, Some(_)) => style("✗").red(),
        (false, None) => style("-").dim(),
    };
    let program = [version, path].into_iter().flatten().cloned().collect::<Vec<_>>().join(" · ");
    let payer = payer.iter().map(|payer| format!("billed to {payer}"));
    let facts = [program].into_iter().chain(payer).chain(gaps.iter().cloned());
    let mut lines: Vec<_> = facts.filter(|it| !it.is_empty()).flat_map(|it| wrap(&it)).collect();
    if let Some(first) = lines.first_mut() {
        *first = format!("{mark} {name:<11}{}", first.trim_start());
    }
    lines
}

fn model_lines(&EmbeddedModel { name, used_by, cached }: &EmbeddedModel) -> [String; 2] {
    let (mark, state) = match cached {
        true => (style("✓").green(), format!("cached, for {used_by}")),
        false => (style("-").dim(), format!("not cached: the first {used_by} downloads it")),
    };
    [format!("{mark} {name}"), format!("{INDENT}{state}")]
}

/// A path or a package's name is never split, so that it can be copied.
fn wrap(text: &str) -> Vec<String> {
    let options = textwrap::Options::new(WIDTH - INDENT.len())
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(&one_line(text), options).iter().map(|line| format!("{INDENT}{line}")).collect()
}
