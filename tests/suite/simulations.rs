//! The options of `fieldlaw simulate`.

use crate::program::Folder;

#[test]
fn set_changes_a_stored_law() {
    let folder = Folder::new().with_strip("test", "");
    let simulate = "simulate strip.msh --fix bottom --move top:y=4 --steps 2";
    folder.succeed(&format!("{simulate} --law neo-hooke --set mu=1 --set lambda=60 --out named"));
    folder.succeed(&format!("{simulate} --law test/truth.json --set mu=1 --out stored"));
    assert!(folder.files("named") == folder.files("stored"));
    let unknown = format!("{simulate} --law test/truth.json --set nu=0.3 --out unknown");
    folder.refuse(&unknown, "no parameter `nu`; its parameters are mu, lambda");

    folder.succeed("fit test/case.toml --law pann --loss plain --no-fields --out network");
    folder
        .refuse(&format!("{simulate} --law network/law.json --set mu=1 --out unknown"), "network");
    assert!(!folder.path("unknown").exists());
}
