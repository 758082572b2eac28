//! Sweeps: their numbers, and their results after kills, changes, failures and sharding.

use crate::fixture;
use crate::program::Folder;
use fieldlaw::files::Output;
use fieldlaw::fit::{Fit, Options, Progress, identify};
use fieldlaw::loss::Data;
use fieldlaw::study::sweep::{Results, Store, Sweep};
use fieldlaw::study::{LawFile, States, write_case};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Child, Stdio};

const SETTINGS: &str = r#"training = "exact/case.toml"
validation = "exact/case.toml"
true_law = "neo-hooke"
noise_levels = [0, 0.5]
pixel_size = 0.1
seeds = 3
laws = ["neo-hooke"]
losses = ["plain", "likelihood"]
"#;

const SWEEP: &str = "sweep sweep.toml";

/// Writes [`SETTINGS`] with these lines in place of those that have the same key.
fn configure(folder: &Folder, changes: &str) {
    let key = |line: &str| line.split(' ').next().map(str::to_owned);
    let kept = SETTINGS.lines().filter(|line| changes.lines().all(|new| key(new) != key(line)));
    folder.write("sweep.toml", kept.chain([changes]).collect::<Vec<_>>().join("\n"));
}

fn strip(changes: &str) -> Folder {
    let folder = Folder::new().with_strip("exact", "");
    configure(&folder, changes);
    folder
}

/// The tables, the figures and the report.
fn results(folder: &Folder, out: &str) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = folder.files(out);
    files.retain(|path, _| !path.starts_with("runs"));
    assert!(files.len() > 4, "{:?}", files.keys());
    files
}

fn column(folder: &Folder, file: &str, name: &str) -> Vec<String> {
    let mut table = csv::Reader::from_path(folder.path(file)).unwrap();
    let index = table.headers().unwrap().iter().position(|header| header == name).unwrap();
    table.records().map(|record| record.unwrap()[index].into()).collect()
}

fn numbers(folder: &Folder, file: &str, name: &str) -> Vec<f64> {
    column(folder, file, name).iter().map(|cell| cell.parse().unwrap_or(f64::NAN)).collect()
}

