//! Tools that are off until the user allows them.

use serde_json::json;

use super::Rig;
use crate::support::mock_api::Reply;

#[test]
#[ignore = "needs Claude Code"]
fn a_denial_names_the_flag_and_the_flag_works() {
    let rig = Rig::new(|request| {
        let output = request.line("Write to: ").unwrap();
        let script = format!("perl -e 'print q({})' > {output}", super::work(request));
        match request.tool_results().len() {
            0 => Reply::tools([("Bash", json!({"command": script}))]),
            _ => Reply::text("Done."),
        }
    });
    rig.generate("1", "--retries 0").exits(1).says("--allowed-tools Bash");
    rig.generate("1", "--retries 0 --allowed-tools Bash(git:*)").exits(1).says("Bash was denied");
    rig.generate("1", "--retries 0 --allowed-tools Bash").exits(0);
}
