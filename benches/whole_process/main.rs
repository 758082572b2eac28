//! Times whole `fieldlaw` processes, reports included, and holds them to their targets.
//!
//! `cargo bench --bench whole_process -- [SECTION...]` runs `plate`, `commands`, `nodes`, `frames`,
//! `study` or `public`, by default all. `FIELDLAW_BASELINE` may hold a command that trains the
//! reference PANN for 10,000 epochs and prints JSON with its `seconds`; the plate is then timed
//! beside it. `public` needs `FIELDLAW_SHARED`, as the acceptance tests do.

mod cases;
mod public;

use fieldlaw::physics::Kinematics;
use fieldlaw::study::{LawFile, States};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Instant;

/// Set in a child process, which is then the program itself and reports its peak memory.
const CHILD: &str = "FIELDLAW_BENCH_CHILD";

/// As in the program itself.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// No limit on seconds or megabytes.
const OPEN: (f64, f64) = (f64::INFINITY, f64::INFINITY);

struct Bench {
    folder: PathBuf,
    missed: Vec<String>,
}

fn source(name: &str) -> String {
    format!("{}/{name}", env!("CARGO_MANIFEST_DIR"))
}

impl Bench {
    /// The least seconds of `repeats` runs and the peak megabytes, which only Linux tells.
    fn time(&self, arguments: &[&str], repeats: usize) -> (f64, f64) {
        let run = |_| {
            let start = Instant::now();
            let mut command = Command::new(std::env::current_exe().unwrap());
            let output =
                command.args(arguments).current_dir(&self.folder).env(CHILD, "1").output().unwrap();
            let (seconds, messages) =
                (start.elapsed().as_secs_f64(), String::from_utf8_lossy(&output.stderr));
            // A training that is cut short to time its epochs need not converge.
            let is_cut = output.status.code() == Some(3) && arguments.contains(&"--epochs");
            assert!(output.status.success() || is_cut, "{arguments:?}: {messages}");
            let peak = messages.lines().find_map(|line| {
                line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse().ok()
            });
            (seconds, peak.unwrap_or(f64::NAN) / 1024.0)
        };
        (0..repeats).map(run).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
    }

    /// Times a command, prints a row, and notes a miss of `limits` in s and MB.
    fn row(&mut self, label: &str, arguments: &[&str], repeats: usize, limits: (f64, f64)) {
        let (seconds, megabytes) = self.time(arguments, repeats);
        println!("| {label} | | {seconds:.3} s | | {megabytes:.0} MB | |");
        self.hold(label, (seconds, megabytes), limits);
    }

    fn hold(&mut self, label: &str, found: (f64, f64), limits: (f64, f64)) {
        if found.0 > limits.0 || found.1 > limits.1 {
            self.missed.push(format!("{label}: over {:.3} s or {} MB", limits.0, limits.1));
        }
    }

    /// Fits a case of the plate's material, prints a row, and notes a miss of `limits` in s and MB.
    fn fit(
        &mut self,
        label: &str,
        case: &str,
        options: &str,
        repeats: usize,
        limits: (f64, f64),
    ) -> f64 {
        let arguments: Vec<&str> =
            ["fit", case, "--out", "fit"].into_iter().chain(options.split(' ')).collect();
        let run = |_| {
            let (seconds, megabytes) = self.time(&arguments, 1);
            // All that follows the writing of the result is the report and the field files.
            let written =
                std::fs::metadata(self.folder.join("fit/result.json")).unwrap().modified();
            (seconds, megabytes, written.unwrap().elapsed().unwrap().as_secs_f64())
        };
        let (seconds, megabytes, report) =
            (0..repeats).map(run).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        let law = LawFile::read(&self.folder.join("fit/law.json")).unwrap().law;
        let states = States::read(Path::new(&source("fixtures/vee/states.csv")), true).unwrap();
        let error = states
            .score(&law, Kinematics::PlaneStress)
            .ok()
            .and_then(|score| score.energy_error)
            .unwrap_or(f64::NAN);
        println!(
            "| {label} | `{options}` | {seconds:.2} s | {report:.2} s | {megabytes:.0} MB | {:.4}% |",
            100.0 * error
        );
        self.hold(&format!("{label}, {options}"), (seconds, megabytes), limits);
        let allowed = f64::max(0.1 * (seconds - report), 0.1);
        self.hold(&format!("{label}, {options}, report"), (report, 0.0), (allowed, OPEN.1));
        seconds
    }

    fn plate(&mut self) {
        let baseline = std::env::var("FIELDLAW_BASELINE").ok().map(|command| {
            let mut words = command.split(' ');
            let output = Command::new(words.next().unwrap()).args(words).output().unwrap();
            serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["seconds"]
                .as_f64()
                .unwrap()
        });
        baseline.inspect(|seconds| println!("| baseline | | {seconds:.1} s | | | |"));
        for (law, factor) in [("neo-hooke", 400.0), ("pann", 100.0), ("pann-paper", 100.0)] {
            let limit = baseline.map_or(f64::INFINITY, |seconds| seconds / factor);
            let seconds = self.fit(
                "plate",
                &source("fixtures/plate/case.toml"),
                &format!("--law {law}"),
                5,
                (limit, 300.0),
            );
            baseline.inspect(|baseline| {
                println!("| | | {:.0} times the baseline's speed | | | |", baseline / seconds)
            });
        }
        let case = source("fixtures/plate/case.toml");
        let adam = |epochs: &str| {
            let options = "--out fit --law pann-paper --loss plain --optimiser adam --epochs";
            let arguments = ["fit", &case].into_iter().chain(options.split(' ')).chain([epochs]);
            self.time(&arguments.collect::<Vec<_>>(), 3).0
        };
        let epoch = (adam("1100") - adam("100")) / 1000.0;
        println!("| An exact Adam epoch | | {:.2} ms | | | |", 1e3 * epoch);
        let limit = baseline.map_or(OPEN.0, |seconds| seconds / 10_000.0 / 3.0);
        self.hold("An exact Adam epoch", (epoch, 0.0), (limit, OPEN.1));
    }