fn start(folder: &Folder, options: &str) -> Child {
    let mut command = folder.command(&format!("{SWEEP} --threads 1 {options}"));
    command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

/// Starts the sweep, calls `meanwhile` once it has saved a run, and kills it.
fn interrupt(folder: &Folder, meanwhile: impl FnOnce()) {
    let mut process = start(folder, "--out out");
    while folder.files("out/runs").is_empty() && process.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    meanwhile();
    process.kill().unwrap();
    assert!(!process.wait().unwrap().success());
}

#[test]
fn the_table_holds_the_medians_of_fits_that_can_be_repeated_alone() {
    let folder = strip("");
    let printed = folder.succeed(&format!("{SWEEP} --out out")).results;
    let runs = numbers(&folder, "out/runs.csv", "energy_error");
    let median = |seeds: &[f64]| seeds[0].clamp(seeds[1].min(seeds[2]), seeds[1].max(seeds[2]));
    let medians: Vec<f64> = runs.chunks(3).map(median).collect();
    assert_eq!(numbers(&folder, "out/table.csv", "energy_error"), medians);
    let improvements = numbers(&folder, "out/table.csv", "improvement");
    assert!(improvements[..3].iter().all(|value| value.is_nan()));
    assert_eq!(improvements[3], 1.0 - medians[3] / medians[1]);
    assert!(improvements[3] > 0.5 && medians[0].max(medians[2]) < 1e-6, "{printed}");

    // One noisy case, written out, gives both losses' results for that level and seed.
    let sweep = Sweep::load(&folder.path("sweep.toml")).unwrap();
    let mut output = Output::open(&folder.path("noisy")).unwrap();
    write_case(&sweep.data(&sweep.runs()[5]).experiments[0], &mut output).unwrap();
    output.commit().unwrap();
    let states = States::read(&folder.path("exact/states.csv"), true).unwrap();
    for (loss, run) in [("plain", 5), ("likelihood", 11)] {
        let options = format!("--law neo-hooke --loss {loss} --seed 2");
        folder.succeed(&format!("fit noisy/case.toml {options} --out alone"));
        let law = LawFile::read(&folder.path("alone/law.json")).unwrap();
        let alone = states.score(&law.law, law.kinematics).unwrap().energy_error.unwrap();
        assert!((alone / runs[run] - 1.0).abs() < 1e-6, "{loss}: {alone} and {}", runs[run]);
    }
}

#[test]
fn the_bound_on_the_plate_is_that_of_an_independent_solver() {
    let folder = Folder::new();
    let [training, validation] = ["plate/exact.toml", "vee/case.toml"].map(fixture);
    let paths = format!("training = {training:?}\nvalidation = {validation:?}");
    configure(&folder, &format!("{paths}\nnoise_levels = [0.5]\nseeds = 1\nlosses = ['plain']"));
    assert!(!folder.succeed(&format!("{SWEEP} --out out")).results.contains("Warning"));
    let truth = std::fs::read(fixture("plate/truth.json")).unwrap();
    let truth: serde_json::Value = serde_json::from_slice(&truth).unwrap();
    let bound = numbers(&folder, "out/table.csv", "bound")[0];
    assert!((bound / truth["bound"]["energy_error"].as_f64().unwrap() - 1.0).abs() < 1e-3);

    for (name, runs) in [("paper-sweep", 11 * 4 * 5 + 3), ("plate", 3)] {
        let sweep = Sweep::load(&fixture(&format!("../scripts/{name}.toml"))).unwrap();
        assert_eq!(sweep.runs().len(), runs);
    }
}

#[test]
fn a_killed_sweep_resumes_to_the_same_results_at_any_thread_count() {
    let folder = strip("seeds = 10");
    interrupt(&folder, || ());
    let saved = folder.files("out/runs").len();
    let messages = folder.succeed(&format!("{SWEEP} --out out --threads 1")).messages;
    assert!(saved < 41 && messages.contains(&format!("reusing {saved} of 41")), "{messages}");
    folder.succeed(&format!("{SWEEP} --out whole --threads 3"));
    assert!(folder.files("out") == folder.files("whole"));

    let damaged = format!("out/{}", column(&folder, "out/runs.csv", "file")[0]);
    folder.write(&damaged, &folder.read(&damaged)[..100]);
    assert!(folder.succeed(&format!("{SWEEP} --out out")).messages.contains("reusing 40 of"));
    assert!(folder.files("out") == folder.files("whole"));
}

#[test]
fn only_runs_that_still_hold_are_reused() {
    let folder = strip("");
    let reused = |changes: &str| {
        configure(&folder, changes);
        let messages = folder.succeed(&format!("{SWEEP} --out out")).messages;
        let count = messages.strip_prefix("reusing ").and_then(|rest| rest.split(' ').next());
        count.map_or(0, |count| count.parse().unwrap())
    };
    for (changes, count) in [
        ("", 0),
        ("# a remark", 13),
        ("seeds = [3, 0, 1, 2]", 13),
        ("losses = ['likelihood', { name = 'plain', reaction_weight = [1, 2] }]", 13),
        ("laws = [{ name = 'neo-hooke', parameters.lambda = 60 }]", 1),
        ("noise_levels = [0.25]\npixel_size = 0.2", 7),
        ("pixel_size = 0.2", 6),
        ("noise.force = 1", 0),
        ("noise.correlation_length = 3", 0),
        ("estimate_noise = true", 0),
    ] {
        assert_eq!(reused(changes), count, "{changes}");
    }
    for input in ["exact/forces.csv", "exact/frames/step-2.csv", "exact/states.csv"] {
        folder.write(input, folder.read(input) + "\n");
        assert_eq!(reused("noise_levels = [0.1]"), 0, "{input}");
    }
    folder.succeed(&format!("{SWEEP} --out fresh"));
    assert!(results(&folder, "out") == results(&folder, "fresh"));
}

#[test]
fn failed_runs_are_recorded_and_stop_no_others() {
    let broken = "{ name = 'neo-hooke', parameters.'<b>' = 1 }";
    let folder = strip(&format!("laws = [{broken}, 'neo-hooke']\nlosses = ['plain']\nseeds = 1"));
    let printed = folder.succeed(&format!("{SWEEP} --out out")).results;
    let statuses = column(&folder, "out/runs.csv", "status");
    assert_eq!(statuses, ["failed", "failed", "converged", "converged"]);
    assert!(column(&folder, "out/runs.csv", "message")[0].contains("<b>"));
    assert!(printed.contains("0/1") && printed.contains("Warning: Left out"), "{printed}");
    assert!(folder.read("out/report.html").contains("&lt;b&gt;"));
    assert!(
        folder.succeed(&format!("{SWEEP} --out out --retry")).messages.contains("reusing 3 of 5")
    );
    configure(&folder, &format!("laws = [{broken}]"));
    assert_eq!(folder.run(&format!("{SWEEP} --out out")).status, 3);
}

#[test]
fn a_panic_or_an_unconverged_fit_counts_in_no_median() {
    fn unreliable(data: Data, options: &Options, _: Progress) -> fieldlaw::Result<Fit> {
        assert!(options.seed != 1, "a fault");
        Ok(Fit { converged: options.seed == 0, ..identify(data, options, &|_| ())? })
    }
    let folder = strip("noise_levels = [0.5]\nlosses = ['likelihood']");
    let sweep = Sweep::load(&folder.path("sweep.toml")).unwrap();
    let (runs, store) = (sweep.runs(), Store::create(&folder.path("out"), None).unwrap());
    sweep.execute(&runs, &store, unreliable, &|_| Ok(())).unwrap();
    let Results { rows, failures, .. } = Results::gather(&sweep, &runs, &store).unwrap();
    assert!(failures.len() == 2 && failures[0].ends_with("seed 1: internal error: a fault"));
    assert_eq!(rows[0].median.energy_error, store.find(&runs[0]).unwrap().score.energy_error);
    assert!(store.find(&runs[2]).unwrap().law.is_some());
}

#[test]
fn shards_merge_to_the_results_of_one_process() {
    let folder = strip("");
    folder.succeed(&format!("{SWEEP} --out single"));
    let shards =
        [1, 2, 3].map(|number| start(&folder, &format!("--shard {number}/3 --out shared")));
    assert!(shards.into_iter().all(|mut shard| shard.wait().unwrap().success()));
    folder.succeed(&format!("{SWEEP} --merge --out shared"));
    assert!(results(&folder, "shared") == results(&folder, "single"));

    let merge = format!("{SWEEP} --merge a b c --out merged");
    folder.refuse(&merge, "no shard has written");
    folder.succeed(&format!("{SWEEP} --shard 1/3 --out a"));
    folder.succeed(&format!("{SWEEP} --shard 3/3 --out c"));
    folder.refuse(&merge, "4 of 13 runs are missing; run shard 2/3 with");
    assert!(!folder.path("merged/table.csv").exists());
    folder.succeed(&format!("{SWEEP} --shard 2/3 --out b"));
    folder.succeed(&merge);
    assert!(results(&folder, "merged") == results(&folder, "single"));
}

#[test]
fn a_second_run_is_kept_out_of_a_busy_folder() {
    let folder = strip("seeds = 5000");
    interrupt(&folder, || {
        for command in [SWEEP, "fit exact/case.toml --law neo-hooke"] {
            folder.refuse(&format!("{command} --out out"), "another run is writing here");
        }
    });
    configure(&folder, "");
    assert!(folder.succeed(&format!("{SWEEP} --out out")).messages.contains("reusing"));
}

#[test]
fn each_experiment_gets_its_own_noise_of_the_stated_level() {
    let folder = strip("noise_levels = [0.5]\nnoise.static_frames = 'rest-*.csv'");
    folder.write("exact/case.toml", folder.read("exact/case.toml").repeat(2));
    let mut random = crate::random::generator(0, 0);
    let mut noise = || 3.0 * crate::random::normal(&mut random);
    let mesh = fieldlaw::mesh::read(&folder.path("strip.msh")).unwrap();
    for frame in 0..40 {
        let rows = mesh.nodes.iter().map(|x| vec![x[0], x[1], noise(), noise()]);
        folder.write(
            &format!("rest-{frame}.csv"),
            fieldlaw::files::csv(&["x", "y", "ux", "uy"], rows),
        );
    }
    let sweep = Sweep::load(&folder.path("sweep.toml")).unwrap();
    let data = sweep.data(&sweep.runs()[0]);
    let values = |measurement: &fieldlaw::dic::Measurement| -> Vec<f64> {
        measurement.frames.iter().flat_map(|frame| frame.displacements.concat()).collect()
    };
    let rms = |values: &[f64]| {
        (1.5 * values.iter().map(|v| v * v).sum::<f64>() / values.len() as f64).sqrt()
    };
    let [first, second] = [0, 1].map(|k| values(&data.experiments[k].measurement));
    let gaps: Vec<f64> = first.iter().zip(second).map(|(a, b)| a - b).collect();
    assert!((rms(&gaps) / (0.05 * 2f64.sqrt()) - 1.0).abs() < 0.25, "{}", rms(&gaps));
    let at_rest = rms(&values(data.experiments[0].noise.static_frames.as_ref().unwrap()));
    assert!((at_rest / 0.05 - 1.0).abs() < 0.05, "{at_rest}");
}

#[test]
fn bad_sweeps_are_refused_before_any_run() {
    let folder = strip("").with_strip("noisy", "--noise 0.05");
    let many = format!("{:?}", Vec::from_iter(1..100));
    for (changes, cause) in [
        ("seed = 2", "did you mean `seeds`?"),
        ("losses = ['plan']", "did you mean `plain`?"),
        ("losses = [{ name = 'filtered', alpa = 2 }]", "did you mean `alpha`?"),
        ("losses = [{ name = 'filtered', alpha = [1, -1] }]", "`alpha` is -1"),
        ("losses = [{ alpha = 2 }]", "a table with a `name`"),
        (
            &format!("losses = [{{ name = 'plain', alpha = {many}, draws = {many} }}]"),
            "combinations",
        ),
        ("laws = ['neohooke']", "did you mean `neo-hooke`?"),
        ("laws = []", "no `laws`"),
        ("true_law = 'pann'", "must name a formula"),
        ("seeds = 1_000_000_000_000", "more than the limit"),
        ("seeds = 90_000", "more than the limit"),
        ("noise_levels = [nan]", "a noise level is NaN"),
        ("pixel_size = 0", "`pixel_size` is 0"),
        ("noise.displacement = 1", "give `noise_levels`"),
        ("training = 'noisy/case.toml'", "is noisy already"),
        ("states = 'exact/forces.csv'", "F11"),
    ] {
        configure(&folder, changes);
        folder.refuse(&format!("{SWEEP} --out out"), cause);
    }
    folder.refuse(&format!("{SWEEP} --out out --shard 0/3"), "from 1 to N");
    assert!(!folder.path("out").exists());
}

#[cfg(unix)]
#[test]
fn the_slurm_script_passes_options_on() {
    let command = |task: &str, arguments: &str| {
        let mut shell = std::process::Command::new("sh");
        shell.arg(fixture("../scripts/sweep.sbatch")).args(["s.toml", "out"]);
        shell.args(arguments.split_whitespace()).env("FIELDLAW", "echo");
        let output =
            shell.env("SLURM_ARRAY_TASK_ID", task).env("SLURM_CPUS_PER_TASK", "4").output();
        String::from_utf8(output.unwrap().stdout).unwrap().replace("sweep s.toml --out out ", "")
    };
    for (task, arguments, expected) in [
        ("2", "8", "--threads 4 --shard=2/8\n"),
        ("2", "8 --device cuda --retry", "--threads 4 --device cuda --retry --shard=2/8\n"),
        ("2", "8 --threads 1", "--threads 1 --shard=2/8\n"),
        ("2", "--device cuda", ""),
        ("", "8 --device cuda", "--threads 4 --device cuda --merge\n"),
        ("", "--device cuda", "--threads 4 --device cuda --merge\n"),
        ("", "--merge a b", "--threads 4 --merge a b\n"),
    ] {
        assert_eq!(command(task, arguments), expected);
    }
}
