//! No command replaces a user's file or its own input, and no stale result stays.

use crate::program::Folder;
use std::fs;
use std::path::PathBuf;

const FIT: &str = "fit test/case.toml --law neo-hooke";
const VALIDATE: &str = "validate test/truth.json test/case.toml";
const EXPORT: &str = "export test/truth.json --to uhyper";
const SWEEP: &str = "sweep sweep.toml";
const LOADS: &str = "--fix bottom --fix top:x --force top:y=400";
const SIMULATE: &str = "simulate strip.msh --law test/truth.json --fix bottom --move top:y=4";
const IMPORT: &str = "import euclid law";
const LEDGER: &str = ".fieldlaw-files.json";

/// Each command with some of the files that it writes.
const COMMANDS: [(&str, &[&str]); 7] = [
    (FIT, &["law.json", "result.json", "report.html", "fields/mesh-1-0002.vtu"]),
    (VALIDATE, &["validation.json", "report.html", "fields/points-1.pvd"]),
    (EXPORT, &["material.inp", "uhyper.f", "expected.csv"]),
    (SWEEP, &["report.html", "table.csv", "figures/energy-error.svg"]),
    (SIMULATE, &["case.toml", "forces.csv", "specimen.msh", "frames/step-1.csv", "states.csv"]),
    (IMPORT, &["case.toml", "frames/step-1.csv"]),
    ("example", &["sweep.toml", "plate/case.toml", "vee/frames/step-1.csv"]),
];

fn folder() -> Folder {
    let folder = Folder::new().with_strip("test", "");
    let cases = "training = 'test/case.toml'\nvalidation = 'test/case.toml'\n";
    let runs = "noise_levels = [0.01, 0.02]\nlaws = ['neo-hooke']\nlosses = ['plain']\n";
    folder.write("sweep.toml", format!("{cases}{runs}"));
    let nodes = "x,y,ux,uy,bcx,bcy\n0,0,0,0,1,3\n1,0,0.1,0,2,3\n0,1,0,0,1,0\n";
    plant(&folder, "law/10/output_nodes.csv", nodes);
    plant(&folder, "law/10/output_elements.csv", "node1,node2,node3\n0,1,2\n");
    plant(&folder, "law/10/output_reactions.csv", "forces\n-1\n1\n0\n");
    folder
}

fn plant(folder: &Folder, name: &str, content: &str) {
    fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
    folder.write(name, content);
}

fn names(folder: &Folder, out: &str) -> Vec<PathBuf> {
    folder.files(out).into_keys().collect()
}

/// Makes `out` a folder as release 0.1.0 left it.
fn unlist(folder: &Folder, out: &str) {
    for inner in ["", "plate", "plate-exact", "vee"] {
        _ = fs::remove_file(folder.path(out).join(inner).join(LEDGER));
    }
}

#[test]
fn a_users_file_is_refused_and_its_folder_left_untouched() {
    let folder = folder();
    for (command, files) in COMMANDS {
        for name in files {
            plant(&folder, &format!("out/{name}"), "mine");
            folder.refuse(&format!("{command} --out out"), &format!("{name}: is not a file that"));
            assert_eq!(folder.read(&format!("out/{name}")), "mine");
            assert_eq!(fs::read_dir(folder.path("out")).unwrap().count(), 1, "{command}");
            fs::remove_dir_all(folder.path("out")).unwrap();
        }
    }
}

#[test]
fn a_command_replaces_its_own_files_until_they_are_edited() {
    let folder = folder();
    for (number, (command, files)) in COMMANDS.into_iter().enumerate() {
        let (out, command) = (format!("{number}"), format!("{command} --out {number}"));
        plant(&folder, &format!("{out}/notes.txt"), "mine");
        folder.succeed(&command);
        let first = folder.files(&out);
        for name in files {
            let path = format!("{out}/{name}");
            let written = folder.read(&path);
            folder.write(&path, written.clone() + "\n");
            folder.refuse(&command, &format!("{name}: has changes that would be lost"));
            folder.write(&path, written);
        }
        assert!(!folder.succeed(&command).messages.contains("copies"));
        assert!(folder.files(&out) == first, "{command}");
    }
}

