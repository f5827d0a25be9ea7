//! SIGKILL at random instants, over agents that fail, hang and flood.
//!
//! `INFINITE_SOAK_KILLS` sets how many kills, and `INFINITE_SOAK_SEED` which.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rustix::process::Signal;
use walkdir::WalkDir;

use crate::support::{Project, Running, notes, until};

const COUNT: u64 = 25;
const CHECK: &str = "sleep 0.005; ! grep -q flawed \"$INFINITE_OUTPUT\"";

/// Takes its fate from the line of `fates` that has its call's number. It writes in two steps, and
/// notes in `log/paid` each cost that it reports and in `log/made` each candidate that it completes.
const AGENT: &str = r#"
    fate=$(sed -n "$(calls)p" fates)
    costs 0.01; echo >>log/paid
    id=$(words | head -1 | tr -d ' ')
    { echo $id; words; } >"$INFINITE_OUTPUT"
    case $fate in
        fail) exit 1 ;;
        crash) kill -9 $$ ;;
        hang) hang ;;
        flood) yes | head -c 3000000 ;;
        flawed) echo flawed >>"$INFINITE_OUTPUT" ;;
    esac
    echo end >>"$INFINITE_OUTPUT"; echo $id >>log/made"#;

#[derive(Debug, Default)]
struct Totals {
    kills: u64,
    runs: u64,
    calls: usize,
    completed: usize,
    /// Completed candidates that are kept under `rejected/`, because their run died before it heard of them.
    unheard: usize,
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[test]
fn random_kills_lose_nothing_repeat_nothing_and_leave_nothing_running() {
    let mut rng = StdRng::seed_from_u64(setting("INFINITE_SOAK_SEED", 1));
    let mut totals = Totals::default();
    while totals.kills < setting("INFINITE_SOAK_KILLS", 40) {
        one_run(&mut rng, &mut totals);
    }
    tracing_subscriber::fmt().with_test_writer().without_time().try_init().unwrap();
    tracing::info!("{totals:?}");
}

fn one_run(rng: &mut StdRng, totals: &mut Totals) {
    let project = Project::new();
    let fates = ["fail", "crash", "hang", "flood", "flawed"];
    project.write(
        "fates",
        (0..5000)
            .map(|_| format!("{}\n", fates.get(rng.random_range(0..20)).unwrap_or(&"fine")))
            .collect::<String>(),
    );
    let checked = rng.random_bool(0.5);
    let mut published = BTreeMap::new();
    let mut longest_life = 150;
    let summary = loop {
        let is_recorded = project.run(&["status", "out", "--json"]).stdout.contains("generate");
        let mut command = if is_recorded {
            project.command(&["resume", "out", "--json"])
        } else {
            let mut command = project.generating(&COUNT.to_string(), AGENT, "--timeout 1s");
            command.args(checked.then_some(["--check", CHECK]).into_iter().flatten());
            command
        };
        let calls_before = project.calls().len();
        let run = Running::start(&mut command);
        // The sleep is the experiment. It grows, so that a slow machine gets through too.
        std::thread::sleep(Duration::from_micros(rng.random_range(0..longest_life * 1000)));
        longest_life += 10;
        if rng.random_bool(0.5) {
            run.signal(Signal::KILL)
        } else {
            run.signal_group(Signal::KILL)
        }
        let outcome = run.wait();
        until("nothing is left running", || !anything_runs_in(&project));

        let remade = project.calls().split_off(calls_before).into_iter();
        let remade = remade.filter(|call| {
            published.contains_key(&format!("note_{}.txt", call.split_once('.').unwrap().0))
        });
        assert_eq!(remade.collect::<Vec<_>>(), [""; 0], "a published variant was made again");
        audit_folder(&project, &mut published, checked && outcome.code.is_none());
        match outcome.code {
            None => totals.kills += 1,
            Some(0) => break outcome.summary(&["published", "cost_usd"]),
            // A number ran out of retries, which the next resume renews.
            Some(_) => assert_eq!(outcome.exits(1).summary(&["error"])[0], serde_json::Value::Null),
        }
    };
    assert_eq!((project.variants(), summary[0].as_u64()), (notes(1..=COUNT), Some(COUNT)));
    assert!(!checked || published.values().all(|text| !text.contains("flawed")));
    let paid = project.read("log/paid").lines().count() as f64 / 100.0;
    assert!(summary[1].as_f64().unwrap() >= paid, "${paid} was spent, and less was counted");
    audit_paid_work(&project, totals);
    totals.runs += 1;
    totals.calls += project.calls().len();
}

/// Every file is whole, and none that was published has changed or gone.
fn audit_folder(
    project: &Project,
    published: &mut BTreeMap<String, String>,
    one_may_be_on_trial: bool,
) {
    let now: BTreeMap<_, _> = project
        .variants()
        .into_iter()
        .map(|name| (name.clone(), project.read(&format!("out/{name}"))))
        .collect();
    assert!(now.values().all(|text| text.ends_with("end\n")), "half a variant was published");
    assert!(
        published.iter().all(|(name, text)| now.get(name) == Some(text)),
        "a published variant changed"
    );
    assert_eq!(
        now.values().collect::<HashSet<_>>().len(),
        now.len(),
        "a candidate was published twice"
    );
    let on_trial = if one_may_be_on_trial { names_on_trial(project) } else { Vec::new() };
    published.extend(now.into_iter().filter(|(name, _)| !on_trial.contains(name)));
}

fn names_on_trial(project: &Project) -> Vec<String> {
    let query = || {
        let db = rusqlite::Connection::open(project.path("out/.infinite/state.db"))?;
        let mut query =
            db.prepare("SELECT assignment ->> 'name' FROM assignments WHERE stage LIKE '%trial%'")?;
        query.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()
    };
    query().unwrap_or_default()
}

/// Every candidate that an agent completed is published, or kept in the state folder.
fn audit_paid_work(project: &Project, totals: &mut Totals) {
    let files =
        WalkDir::new(project.path("out")).into_iter().map(|entry| entry.unwrap().into_path());
    let notes = files.filter(|path| {
        path.is_file() && path.file_name().unwrap().to_string_lossy().starts_with("note_")
    });
    let places: BTreeMap<_, _> = notes
        .map(|path| (fs::read_to_string(&path).unwrap().lines().next().map(str::to_owned), path))
        .collect();
    for id in project.read("log/made").lines() {
        let place = places.get(&Some(id.to_owned())).expect("a completed candidate is gone");
        totals.completed += 1;
        totals.unheard += usize::from(place.to_string_lossy().contains("unfinished-"));
    }
}

/// Whether any process has the project as its working directory, as every agent and keeper does.
fn anything_runs_in(project: &Project) -> bool {
    let (home, processes) =
        (project.path("").canonicalize().unwrap(), fs::read_dir("/proc").unwrap().flatten());
    processes
        .into_iter()
        .any(|process| fs::read_link(process.path().join("cwd")).is_ok_and(|cwd| cwd == home))
}