    /// The paper's sweep from its start. Its results stay in the folder `study`.
    fn study(&mut self) {
        _ = std::fs::remove_dir_all(self.folder.join("study"));
        let arguments = ["sweep", &source("scripts/paper-sweep.toml"), "--out", "study"];
        self.row("The paper's sweep", &arguments, 1, (600.0, OPEN.1));
    }

    fn commands(&mut self) {
        let plate = source("fixtures/plate/case.toml");
        // `holzapfel` has no stiffness at rest, and does not converge on this material.
        for law in fieldlaw::fit::law_names().into_iter().filter(|law| *law != "holzapfel") {
            self.fit("plate", &plate, &format!("--law {law}"), 1, OPEN);
        }
        for loss in ["plain", "filtered", "covariance", "corrected"] {
            self.fit("plate", &plate, &format!("--law pann-paper --loss {loss}"), 1, OPEN);
        }
        self.fit("plate", &plate, "--law pann --threads 1", 1, OPEN);
        let [vee, states, mesh, brain] = [
            "fixtures/vee/case.toml",
            "fixtures/vee/states.csv",
            "meshes/plate.msh",
            "fixtures/brain/cortex/case.toml",
        ]
        .map(source);
        let load = "--law fit/law.json --thickness 10 --fix bottom --force top:y=2000 --fix top:x --out simulated".split(' ');
        let commands = [
            vec!["inspect", &plate],
            vec!["eval", "fit/law.json", &states],
            vec!["validate", "fit/law.json", &vee, "--out", "validated"],
            ["simulate", &mesh].into_iter().chain(load).collect(),
            vec!["export", "fit/law.json", "--to", "uhyper", "--out", "exported"],
        ];
        for arguments in commands {
            self.row(&format!("`{}`", arguments[0]), &arguments, 3, OPEN);
        }
        for law in ["auto", "cann"] {
            let arguments = ["fit", &brain, "--law", law, "--out", "brain"];
            self.row(&format!("Brain cortex, `{law}`"), &arguments, 3, (0.2, OPEN.1));
        }
    }

    fn nodes(&mut self) {
        for nodes in [1_000, 10_000, 100_000] {
            let (case, label) = (cases::nodal(&self.folder, nodes), format!("{nodes} nodes x 10"));
            self.fit(&label, &case, "--law neo-hooke", 1, (120.0, 4096.0));
            self.fit(&label, &case, "--law pann", 1, (240.0, 4096.0));
            if nodes == 10_000 {
                self.fit(&label, &case, "--law pann --threads 1", 1, (OPEN.0, 4096.0));
                self.readers(&case);
            }
        }
    }

    /// Each kind of file of a large `case`, read alone.
    fn readers(&mut self, case: &str) {
        let [mesh, table] =
            ["specimen.msh", "frames/step-10.csv"].map(|n| case.replace("case.toml", n));
        for file in [case, &mesh, &table, "fit/fields/mesh-1-0010.vtu"] {
            self.row(&format!("`inspect {file}`"), &["inspect", file], 3, OPEN);
        }
    }

    fn frames(&mut self) {
        for frames in [10, 50, 200] {
            let case = cases::scattered(&self.folder, frames);
            self.fit(
                &format!("50000 points x {frames}"),
                &case,
                "--law neo-hooke",
                1,
                (120.0, 4096.0),
            );
        }
    }
}

fn main() -> ExitCode {
    if std::env::var_os(CHILD).is_some() {
        let status = fieldlaw::cli::main();
        eprintln!("{}", std::fs::read_to_string("/proc/self/status").unwrap_or_default());
        return status;
    }
    let mut bench = Bench {
        folder: Path::new(env!("CARGO_TARGET_TMPDIR")).join("whole-process"),
        missed: Vec::new(),
    };
    std::fs::create_dir_all(&bench.folder).unwrap();
    let chosen: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let sections = [
        ("plate", Bench::plate as fn(&mut Bench)),
        ("commands", Bench::commands),
        ("nodes", Bench::nodes),
        ("frames", Bench::frames),
        ("study", Bench::study),
        ("public", Bench::public),
    ];
    println!(
        "| Case | Options | Time | Of it, the report | Memory | Energy error |\n|---|---|---|---|---|---|"
    );
    for (_, section) in
        sections.iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|c| c == name))
    {
        section(&mut bench);
    }
    bench.missed.iter().for_each(|miss| println!("missed: {miss}"));
    ExitCode::from(u8::from(!bench.missed.is_empty()))
}