#[test]
fn measurements_that_look_like_a_written_case_are_kept() {
    let folder = folder();
    for (name, content) in folder.files("test") {
        let name = format!("lab/plate/{}", name.display());
        plant(&folder, &name, str::from_utf8(&content).unwrap());
    }
    plant(&folder, "other/frames/image-1.csv", "x,y,ux,uy\n");
    // A fit among them leaves a lock and a list there, which vouch for nothing else.
    for _ in 0..2 {
        folder.refuse(&format!("{SIMULATE} --out lab/plate"), "case.toml: is not a file that");
        folder.refuse("example --out lab", "case.toml: is not a file that");
        folder.succeed("fit lab/plate/case.toml --law neo-hooke --out lab/plate");
    }
    folder.refuse(&format!("{SIMULATE} --out other"), "image-1.csv");
}

#[test]
fn an_input_is_neither_replaced_nor_removed() {
    let folder = folder();
    let before = folder.files("test");
    folder.refuse(&format!("{SIMULATE} --out ./test/../test"), "truth.json: is an input");
    let law = "--law neo-hooke --set mu=1 --set lambda=1";
    folder.refuse(&format!("simulate test/specimen.msh {law} {LOADS} --out test"), "is an input");
    assert!(folder.files("test") == before);

    folder.succeed(&format!("{FIT} --out fit"));
    folder.succeed(&format!("simulate strip.msh --law fit/law.json {LOADS} --out fit"));
    folder.succeed("export fit/law.json --to calculix --refit --out fit");
    folder.succeed("export fit/refit.json --to python --out fit");
    assert!(["law.json", "refit.json"].iter().all(|name| folder.path("fit").join(name).exists()));
}

#[test]
fn a_sweep_and_a_fit_do_not_share_a_folder() {
    let folder = folder();
    folder.succeed(&format!("{FIT} --out fit"));
    let before = folder.files("fit");
    for options in ["", "--shard 1/2", "--merge"] {
        folder.refuse(&format!("{SWEEP} --out fit {options}"), "report.html: belongs to the fit");
    }
    assert!(folder.files("fit") == before);
    folder.succeed(&format!("{SWEEP} --out sweep"));
    for command in [FIT, VALIDATE] {
        folder.refuse(&format!("{command} --out sweep"), "report.html: belongs to the sweep");
    }
}

#[test]
fn a_refit_leaves_nothing_of_the_earlier_law() {
    let folder = folder();
    folder.succeed(&format!("{FIT} --no-fields --out fresh"));
    for is_listed in [true, false] {
        for command in [FIT, VALIDATE, EXPORT] {
            folder.succeed(&format!("{command} --out out"));
        }
        for (name, content) in folder.files("fresh").into_iter().filter(|_| !is_listed) {
            let name = format!("out/unconverged/{}", name.display());
            plant(&folder, &name, str::from_utf8(&content).unwrap());
            unlist(&folder, "out");
        }
        let messages = folder.succeed(&format!("{FIT} --no-fields --out out")).messages;
        assert!(messages.contains("earlier validation") && messages.contains("earlier export"));
        assert!(folder.files("out") == folder.files("fresh"), "{:?}", names(&folder, "out"));
        assert!(!folder.path("out/fields").exists() && !folder.path("out/unconverged").exists());
    }
    folder.write("out/validation.json", "{}");
    folder.refuse(&format!("{FIT} --out out"), "validation.json");
}

#[test]
fn an_unconverged_fit_outdates_nothing_and_is_outdated_by_the_next() {
    use fieldlaw::files::{Output, Plan, Work};
    let folder = folder();
    folder.succeed(&format!("{FIT} --out out"));
    folder.succeed(&format!("{VALIDATE} --out out"));
    let before = names(&folder, "out");
    let mut output = Output::begin(&folder.path("out"), Plan::new(Work::Fit, [""; 0])).unwrap();
    output.confine("unconverged".as_ref());
    output.stage("unconverged/law.json", "{}").unwrap();
    output.commit().unwrap();
    drop(output);
    assert_eq!(names(&folder, "out").len(), before.len() + 1);
    folder.succeed(&format!("{FIT} --out out"));
    assert!(!folder.path("out/unconverged").exists());
}

