use serde_json::Value;

/// How a command ended, and what it printed.
#[derive(Debug)]
pub struct Outcome {
    /// `None` if a signal killed it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stderr:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in stderr:\n{}", self.stderr);
        self
    }

    /// The `--json` events of one kind.
    pub fn events(&self, kind: &str) -> Vec<Value> {
        let all = self.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        all.filter(|event| event["event"] == kind).collect()
    }

    /// One field of each event of a kind, as a JSON array.
    pub fn each(&self, kind: &str, field: &str) -> Value {
        self.events(kind).iter().map(|event| event[field].clone()).collect()
    }

    /// Some fields of the last line, which must be the summary, as a JSON array.
    #[track_caller]
    pub fn summary(&self, fields: &[&str]) -> Value {
        let last: Value = serde_json::from_str(self.stdout.lines().last().unwrap()).unwrap();
        assert_eq!(last["event"], "summary");
        fields.iter().map(|field| last[field].clone()).collect()
    }
}
