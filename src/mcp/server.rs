//! The tools, and the protocol on stdio.

use std::io;
use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::schemars::JsonSchema;
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::arguments::{Folder, NewRun, OldRun, OneVariant};
use super::errand::Wish;
use super::launcher::Launcher;
use super::{Terms, fence};
use crate::types::first_bytes;
use crate::{job, view};

/// An answer goes into a model's context.
const MAX_ANSWER_BYTES: usize = 40_000;
const RUNS_SHOWN: usize = 5;

/// Text for the client's model, whichever way it went.
type Answer = Result<String, String>;

struct Server {
    instructions: String,
    launcher: Arc<Launcher>,
    tools: Vec<Offer>,
}

struct Offer {
    tool: Tool,
    call: Arc<Call>,
}

type Call = dyn Fn(&Launcher, Value) -> Answer + Send + Sync;

/// Serves one client, for the current folder, until stdin closes. `command` is the program's own
/// that carries out a [`Task`](super::Task).
pub async fn serve(terms: Terms, command: &'static str) -> io::Result<()> {
    let ceilings = terms.ceilings();
    let instructions = format!(
        "Makes many distinct variants of one Markdown spec, with agents that spend the user's money. \
         Paths are relative to {}, and stay inside it. The user has chosen the agent and the limits, \
         and you can only lower those. One run may use {} and {} variants.",
        std::env::current_dir()?.display(),
        ceilings.cost.map_or("any money".to_owned(), |cost| cost.to_string()),
        ceilings.runs.map_or("any number of".to_owned(), |runs| runs.to_string()),
    );
    let launcher = Arc::new(Launcher::new(terms, command));
    let server = Server { instructions, launcher, tools: tools() };
    let session = server.serve(rmcp::transport::stdio()).await.map_err(io::Error::other)?;
    session.waiting().await.map(drop).map_err(io::Error::other)
}

fn tools() -> Vec<Offer> {
    let reads = || ToolAnnotations::new().read_only(true).open_world(false);
    let acts = || ToolAnnotations::new().read_only(false).destructive(false);
    vec![
        offer(
            "preview",
            "Shows the names, provisional directions, limits and likely cost that `start` would \
             begin with. It calls no agent, spends nothing and writes nothing.",
            reads(),
            |launcher, run: NewRun| launcher.launch(Wish::Preview(run)),
        ),
        offer(
            "start",
            "Starts making variants of a spec, which spends money. It returns once the run has \
             begun; the run goes on in the background, also after this session. A variant can take \
             minutes: use `status` to look in. Nothing in the folder is replaced.",
            acts(),
            |launcher, run: NewRun| launcher.launch(Wish::Start(run)),
        ),
        offer(
            "status",
            "Gives a folder's latest runs as JSON, newest first: state, variants published, cost, \
             why each stopped, and `concerns`, which is empty if all is well. `server_has_left` is \
             what further runs may use.",
            reads(),
            status,
        ),
        offer(
            "show",
            "Gives one variant's history: its path, direction, attempts, rejections, cost and last \
             brief. It also says why a number was given up.",
            reads(),
            |_, one: OneVariant| {
                let history = job::show(&fence::with_variants(&one.out)?, &one.which());
                Ok(view::history_lines(&history.map_err(text)?).join("\n"))
            },
        ),
        offer(
            "report",
            "Measures how distinct the variants in any folder are, and lists duplicates. It is free.",
            reads(),
            |_, Folder { out }| {
                let report = job::report(&fence::with_variants(&out)?, None, None)
                    .map_err(|cause| format!("cannot read {}: {cause}", out.display()))?;
                Ok(view::report_lines(&report).join("\n"))
            },
        ),
        offer(
            "resume",
            "Goes on in the background with a folder's last stopped or interrupted run, which spends \
             money. The run keeps its limits, so one that has reached a limit makes no more.",
            acts(),
            |launcher, run: OldRun| launcher.launch(Wish::Resume(run)),
        ),
        offer(
            "stop",
            "Lets the running agents in a folder finish, and starts no more. `resume` goes on later.",
            acts().idempotent(true).open_world(false),
            |_, Folder { out }| {
                Ok(view::stop_line(job::stop(&fence::with_state(&out)?).map_err(text)?).to_owned())
            },
        ),
    ]
}

fn offer<A: JsonSchema + DeserializeOwned + 'static>(
    name: &'static str,
    description: &'static str,
    hints: ToolAnnotations,
    call: fn(&Launcher, A) -> Answer,
) -> Offer {
    let tool = Tool::new(name, description, JsonObject::new()).with_input_schema::<A>();
    Offer {
        tool: tool.annotate(hints),
        call: Arc::new(move |launcher, arguments| {
            call(launcher, serde_json::from_value(arguments).map_err(text)?)
        }),
    }
}

fn status(launcher: &Launcher, Folder { out }: Folder) -> Answer {
    let mut runs = job::status(&fence::with_state(&out)?).map_err(text)?;
    runs.truncate(RUNS_SHOWN);
    Ok(json!({"runs": runs, "server_has_left": launcher.room()}).to_string())
}

fn text(error: impl ToString) -> String {
    error.to_string()
}

fn content(answer: &str) -> Vec<ContentBlock> {
    let start = first_bytes(answer, MAX_ANSWER_BYTES);
    let rest = if start.len() < answer.len() { "\n(The rest is left out.)" } else { "" };
    vec![ContentBlock::text(format!("{}{rest}", start.trim_end()))]
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("infinite", env!("CARGO_PKG_VERSION")))
            .with_instructions(&self.instructions)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.iter().map(|it| it.tool.clone()).collect()))
    }

    async fn call_tool(
        &self,
        CallToolRequestParams { name, arguments, .. }: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(offer) = self.tools.iter().find(|it| it.tool.name == name) else {
            return Err(ErrorData::invalid_params(format!("there is no tool `{name}`"), None));
        };
        let (call, launcher) = (Arc::clone(&offer.call), Arc::clone(&self.launcher));
        let work = move || call(&launcher, arguments.unwrap_or_default().into());
        Ok(match tokio::task::spawn_blocking(work).await.map_err(text).flatten() {
            Ok(answer) => CallToolResult::success(content(&answer)).into(),
            Err(cause) => CallToolResult::error(content(&cause)).into(),
        })
    }
}