#[test]
fn a_file_that_appears_or_changes_during_the_work_is_kept() {
    use fieldlaw::files::{Output, Plan, Work};
    let folder = folder();
    folder.succeed(&format!("{FIT} --out out"));
    for name in ["extra.csv", "report.html"] {
        let mut output = Output::begin(&folder.path("out"), Plan::new(Work::Fit, [name])).unwrap();
        output.stage(name, "new").unwrap();
        folder.write(&format!("out/{name}"), "mine");
        let before = folder.files("out");
        assert!(output.commit().unwrap_err().to_string().contains(name));
        assert!(folder.files("out") == before);
    }
}

#[test]
fn a_shorter_simulation_leaves_no_earlier_frames() {
    let folder = folder();
    folder.succeed(&format!("{SIMULATE} --steps 2 --out fresh"));
    folder.succeed(&format!("{SIMULATE} --steps 5 --out out"));
    folder.succeed(&format!("{SIMULATE} --steps 2 --out out"));
    assert!(folder.files("out") == folder.files("fresh"));
}

#[test]
fn exports_for_several_programs_stay_together_while_they_are_of_one_law() {
    let folder = folder();
    let has = |name: &str| folder.path("out").join(name).exists();
    for target in ["febio", "uhyper", "python"] {
        folder.succeed(&format!("export test/truth.json --to {target} --out out"));
    }
    assert!(has("check-1.feb") && has("uhyper.f") && has("material.py"));
    folder.succeed("export test/truth.json --to calculix --refit --out out");
    assert!(has("refit.json") && !has("uhyper.f"));
    folder.succeed("export test/truth.json --to python --stress-factor 2 --out out");
    let expected = ["check.py", "expected.csv", "export.json", "material.py"];
    assert_eq!(names(&folder, "out"), expected.map(PathBuf::from));
}

#[test]
fn one_output_folder_may_lie_inside_another() {
    let folder = folder();
    folder.succeed(&format!("{FIT} --out out"));
    for out in ["out/validation", "out", "out/validation", "out"] {
        folder.succeed(&format!("{VALIDATE} --out {out}"));
    }
    folder.succeed(&format!("{FIT} --out out"));
    assert!(names(&folder, "out/validation").is_empty());
}

#[test]
fn folders_of_the_first_release_are_taken_over_and_nothing_in_them_is_lost() {
    let folder = folder();
    for (number, (command, files)) in COMMANDS.into_iter().enumerate() {
        let (out, command) = (format!("{number}"), format!("{command} --out {number}"));
        folder.succeed(&command);
        let (first, name) = (folder.files(&out), files[1]);
        unlist(&folder, &out);
        folder.write(&format!("{out}/{name}"), "mine");
        folder.refuse(&command, "is not a file that fieldlaw wrote");

        let edited = [&first[&PathBuf::from(name)][..], b"\n"].concat();
        folder.write(&format!("{out}/{name}"), &edited);
        let messages = folder.succeed(&command).messages;
        assert!(folder.files(&out) == first, "{command}");
        let places = messages.lines().filter_map(|line| line.split_once("earlier files are in "));
        let mut copies = places.flat_map(|(_, place)| folder.files(place).into_values());
        assert!(copies.any(|copy| copy == edited), "{command}: {messages}");
        assert!(!folder.succeed(&command).messages.contains("copies"));
    }
}

#[test]
fn a_list_cannot_reach_outside_its_folder() {
    let folder = folder();
    let sha256 = fieldlaw::files::digest(folder.read("strip.msh").as_bytes());
    let entry = format!(r#"[{{"work": "fit", "sha256": "{sha256}"}}]"#);
    plant(
        &folder,
        &format!("out/{LEDGER}"),
        &format!(r#"{{"files": {{"../strip.msh": {entry}}}}}"#),
    );
    folder.succeed(&format!("{FIT} --out out"));
    assert!(folder.path("strip.msh").exists());
}
